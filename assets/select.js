// Clicking a unit, or drawing around a region, puts a selection in the address. Arrow keys move it.
(() => {
  const MOST_POINTS = 60;
  const DRAG_PIXELS = 5;
  const thousandths = (share) => Math.max(0, Math.min(999, Math.floor(1000 * share)));
  let focused;

  function select(map, points) {
    const step = Math.ceil(points.length / MOST_POINTS);
    const region = points.filter((_, index) => index % step === 0).map((point) => point.map(thousandths).join("."));
    const { map: on, side: at } = map.dataset;
    const view = { ...Object.fromEntries(new URLSearchParams(location.search)), on, at, region: region.join("_") };
    dash_clientside.somviz.navigate(`?${new URLSearchParams(view)}`);
  }

  document.addEventListener("pointerdown", (start) => {
    const map = start.target.closest("[data-map]");
    if (!map || start.button) return;
    const box = map.getBoundingClientRect();
    const place = (event) => [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    const points = [place(start)];
    const lasso = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    lasso.setAttribute("viewBox", "0 0 1 1");
    lasso.innerHTML = "<polygon/>";
    map.append(lasso);
    map.setPointerCapture(start.pointerId);
    map.onpointermove = (event) => {
      if (points.length === 1 && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < DRAG_PIXELS) return;
      points.push(place(event));
      lasso.firstChild.setAttribute("points", points.join(" "));
    };
    map.onpointerup = () => select(map, points);
    map.onlostpointercapture = () => {
      map.onpointermove = map.onpointerup = null;
      lasso.remove();
    };
  });

  const MOVES = { Enter: [0, 0], ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const maps = () => [...document.querySelectorAll("[data-map]")];

  document.addEventListener("keydown", (event) => {
    const map = event.target.closest?.("[data-map]");
    focused = undefined;
    if (!map || !MOVES[event.key]) return;
    event.preventDefault();
    const view = new URLSearchParams(location.search);
    const from = (view.get("on") === map.dataset.map && view.get("region")) || "500.500";
    const side = Number(map.dataset.side);
    const unit = from.split("_")[0].split(".").map((at, axis) => Math.floor(((+at + 0.5) / 1000) * side) + MOVES[event.key][axis]);
    focused = maps().indexOf(map);
    select(map, [unit.map((index) => (Math.max(0, Math.min(side - 1, index)) + 0.5) / side)]);
  });

  // Drawing the page again replaces the map that had the focus.
  document.addEventListener("pointerdown", () => (focused = undefined));
  new MutationObserver(() => {
    if (focused !== undefined && document.activeElement === document.body) maps()[focused]?.focus({ preventScroll: true });
  }).observe(document.documentElement, { childList: true, subtree: true });
})();
