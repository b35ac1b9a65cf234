// Stands between a press and its action: asks first where a control has a `data-confirm`, and ignores a second press.
(() => {
  const REPEAT_MS = 500;
  // The control that was pressed last, and until when another press on it is the same press.
  let last = {};

  function refuse(event) {
    event.preventDefault();
    event.stopPropagation();
  }

  function press(event, control) {
    const question = control.dataset.confirm;
    if (event.repeat || event.detail > 1 || (control.id === last.id && event.timeStamp < last.until)) return refuse(event);
    if (question && !confirm(question)) return refuse(event);
    last = { id: control.id, until: performance.now() + REPEAT_MS };
  }

  // All on the way down, so that a refusal keeps the event from Dash.
  const listen = (type, listener) => document.addEventListener(type, listener, true);
  listen("click", (event) => {
    const button = event.target.closest("button:is(.button, .example)[id], [data-confirm]");
    if (button) press(event, button);
    else if (!event.target.closest("input")) last = {};
  });
  listen("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input[id]:not([aria-haspopup])")) press(event, event.target);
  });
  listen("input", () => (last = {}));
  // Plotly would take a swipe for a zoom, and the page would not scroll. A tap still reaches it, as a click.
  listen("touchstart", (event) => event.target.closest(".js-plotly-plot") && event.stopPropagation());

  listen("somviz:request", async ({ detail: { triggers, answered } }) => {
    const pressed = last;
    if (!triggers.some((trigger) => trigger.startsWith(`${pressed.id}.n_`))) return;
    pressed.until = Infinity;
    await Promise.allSettled([answered]);
    pressed.until = performance.now() + REPEAT_MS;
  });

  // A link that a press makes is shown only once, so it must not appear out of sight.
  let shownLink;
  new MutationObserver(() => {
    const link = document.querySelector(".new-link");
    if (!link || link.querySelector("code")?.textContent === shownLink) return;
    shownLink = link.querySelector("code")?.textContent;
    link.scrollIntoView({ block: "nearest" });
  }).observe(document.documentElement, { childList: true, characterData: true, subtree: true });
})();
