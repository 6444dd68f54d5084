// Saving the labels as a CSV, and loading one to go on in another browser.

// Each saved CSV is signed with a random name, by which two saves by one person are known.
const LABELLER = "argray-audit-labeller";
const newName = () => "p" + Math.random().toString(36).slice(2, 10);
let ownName = newName();

function labeller(name = withStorage(store => store.getItem(LABELLER)) ?? ownName) {
  withStorage(store => store.setItem(LABELLER, name));
  return (ownName = name);
}

function save() {
  const name = labeller();
  const filled = rows.map((row, index) => {
    const label = labels[index];
    // Spaces, since a spreadsheet would take 1,2 for a number.
    const target = [...new Set(numbersOf(label))].join(" ") || label.target;
    const given = new Map(Object.entries({ target, stance: label.stance, main: label.main, labeller: name }));
    for (const code of codes) given.set(code.name, code.cells[code.answers.indexOf(label[code.key])]);
    return columns.map((column, place) => String(given.get(column) ?? cells[row.cells[place]]));
  });
  const lines = [columns, ...filled].map(line => line.map(cell => `"${cell.replaceAll('"', '""')}"`).join(","));
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "labels.csv" }).click();
}

// A cell without what a spreadsheet or a typist may have changed in it.
const bare = (cell = "") => cell.trim().replace(/^['’]+/, "");
const plain = cell => bare(cell).normalize("NFKC").toLowerCase().replace("−", "-").replace(/(?<=\d)[.,]0+$|\.$/, "");
const ownCell = (row, column) => cells[row.cells[columns.indexOf(column)]];

// The rows under the header, each a function from a column's name to its cell.
function records(text) {
  for (const sign of ",;\t") {
    const lines = [[]];
    const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^${sign}\\r\\n]*))(${sign}|\\r\\n?|\\n|$)`, "gy");
    for (const [, quoted, unquoted, end] of text.matchAll(cell)) {
      lines.at(-1).push(quoted?.replaceAll('""', '"') ?? unquoted);
      if (end !== sign) lines.push([]);
    }
    const top = lines.findIndex(line => line.length > 1 && line.map(plain).includes("id"));
    if (top < 0) continue;
    const header = lines[top].map(plain);
    return lines.map((line, index) => column => (index > top && line[header.indexOf(plain(column))]) || "");
  }
  throw new Error("it is no CSV with a column id");
}

function labelIn(record, row) {
  const label = {};
  const read = (column, field, parse) => {
    const cell = plain(record(column));
    if (cell && !(label[field] = parse(cell))) throw new Error(`${column} cannot be “${record(column).slice(0, 40)}”`);
  };
  const numbers = cell => {
    const found = cell.split(/[\s,;]+/).map(Number);
    return found.every(n => Number.isInteger(n) && n >= 1 && n <= row.sentences.length) && found;
  };
  read("target", "target", cell => (cell === "w" ? "whole" : ["whole", "none"].includes(cell) ? cell : numbers(cell)));
  read("stance", "stance", cell => Object.values(STANCES).find(name => [name, name[0], name + "s"].includes(cell)));
  read("main", "main", cell => numbers(cell)[0]);
  for (const code of codes) read(code.name, code.key, cell => code.answers.find(answer => plain(answer) === cell));
  return label.target === "none" ? { stance: "neutral", ...label } : label;
}

// Nothing is stored until the whole file has been read.
function labelsIn(text) {
  const places = new Map(rows.map((row, index) => [bare(ownCell(row, "id")), index]));
  const digest = cell => /\(codebook (\w+)\)$/.exec(cell.trim())?.[1];
  const [found, names] = [new Map(), new Set()];
  let strangers = 0;
  records(text).forEach((record, line) => {
    if (!["target", "stance", "main", ...codes.map(code => code.name)].some(column => plain(record(column)))) return;
    const index = places.get(bare(record("id")));
    if (index === undefined) return strangers++;
    try {
      if (plain(record("labeller")).startsWith(modelMark)) throw new Error("a model's label is not a person's");
      if (![ownCell(rows[index], "check"), ""].includes(plain(record("check")))) throw new Error("its text is another");
      if (codes.length && ![digest(ownCell(rows[index], "codebook")), undefined].includes(digest(record("codebook")))) {
        throw new Error("it was labelled by another codebook. If the labels still hold, delete the column codebook");
      }
      const label = labelIn(record, rows[index]);
      if (found.has(index) && differ(label, found.get(index))) throw new Error("an earlier row labels that link otherwise");
      found.set(index, label);
    } catch (error) {
      throw new Error(`in row ${line + 1}, ${error.message}`);
    }
    if (bare(record("labeller"))) names.add(record("labeller"));
  });
  if (!found.size) throw new Error("it has no label for a row of this page");
  if (names.size > 1) throw new Error("it has labels by more than one labeller");
  return { found, strangers, name: [...names][0] };
}

const differ = (one, other) => Object.keys(one).some(field => other[field] && `${other[field]}` !== `${one[field]}`);

function load(text) {
  const { found, strangers, name } = labelsIn(text);
  const changed = [...found].filter(([index, label]) => differ(label, labels[index])).length;
  const another = name && name !== labeller() && labels.some(isDone);
  const doubts = [
    another && "This browser has labels under another name than the file's. They would count as one person's.",
    changed && `The file would replace this browser's label in ${changed} row(s).`,
  ].filter(Boolean);
  if (doubts.length && !confirm(`${doubts.join(" ")} Load it?`)) return "Nothing was loaded.";
  for (const [index, label] of found) change(label, index);
  labeller(name);
  go(nextUnlabelled(-1));
  const rest = ` ${strangers} more are not on this page, and the next save will lack them: keep the file.`;
  return `Loaded ${found.size} row(s).${strangers ? rest : ""}`;
}

byId("file").onchange = ({ target }) => {
  const [file, reader] = [target.files[0], new FileReader()];
  reader.onloadend = () => {
    try {
      byId("loaded").textContent = load(reader.result ?? "");
    } catch (error) {
      byId("loaded").textContent = `Nothing was loaded from ${file.name}: ${error.message}.`;
    }
    [byId("loaded").hidden, target.value] = [false, ""];
  };
  if (file) reader.readAsText(file); // it knows UTF-16 by its mark
};
byId("clear").onclick = () => {
  if (!confirm("Clear every label on this page? A saved CSV keeps its own.")) return;
  withStorage(store => rows.forEach(row => store.removeItem(storageKey(row))));
  labeller(newName());
  labels = rows.map(() => ({}));
  byId("desk").focus();
  go(0);
};
