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

  // One request at a time, always for the latest point.
  async function ask() {
    const asked = (asking = wanted);
    const response = await fetch(`unit${location.search}&${asked.query}`).catch(() => null);
    const text = response?.ok ? await response.text() : "";
    asking = undefined;
    if (!wanted) return;
    if (wanted.map === asked.map) note.textContent = text;
    place();
    if (wanted !== asked) ask();
  }

  function show(map, x, y) {
    const box = map.getBoundingClientRect();
    const point = { x: (x - box.left) / box.width, y: (y - box.top) / box.height };
    wanted = { map, x, y, query: new URLSearchParams({ panel: map.dataset.panel, ...point }) };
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
