// Cells of the tables with a row per class. React writes users' text as text.
(() => {
  const h = (...parts) => React.createElement(...parts);

  window.dashAgGridComponentFunctions = {
    ClassName: ({ data }) => h("span", null, data.name, data.small && h("small", null, " too small to judge")),

    Count: ({ value }) => value?.toLocaleString("en") ?? "",

    Shaded({ data, colDef, href }) {
      const [shade, main, minor, title] = data[`${colDef.field}-cell`] ?? [];
      const style = { "--shade": shade ?? 0 };
      if (data.count === undefined) return h("span", { style }, h("b", null, main));
      const link = `${href}&${new URLSearchParams({ class: data.name })}`;
      return h("a", { href: link, style, title, tabIndex: -1 }, h("b", null, main), h("small", null, minor));
    },
  };

  // The grid moves focus by cell, not by link.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".ag-cell")) event.target.querySelector("a")?.click();
  });
})();
