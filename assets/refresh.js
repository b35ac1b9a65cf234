// The server draws a page whole, and knows nothing of what was typed, ticked or shown in it since. Each drawing is
// therefore merged with the page: a property that the server drew the same way last time keeps its present value.
(() => {
  const REGIONS = ["heading", "body", "more"];
  // Dash drops an answer that a newer one has overtaken, so each region carries the number of the drawing it shows.
  const drawings = new Map();
  let count = 0;

  // Yields each component that has an id, under a name that changes with the `key` of anything around it.
  function* components(node, scope = "") {
    if (Array.isArray(node)) for (const child of node) yield* components(child, scope);
    if (!node?.props) return;
    const { id, key = "", children } = node.props;
    if (id) yield [`${scope}${key} ${dash_component_api.stringifyId(id)}`, node.props];
    yield* components(children, scope + key);
  }

  // A count of presses would press again, and a choice follows the address alone.
  const isKept = (id, name) => !name.startsWith("n_") && !(id.view && name === "value");

  function merge(region, answer) {
    const shown = dash_component_api.getLayout(region).props;
    const live = new Map(components(shown.children));
    const before = drawings.get(shown["data-drawing"])?.drawn ?? new Map();
    const found = [...components(answer.children)];
    const asText = (props) => Object.fromEntries(Object.entries(props).map(([name, value]) => [name, JSON.stringify(value)]));
    const drawn = new Map(found.map(([name, props]) => [name, asText(props)]));
    for (const [component, props] of found.filter(([component]) => before.has(component))) {
      for (const [name, value] of Object.entries(live.get(component) ?? {})) {
        if (isKept(props.id, name) && before.get(component)[name] === drawn.get(component)[name]) props[name] = value;
      }
    }
    for (const [number, drawing] of drawings) {
      if (drawing.region === region && number < shown["data-drawing"]) drawings.delete(number);
    }
    drawings.set((answer["data-drawing"] = ++count), { region, drawn });
  }

  // A control that is moved, or drawn anew, loses the focus.
  function restoreFocus() {
    const { id } = document.activeElement;
    const restore = () => document.activeElement === document.body && document.getElementById(id)?.focus({ preventScroll: true });
    if (id) requestAnimationFrame(restore);
  }

  // The study may have been changed or deleted in another tab.
  addEventListener("focus", () => document.getElementById("status") && dash_clientside.set_props("check", { data: Date.now() }));

  window.dash_clientside ??= {};
  Object.assign((dash_clientside.somviz ??= {}), {
    keepInput(_, response) {
      for (const region of REGIONS.filter((region) => response?.[region])) {
        merge(region, response[region]);
        restoreFocus();
      }
    },
    dropInput() {
      drawings.clear();
    },
  });
})();
