// Cells of the entropy tables. React writes users' text as text.
(() => {
  const h = (...parts) => React.createElement(...parts);
  const fixed = (value) => (value == null ? "–" : value.toFixed(3).replace("-", "−"));

  window.dashAgGridComponentFunctions = {
    ClassName: ({ data }) => h("span", null, data.name, data.small && h("small", null, " too small to judge")),

    Count: ({ value }) => value?.toLocaleString("en") ?? "",

    Entropy({ value: gap, data, colDef, href, deepest }) {
      const style = { "--shade": Math.max(0, gap ?? 0) / deepest };
      const pair = data[`${colDef.field}-pair`];
      if (!pair) return h("span", { style }, h("b", null, fixed(gap)));
      const link = `${href}&${new URLSearchParams({ class: data.name })}`;
      const title = `Entropy ${fixed(pair[0])}, chance ${fixed(pair[1])}, gap ${fixed(gap)}`;
      return h("a", { href: link, style, title, tabIndex: -1 }, h("b", null, fixed(pair[0])), h("small", null, fixed(pair[1])));
    },
  };

  // The grid moves focus by cell, not by link.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".ag-cell")) event.target.querySelector("a")?.click();
  });
})();
