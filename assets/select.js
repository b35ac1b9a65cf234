// Clicking a unit, or drawing around a region, puts a selection in the address. Arrow keys move it, and grow it with Shift.
(() => {
  const MOST_POINTS = 60;
  const DRAG_PIXELS = 5;
  const thousandths = (share) => Math.max(0, Math.min(999, Math.floor(1000 * share)));
  let focused;

  function select(map, points, replace = false) {
    const step = Math.ceil(points.length / MOST_POINTS);
    const region = points.filter((_, index) => index % step === 0).map((point) => point.map(thousandths).join("."));
    const { map: on, side: at } = map.dataset;
    const view = { ...Object.fromEntries(new URLSearchParams(location.search)), on, at, region: region.join("_") };
    delete view.cluster;
    dash_clientside.somviz.navigate(`?${new URLSearchParams(view)}`, { replace });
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
    map.onpointerup = async () => {
      // Where a map's own legend has links, a click takes the whole patch.
      const links = map.parentElement.querySelectorAll(".legend a");
      if (points.length > 1 || !links.length) return select(map, points);
      links[(await dash_clientside.somviz.unitAt(map, ...points[0])).patch]?.click();
    };
    map.onlostpointercapture = () => {
      map.onpointermove = map.onpointerup = null;
      lasso.remove();
    };
  });

  const MOVES = { Enter: [0, 0], ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const maps = () => [...document.querySelectorAll("[data-map]")];

  document.addEventListener("keydown", (event) => {
    const map = event.target.closest?.("[data-map]");
    if (event.key !== "Shift") focused = undefined;
    if (!map || !MOVES[event.key]) return;
    event.preventDefault();
    const view = new URLSearchParams(location.search);
    const going = view.get("on") === map.dataset.map && view.get("region");
    const points = (going || "500.500").split("_").map((point) => point.split("."));
    // Along each axis: the first unit's place, the last one's, and their number.
    const steps = map.dataset.steps.split(",").map(Number);
    const axes = [0, 3].map((at) => ({ first: steps[at], step: (steps[at + 1] - steps[at]) / (steps[at + 2] - 1), last: steps[at + 2] - 1 }));
    const unitAt = (point, move) =>
      axes.map(({ first, step, last }, axis) => Math.max(0, Math.min(last, Math.round(((+point[axis] + 0.5) / 1000 - first) / step) + move[axis])));
    const placeOf = (unit) => axes.map(({ first, step }, axis) => first + step * unit[axis]);
    // A box runs from the unit where it began, at its first corner, to the one that moves, at its third.
    const [start, end] = [unitAt(points[0], MOVES.Enter), unitAt(points[2] ?? points[0], MOVES[event.key])];
    const [[x0, x1], [y0, y1]] = start.map((from, axis) => {
      const outwards = end[axis] < from ? -0.4 : 0.4;
      return [from - outwards, end[axis] + outwards];
    });
    const corners = event.shiftKey ? [[x0, y0], [x1, y0], [x1, y1], [x0, y1]] : [end];
    focused = maps().indexOf(map);
    select(map, corners.map(placeOf), Boolean(going));
    const [{ left, top, width, height }, [x, y]] = [map.getBoundingClientRect(), placeOf(end)];
    map.dispatchEvent(new CustomEvent("unit-reached", { bubbles: true, detail: [left + x * width, top + y * height] }));
  });

  // Drawing the page again replaces the map that had the focus.
  document.addEventListener("pointerdown", () => (focused = undefined));
  new MutationObserver(() => {
    if (focused !== undefined && document.activeElement === document.body) maps()[focused]?.focus({ preventScroll: true });
  }).observe(document.documentElement, { childList: true, subtree: true });
})();
