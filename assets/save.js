// Saves a card's figure as PNG or SVG: a plot through Plotly, and tiles of maps by tracing their layout.
(() => {
  const SCALE = 3;
  const MARGIN = 12;

  function svgElement(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  // The text as far as its element has room for it.
  function shownPart(node) {
    const { clientWidth, scrollWidth } = node.parentElement;
    if (scrollWidth <= clientWidth) return node.data;
    const room = clientWidth - parseFloat(getComputedStyle(node.parentElement).fontSize);
    const range = new Range();
    range.selectNodeContents(node);
    while (range.endOffset && range.getBoundingClientRect().width > room) range.setEnd(node, range.endOffset - 1);
    return `${range.toString().toWellFormed()}…`;
  }

  function traced(parts) {
    const [first, last] = [parts[0], parts.at(-1)].map((part) => part.getBoundingClientRect());
    const at = ({ left, top, width, height }) => ({ x: left - first.left + MARGIN, y: top - first.top + MARGIN, width, height });
    const [width, height] = [first.width + 2 * MARGIN, last.bottom - first.top + 2 * MARGIN];
    const svg = svgElement("svg", { width, height, "font-family": "Inter, sans-serif" }, svgElement("rect", { width, height, fill: "white" }));
    for (const part of parts) {
      for (const image of part.querySelectorAll("img")) {
        const style = `image-rendering: ${getComputedStyle(image).imageRendering}`;
        svg.append(svgElement("image", { ...at(image.getBoundingClientRect()), href: image.src, style }));
      }
      for (const swatch of part.querySelectorAll("i")) {
        svg.append(svgElement("rect", { ...at(swatch.getBoundingClientRect()), fill: swatch.style.background }));
      }
      const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const range = new Range();
        range.selectNode(texts.currentNode);
        const { x, y, height } = at(range.getBoundingClientRect());
        const { fontSize, fontWeight } = getComputedStyle(texts.currentNode.parentElement);
        const look = { "font-size": fontSize, "font-weight": fontWeight, fill: "#1b2130", style: "white-space: pre" };
        svg.append(svgElement("text", { x, y: y + 0.8 * height, ...look }, shownPart(texts.currentNode)));
      }
    }
    return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  }

  async function rasterised(src) {
    const image = Object.assign(new Image(), { src });
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: SCALE * image.width, height: SCALE * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL();
  }

  document.addEventListener("click", async ({ target }) => {
    const file = target.dataset?.save;
    if (!file) return;
    const card = target.closest(".card");
    const plot = card.querySelector(".js-plotly-plot");
    const onWhite = plot && { data: plot.data, layout: { ...plot.layout, paper_bgcolor: "white" } };
    const svg = plot
      ? await Plotly.toImage(onWhite, { format: "svg", width: plot.clientWidth, height: plot.clientHeight })
      : traced([...card.querySelectorAll(".tiles, ul.legend")]);
    const href = file.endsWith(".svg") ? svg : await rasterised(svg);
    Object.assign(document.createElement("a"), { href, download: file }).click();
  });
})();
