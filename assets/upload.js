// Sends dropped or chosen files to the server one by one, as streams, with a progress bar.
(() => {
  const VIEW_ONLY = "This visit is view-only, so no files can be added.";
  const ELSEWHERE = "This page takes no files. Drop them on Data to add them to this study, or on Studies to start a new one.";
  const zone = () => document.querySelector("[data-drop]:not(.read-only *)");
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function request(method, route, parameters, file, onProgress) {
    return new Promise((resolve, reject) => {
      const xhr = new XMLHttpRequest();
      xhr.open(method, `${route}?${new URLSearchParams(parameters)}`);
      if (file) xhr.upload.onprogress = (event) => onProgress(event.loaded);
      xhr.onload = () => {
        if (xhr.status === 200) resolve(JSON.parse(xhr.response));
        else if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) reject(xhr.response);
        else if (xhr.status === 413) reject(`${parameters.name} is larger than the proxy in front of this server allows.`);
        else reject(`${parameters.name}: the server answered ${xhr.status}. Reload the page.`);
      };
      xhr.onerror = () => reject(`${parameters.name}: it could not be sent. Try again.`);
      xhr.send(file);
    });
  }

  function titleOf(files) {
    const stems = files.map((file) => file.name.replace(/(.)\.[^.]*$/, "$1"));
    const [first = stems[0], ...others] = stems.filter((stem) => !/label|class/i.test(stem));
    const family = first.match(/^[^-_ .]{3,}/)?.[0];
    if (family && others.length && others.every((stem) => stem.startsWith(family))) return family;
    return files.length > 1 ? `${first} and ${files.length - 1} more` : first;
  }

  // Sent together, since of two settings in one tick React would see only the last.
  const unsent = [];
  function notify(message, options) {
    unsent.push({ id: `upload-${Math.random()}`, action: "show", message, closeButtonProps: { "aria-label": "Close" }, ...options });
    setTimeout(() => unsent.length && dash_clientside.set_props("notices", { sendNotifications: unsent.splice(0) }), 50);
  }
  const complain = (message) => notify(message, { color: "red", autoClose: false });

  // What to do with the answer to files that are placed on the maps, and not kept.
  const PLACED = {
    place({ csv, shown }) {
      dash_clientside.set_props("placed", { children: shown });
      element("a", { href: URL.createObjectURL(new Blob([csv], { type: "text/csv" })), download: "placed.csv" }).click();
    },
    example({ href, new: units, picture }) {
      sessionStorage.setItem(units, picture);
      dash_clientside.somviz.navigate(href);
    },
  };

  new MutationObserver(() => {
    const place = document.querySelector("[data-upload]");
    const picture = place && sessionStorage.getItem(place.dataset.upload);
    if (picture) place.style.backgroundImage = `url("${picture}")`;
  }).observe(document.documentElement, { childList: true, subtree: true });

  async function send(items, { drop: study, route }) {
    if (!items.length) return;
    const text = element("span");
    const bar = element("progress", { max: 1, value: 0 });
    const panel = element("div", { className: "uploading", role: "status" });
    panel.append(text, bar);
    document.body.append(panel);
    const report = (step, share) => ([text.textContent, bar.value] = [step, share]);
    const files = await somvizFolders.asFiles(items, report, complain);
    Object.assign(bar, { max: files.reduce((sum, file) => sum + file.size, 1), value: 0 });
    if (files.length) await (route === "upload" ? upload(files, study, text, bar) : place(files, study, route, text, bar));
    panel.remove();
  }

  async function place(files, study, route, text, bar) {
    const form = new FormData();
    for (const file of files) form.append("file", file);
    text.textContent = "Placing on the maps";
    if (route === "place") dash_clientside.set_props("placed", { children: null });
    await request("POST", route, { name: files[0].name, study }, form, (loaded) => (bar.value = loaded)).then(PLACED[route], complain);
  }

  // With no study, an exported study becomes one of its own, and the other files make one together.
  async function upload(files, study, text, bar) {
    const from = location.href;
    const total = files.reduce((sum, file) => sum + file.size, 0);
    const title = study ? {} : { title: titleOf(files) };
    const pages = new Map();
    let sent = 0;
    text.textContent = "Checking for room";
    try {
      for (const { name, size } of files) await request("GET", "upload", { name, size, total, study });
    } catch (message) {
      return complain(message);
    }
    for (const [index, file] of files.entries()) {
      text.textContent = `Uploading ${file.name} (${index + 1} of ${files.length})`;
      try {
        const answer = await request("POST", "upload", { name: file.name, study, ...title }, file, (loaded) => (bar.value = sent + loaded));
        pages.set(answer.study, answer.page);
        if (!answer.whole) study = answer.study;
      } catch (message) {
        complain(message);
      }
      sent += file.size;
    }
    // Someone who went elsewhere meanwhile is not pulled back.
    if (pages.size === 1 && location.href === from) {
      const [[study, page]] = pages;
      dash_clientside.somviz.navigate(`?${new URLSearchParams({ study, page })}`);
    } else if (pages.size) {
      notify(pages.size > 1 ? `Added ${pages.size} studies.` : "The upload has finished. The study’s Data page shows what it holds.", { autoClose: 12000 });
      dash_clientside.somviz.go();
    }
  }

  document.addEventListener("click", (event) => {
    const target = event.target.closest("[data-drop]")?.dataset;
    if (!target) return;
    // A new input each time: an old one says nothing when the same file is chosen again.
    const input = element("input", { type: "file", multiple: true });
    input.onchange = () => send([...input.files], target);
    input.click();
  });

  // The whole page takes a drop, so that a near miss does not make the browser open the file.
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone()?.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone()?.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone()?.classList.remove("over");
    const items = somvizFolders.dropped(event.dataTransfer);
    if (zone()) send(items, zone().dataset);
    else if (items.length) complain(document.querySelector(".read-only, .account") ? VIEW_ONLY : ELSEWHERE);
  });
})();
