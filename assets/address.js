// The address holds the view: its query names the study, the page and the page's controls.
(() => {
  // Another page, view, object or stretch of a list, or another round of a search.
  const READ_FROM_THE_TOP = ["study", "page", "show", "object", "start", "like", "unlike", "new"];
  const query = () => Object.fromEntries(new URLSearchParams(location.search));
  // The browser would scroll back before the page is drawn, so each address's scroll is kept here until it is.
  history.scrollRestoration = "manual";
  const scrolls = new Map();
  let shown, scrollAwaited;

  function publish(returning = false) {
    shown = JSON.stringify(Object.entries(query()).sort());
    scrollAwaited = returning ? scrolls.get(shown) : undefined;
    dash_clientside.set_props("view", { data: query() });
  }

  function focus(element) {
    element.tabIndex = -1;
    element.focus({ preventScroll: true });
  }

  // `replace` is for small steps, such as an arrow key's, that Back should not retrace.
  function navigate(href, { replace = false } = {}) {
    const before = query();
    scrolls.set(shown, scrollY);
    history[replace ? "replaceState" : "pushState"](null, "", href === "?" ? location.pathname : href);
    const after = query();
    if (READ_FROM_THE_TOP.some((name) => before[name] !== after[name])) {
      scrollTo(0, 0);
      if (!document.activeElement.closest("nav, input")) focus(document.querySelector("main"));
    }
    publish("object" in before && !("object" in after) && before.page === after.page);
  }

  addEventListener("popstate", () => {
    scrolls.set(shown, scrollY);
    publish(true);
  });

  document.addEventListener("click", (event) => {
    const href = event.target.closest('a[href^="?"], a[href^="#"]')?.getAttribute("href");
    if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (href[0] === "?") return navigate(href);
    const target = document.getElementById(href.slice(1));
    if (!target) return;
    focus(target);
    target.scrollIntoView();
  });

  window.dash_clientside ??= {};
  Object.assign((dash_clientside.somviz ??= {}), {
    navigate,
    go: (order) => (order ? navigate(order.href) : publish()),
    choose(value, id) {
      if (value !== null) navigate(`?${new URLSearchParams({ ...query(), [id.view]: value })}`);
      return value;
    },
    scrollBack() {
      const top = scrollAwaited;
      scrollAwaited = undefined;
      if (top !== undefined) requestAnimationFrame(() => scrollTo(0, top));
    },
    setTitle(title) {
      document.title = title ?? "somviz";
    },
    showPicture(hover, source) {
      const index = hover?.points[0].customdata;
      return index === undefined ? {} : { backgroundImage: `url("${source}${index}")` };
    },
  });
})();
