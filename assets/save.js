// Saves a card's figure as PNG or SVG: a plot through Plotly, and maps as the server draws them.
(() => {
  const LEAST_PIXELS = 2550; // 300 to the inch, across a page

  async function rasterised(src) {
    const image = Object.assign(new Image(), { src });
    await image.decode();
    const scale = Math.max(3, LEAST_PIXELS / image.width);
    const canvas = Object.assign(document.createElement("canvas"), { width: Math.ceil(scale * image.width), height: Math.ceil(scale * image.height) });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL();
  }

  document.addEventListener("click", async ({ target }) => {
    const file = target.dataset?.save;
    if (!file) return;
    const card = target.closest(".card");
    const plot = card.querySelector(".js-plotly-plot");
    const onWhite = plot && { data: plot.data, layout: { ...plot.layout, paper_bgcolor: "white" } };
    const svg = card.querySelector("[data-figure]")?.dataset.figure ?? (await Plotly.toImage(onWhite, { format: "svg", width: plot.clientWidth, height: plot.clientHeight }));
    const href = file.endsWith(".svg") ? svg : await rasterised(svg);
    Object.assign(document.createElement("a"), { href, download: file }).click();
  });
})();
