// Dash says nothing when its server is gone or the browser's key was revoked. This does.
(() => {
  const send = window.fetch.bind(window);
  const notice = Object.assign(document.createElement("div"), {
    className: "unreachable",
    role: "alert",
    textContent: "The server cannot be reached. Your studies are kept, and this page carries on when it is back.",
  });

  async function awaitServer() {
    if (notice.isConnected) return;
    document.body.prepend(notice);
    do await new Promise((resolve) => setTimeout(resolve, 1000));
    while (!(await send("healthz").catch(() => null))?.ok);
    notice.remove();
    dash_clientside.somviz.go();
  }

  window.fetch = async (resource, options) => {
    if (!String(resource).includes("_dash-update-component")) return send(resource, options);
    const answered = send(resource, options);
    const triggers = JSON.parse(options.body).changedPropIds ?? [];
    document.dispatchEvent(new CustomEvent("somviz:request", { detail: { triggers, answered } }));
    const response = await answered.catch((error) => {
      if (error.name !== "AbortError") awaitServer();
      throw error;
    });
    if (response.status === 401) location.reload();
    if ([502, 503].includes(response.status)) awaitServer();
    return response;
  };
})();
