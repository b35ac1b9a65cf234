// Makes a zip of each dropped folder, so that the server reads it as it reads any zip.
window.somvizFolders = (() => {
  const MOST_BYTES = 2 ** 32 - 1;
  const CRC = Int32Array.from({ length: 256 }, (_, value) => {
    for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
    return value;
  });
  const called = (object, method) => new Promise((resolve, reject) => object[method](resolve, reject));

  async function* filesIn(entry, path) {
    if (entry.isFile) return yield { path: new TextEncoder().encode(path), file: await called(entry, "file") };
    const reader = entry.createReader();
    const children = [];
    for (let some; (some = await called(reader, "readEntries")).length; ) children.push(...some);
    children.sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const child of children) if (!child.name.startsWith(".")) yield* filesIn(child, `${path}/${child.name}`);
  }

  async function checksum(file) {
    let crc = -1;
    for (let start = 0; start < file.size; start += 2 ** 23) {
      const bytes = new Uint8Array(await file.slice(start, start + 2 ** 23).arrayBuffer());
      for (let at = 0; at < bytes.length; at++) crc = CRC[(crc ^ bytes[at]) & 255] ^ (crc >>> 8);
    }
    return ~crc;
  }

  // Little-endian numbers, each given as [its bytes, its value].
  const record = (...fields) =>
    Uint8Array.from(fields.flatMap(([size, value]) => Array.from({ length: size }, (_, at) => value >>> (8 * at))));

  // The files are stored unpacked and stay on disk: the zip only refers to them.
  async function zipped(folder, report) {
    const members = [];
    for await (const member of filesIn(folder, folder.name)) members.push(member);
    if (!members.length) throw `${folder.name} has no files in it.`;
    const total = members.reduce((sum, { path, file }) => sum + file.size + 2 * path.length + 76, 22);
    if (total > MOST_BYTES) throw `${folder.name} is too large to upload. Give its path to the command somviz analyze.`;
    const [body, directory] = [[], []];
    let offset = 0;
    for (const { path, file } of members) {
      report(`Packing ${folder.name}`, offset / total);
      // Version 2.0, names in UTF-8, no compression, and 1 January 1980, so that the same folder gives the same bytes.
      const fixed = [[2, 20], [2, 0x800], [2, 0], [2, 0], [2, 33]];
      const shared = [...fixed, [4, await checksum(file)], [4, file.size], [4, file.size], [2, path.length], [2, 0]];
      body.push(record([4, 0x04034b50], ...shared), path, file);
      directory.push(record([4, 0x02014b50], [2, 20], ...shared, [4, 0], [2, 0], [4, 0], [4, offset]), path);
      offset += 30 + path.length + file.size;
    }
    const count = [2, Math.min(members.length, 0xffff)];
    const end = record([4, 0x06054b50], [4, 0], count, count, [4, total - offset - 22], [4, offset], [2, 0]);
    return new File([...body, ...directory, end], `${folder.name}.zip`);
  }

  return {
    // The files and folders of a drop. They can be taken only while the event lasts.
    dropped: (transfer) =>
      [...transfer.items]
        .filter((item) => item.kind === "file")
        .map((item) => (item.webkitGetAsEntry()?.isDirectory ? item.webkitGetAsEntry() : item.getAsFile())),

    // The same, with a zip for each folder. A folder that fails is complained of and left out.
    async asFiles(items, report, complain) {
      const files = [];
      for (const item of items) {
        try {
          files.push(item.isDirectory ? await zipped(item, report) : item);
        } catch (error) {
          complain(typeof error === "string" ? error : `${item.name} could not be read: ${error.message}`);
        }
      }
      return files;
    },
  };
})();
