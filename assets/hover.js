// Hovering a unit, or reaching it with the arrow keys, tells what is on it. The server knows the lattice, and is asked.
(() => {
  const OFFSET = 14;
  const note = Object.assign(document.createElement("div"), { id: "unit-note", role: "status" });
  let wanted, asking;

  function place() {
    const { x, y } = wanted;
    const { width, height } = note.getBoundingClientRect();
    note.style.left = `${Math.max(0, x + OFFSET + width > innerWidth ? x - OFFSET - width : x + OFFSET)}px`;
    note.style.top = `${y + OFFSET + height > innerHeight ? y - OFFSET - height : y + OFFSET}px`;
  }

  async function unitAt(map, x, y) {
    const query = new URLSearchParams({ panel: map.dataset.panel, x, y });
    const response = await fetch(`unit${location.search}&${query}`).catch(() => null);
    return response?.ok ? response.json() : { text: "" };
  }
  window.dash_clientside ??= {};
  (dash_clientside.somviz ??= {}).unitAt = unitAt;

  // One request at a time, always for the latest point.
  async function ask() {
    const asked = (asking = wanted);
    const { text } = await unitAt(asked.map, ...asked.point);
    asking = undefined;
    if (!wanted) return;
    if (wanted.map === asked.map) note.textContent = text;
    place();
    if (wanted !== asked) ask();
  }

  function show(map, x, y) {
    const box = map.getBoundingClientRect();
    wanted = { map, x, y, point: [(x - box.left) / box.width, (y - box.top) / box.height] };
    if (!note.isConnected) document.body.append(note);
    place();
    if (!asking) ask();
  }

  function hide() {
    wanted = undefined;
    note.textContent = "";
  }

  document.addEventListener("pointermove", ({ target, buttons, clientX, clientY }) => {
    const map = target.closest?.("[data-map]");
    if (map && !buttons) show(map, clientX, clientY);
    else hide();
  });
  document.addEventListener("unit-reached", ({ target, detail }) => show(target, ...detail));
  for (const event of ["scroll", "popstate", "keydown"]) addEventListener(event, hide, true);
  document.documentElement.addEventListener("pointerleave", hide);
})();
