// The server draws a page whole, and knows nothing of what was typed, ticked or shown in it since. Each drawing is
// therefore merged with the page: a property that the server drew the same way last time keeps its present value.
(() => {
  const REGIONS = ["heading", "body", "more"];
  let previous = {};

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

  function merge(region, children) {
    const found = [...components(children)];
    const before = previous[region] ?? new Map();
    const asText = (props) => Object.fromEntries(Object.entries(props).map(([name, value]) => [name, JSON.stringify(value)]));
    const drawn = (previous[region] = new Map(found.map(([name, props]) => [name, asText(props)])));
    for (const [component, props] of found) {
      const present = before.has(component) && dash_component_api.getLayout(props.id)?.props;
      for (const [name, value] of Object.entries(present || {})) {
        if (isKept(props.id, name) && before.get(component)[name] === drawn.get(component)[name]) props[name] = value;
      }
    }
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
        merge(region, response[region].children);
        restoreFocus();
      }
    },
    dropInput() {
      previous = {};
    },
  });
})();
