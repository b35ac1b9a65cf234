// The sortable tables: their cells, their keys and their memory. React writes users' text as text.
(() => {
  const NARROW_PIXELS = 560;
  const h = (...parts) => React.createElement(...parts);
  const withClass = (href, { name }) => `${href}&${new URLSearchParams({ class: name })}`;
  const sortKey = (api) => `sort ${new URLSearchParams(location.search).get("study")} ${api.getGridId()}`;

  Object.assign((window.dashAgGridComponentFunctions ??= {}), {
    ClassName({ data, href }) {
      const name = href && data.count !== undefined ? h("a", { href: withClass(href, data), tabIndex: -1 }, data.name) : data.name;
      return h("span", null, name, data.small && h("small", null, " too small to judge"));
    },

    Count: ({ value }) => value?.toLocaleString("en") ?? "",

    Shaded({ data, colDef, href }) {
      const [shade, main, minor, title, own] = data[`${colDef.field}-cell`] ?? [];
      const style = { "--shade": shade ?? 0 };
      if (data.count === undefined || main === undefined) return h("span", { style }, h("b", null, main));
      const link = own ?? withClass(href, data);
      return h("a", { href: link, style, title, tabIndex: -1 }, h("b", null, main), h("small", null, minor));
    },
  });

  function saveSort(api) {
    const state = api.getColumnState().map(({ colId, sort, sortIndex }) => ({ colId, sort, sortIndex }));
    sessionStorage.setItem(sortKey(api), JSON.stringify(state));
  }

  // On a phone a pinned column would leave the others a slot to scroll through.
  function fitColumns(api) {
    const width = document.getElementById(api.getGridId()).clientWidth;
    for (const column of api.getColumns()) {
      const { initialPinned, initialWidth, context } = column.getColDef();
      if (initialPinned) api.setColumnWidths([{ key: column, newWidth: width < NARROW_PIXELS ? width / 3 : initialWidth }]);
      if (context?.minor) api.setColumnsVisible([column], width >= NARROW_PIXELS);
    }
  }

  const prepared = new WeakSet();
  Object.assign((window.dashAgGridFunctions ??= {}), {
    naturalOrder: new Intl.Collator("en", { numeric: true }).compare,

    prepareGrid({ api }) {
      if (prepared.has(api)) return;
      prepared.add(api);
      setTimeout(() => {
        if (api.isDestroyed()) return;
        api.applyColumnState({ state: JSON.parse(sessionStorage.getItem(sortKey(api))) ?? [] });
        fitColumns(api);
        api.addEventListener("sortChanged", () => saveSort(api));
        api.addEventListener("gridSizeChanged", () => fitColumns(api));
      });
    },
  });

  // The grid moves focus by cell, not by link.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".ag-cell")) event.target.querySelector("a")?.click();
  });
})();
