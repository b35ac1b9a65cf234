// The sortable tables: their cells, their keys and their memory. React writes users' text as text.
(() => {
  const NARROW_PIXELS = 560;
  const h = (...parts) => React.createElement(...parts);
  const sortKey = (api) => `sort ${new URLSearchParams(location.search).get("study")} ${api.getGridId()}`;

  Object.assign((window.dashAgGridComponentFunctions ??= {}), {
    ClassName: ({ data }) => h("span", null, data.name, data.small && h("small", null, " too small to judge")),

    Count: ({ value }) => value?.toLocaleString("en") ?? "",

    Shaded({ data, colDef, href }) {
      const [shade, main, minor, title] = data[`${colDef.field}-cell`] ?? [];
      const style = { "--shade": shade ?? 0 };
      if (data.count === undefined || main === undefined) return h("span", { style }, h("b", null, main));
      const link = `${href}&${new URLSearchParams({ class: data.name })}`;
      return h("a", { href: link, style, title, tabIndex: -1 }, h("b", null, main), h("small", null, minor));
    },
  });

  Object.assign((window.dashAgGridFunctions ??= {}), {
    naturalOrder: new Intl.Collator("en", { numeric: true }).compare,

    saveSort({ api }) {
      const state = api.getColumnState().map(({ colId, sort, sortIndex }) => ({ colId, sort, sortIndex }));
      sessionStorage.setItem(sortKey(api), JSON.stringify(state));
    },

    restoreSort: ({ api }) => api.applyColumnState({ state: JSON.parse(sessionStorage.getItem(sortKey(api))) ?? [] }),

    // On a phone a pinned column would leave the others a slot to scroll through.
    fitColumns({ api, clientWidth }) {
      const narrow = clientWidth < NARROW_PIXELS;
      for (const column of api.getColumns()) {
        const { initialPinned, initialWidth, context } = column.getColDef();
        if (initialPinned) api.setColumnWidths([{ key: column, newWidth: narrow ? clientWidth / 3 : initialWidth }]);
        if (context?.minor) api.setColumnsVisible([column], !narrow);
      }
    },
  });

  // The grid moves focus by cell, not by link.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".ag-cell")) event.target.querySelector("a")?.click();
  });
})();
