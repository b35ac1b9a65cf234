// The address holds the view: its query names the study, the page and the page's controls.
(() => {
  // Another page, or another round of a search.
  const READ_FROM_THE_TOP = ["study", "page", "like", "unlike", "new"];
  const query = () => Object.fromEntries(new URLSearchParams(location.search));
  const publish = (...stores) => stores.forEach((store) => dash_clientside.set_props(store, { data: query() }));

  function navigate(href) {
    const before = query();
    history.pushState(null, "", href === "?" ? location.pathname : href);
    const after = query();
    if (READ_FROM_THE_TOP.some((name) => before[name] !== after[name])) scrollTo(0, 0);
    publish("address", "view");
  }

  addEventListener("popstate", () => publish("address", "view"));

  document.addEventListener("click", (event) => {
    const href = event.target.closest('a[href^="?"], a[href^="#"]')?.getAttribute("href");
    if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (href[0] === "?") navigate(href);
    else document.getElementById(href.slice(1))?.scrollIntoView({ behavior: "smooth" });
  });

  // On the way down, so that a refusal keeps the click from Dash.
  document.addEventListener(
    "click",
    (event) => {
      const question = event.target.closest("[data-confirm]")?.dataset.confirm;
      if (question && !confirm(question)) event.stopPropagation();
    },
    true,
  );

  window.dash_clientside = window.dash_clientside ?? {};
  dash_clientside.somviz = {
    navigate,
    go: (order) => (order ? navigate(order.href) : publish("address", "view")),
    choose(value, id) {
      history.pushState(null, "", `?${new URLSearchParams({ ...query(), [id.view]: value })}`);
      publish(...(id.reframes ? ["address", "view"] : ["view"]));
      return value;
    },
    showPicture(hover, source) {
      const index = hover?.points[0].customdata;
      return index === undefined ? {} : { backgroundImage: `url("${source}${index}")` };
    },
  };
})();
