"use strict";
const byId = id => document.getElementById(id);
const { columns, rows, cells, parents, comments } = JSON.parse(byId("data").textContent);
for (const row of rows) Object.assign(row, parents[row.parent]);
const STANCES = { a: "agree", d: "disagree", n: "neutral" };

// A label is {target, stance, main}. A target is "whole", "none" or a list of sentence numbers.
// Each row is stored apart, so that two tabs do not undo each other's work.
const storageKey = row => "argray-audit:" + row.key;
let unkept = false;

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    unkept = true;
    byId("unkept").hidden = false;
  }
}

// Each saved CSV is signed with a random name, by which two saves by one person are known.
const LABELLER = "argray-audit-labeller";
const newName = () => "p" + Math.random().toString(36).slice(2, 10);
let ownName = newName();

function labeller() {
  ownName = withStorage(store => store.getItem(LABELLER)) ?? ownName;
  withStorage(store => store.setItem(LABELLER, ownName));
  return ownName;
}

const stored = () => rows.map(row => withStorage(store => JSON.parse(store.getItem(storageKey(row)))) ?? {});
const isDone = label => Boolean(label.target && label.stance);
const numbersOf = label => (Array.isArray(label.target) ? label.target : []);
let labels = stored();
let at = 0;
// What the next sentence number does: "replace" the target, "add" to it, "amend" its last, or set "main".
let mode = "replace";
let digits = "";

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function reveal(child) {
  const box = child.parentElement;
  const top = child.offsetTop - box.scrollTop;
  if (top < 0 || top + child.offsetHeight > box.clientHeight) {
    box.scrollTop = child.offsetTop - Math.max(0, box.clientHeight - child.offsetHeight) / 1.5;
  }
}

function showLabel() {
  const label = labels[at];
  const done = labels.filter(isDone).length;
  [...byId("parent").children].forEach((button, index) => {
    button.setAttribute("aria-pressed", numbersOf(label).includes(index + 1));
    button.classList.toggle("main", label.main === index + 1);
  });
  for (const id of ["whole", "none", ...Object.values(STANCES)]) {
    byId(id).setAttribute("aria-pressed", label.target === id || label.stance === id);
  }
  byId("main").setAttribute("aria-pressed", mode === "main");
  const target = numbersOf(label).join(", ") || label.target || "?";
  byId("label").textContent =
    mode === "main"
      ? `Main sentence: ${label.main ?? "?"} · M goes back to the target`
      : `Target: ${target}${mode === "add" ? ", …" : ""} · Stance: ${label.stance ?? "?"}`;
  byId("place").textContent = `Row ${at + 1} of ${rows.length} · ${done} labelled`;
  Object.assign(document.querySelector("progress"), { max: rows.length, value: done });
  byId("finished").hidden = done < rows.length;
}

function change(values) {
  const label = (labels[at] = { ...labels[at], ...values });
  withStorage(store => store.setItem(storageKey(rows[at]), JSON.stringify(label)));
  showLabel();
}

function setTarget(target) {
  const stance = target === "none" ? "neutral" : labels[at].target === "none" ? undefined : labels[at].stance;
  change({ target, stance });
}

function setMode(next) {
  [mode, digits] = [next, ""];
  showLabel();
}

function choose(number) {
  reveal(byId("parent").children[number - 1]);
  if (mode === "main") return change({ main: number });
  const numbers = numbersOf(labels[at]);
  const kept = { replace: [], add: numbers, amend: numbers.slice(0, -1) }[mode];
  mode = "amend";
  setTarget([...kept, number]);
}

function type(digit) {
  const fits = text => Number(text) >= 1 && Number(text) <= rows[at].sentences.length;
  const text = [digits + digit, digit].find(fits);
  if (!text) return;
  choose(Number((digits = text)));
  if (mode === "main" && !fits(text + "0")) setMode("replace");
}

function step(by) {
  const count = rows[at].sentences.length;
  const from = mode === "main" ? labels[at].main : mode === "add" ? 0 : numbersOf(labels[at]).at(-1);
  digits = "";
  if (count) choose(Math.min(count, Math.max(1, (from ?? 0) + by)));
}

function toggle(number) {
  const numbers = numbersOf(labels[at]);
  const others = numbers.filter(other => other !== number);
  if (mode === "main") change({ main: labels[at].main === number ? undefined : number });
  else if (others.length === numbers.length) setTarget([...numbers, number]);
  else setTarget(others.length ? others : undefined);
  setMode("replace");
}

function go(to) {
  at = Math.min(rows.length - 1, Math.max(0, to));
  const row = rows[at];
  const hadFocus = byId("parent").contains(document.activeElement);
  history.replaceState(null, "", `#${at + 1}`);
  byId("kind").textContent = `The ${row.kind} that it replies to${row.sentences.length ? "" : " has no text"}`;
  const kindOf = start => (start === null ? "quote" : start === row.start ? "reply" : "other");
  byId("comment").replaceChildren(
    ...comments[row.comment].map(([start, text]) => element("p", `prose ${kindOf(start)}`, text)),
  );
  byId("parent").replaceChildren(
    ...row.sentences.map((text, index) => {
      const parts = [element("b", "", index + 1), element("span", "prose", text)];
      const button = element("button", row.opens[index] ? "opens" : "", ...parts);
      return Object.assign(button, { tabIndex: -1, onclick: () => toggle(index + 1) });
    }),
  );
  if (hadFocus) byId("parent").focus({ preventScroll: true });
  byId("comment").scrollTop = byId("parent").scrollTop = 0;
  setMode("replace");
  const chosen = byId("parent").querySelector("[aria-pressed=true]");
  for (const node of [byId("comment").querySelector(".reply"), chosen]) if (node) reveal(node);
}

function nextUnlabelled(after) {
  const later = labels.findIndex((label, index) => index > after && !isDone(label));
  return later >= 0 ? later : labels.findIndex(label => !isDone(label));
}

function save() {
  const signed = { labeller: labeller() };
  const filled = rows.map((row, index) => {
    const label = labels[index];
    // Spaces, since a spreadsheet would take 1,2 for a number.
    const given = { ...label, ...signed, target: [...new Set(numbersOf(label))].join(" ") || label.target };
    return columns.map((name, column) => String(given[name] ?? cells[row.cells[column]]));
  });
  const lines = [columns, ...filled].map(line => line.map(cell => `"${cell.replaceAll('"', '""')}"`).join(","));
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "labels.csv" }).click();
}

function takeStance(stance) {
  if (labels[at].target !== "none") change({ stance });
  if (labels[at].target && labels[at].stance === stance) go(at + 1);
  else setMode("replace");
}

const ACTIONS = {
  ...Object.fromEntries([..."0123456789"].map(digit => [digit, () => type(digit)])),
  ...Object.fromEntries(Object.entries(STANCES).map(([key, stance]) => [key, () => takeStance(stance)])),
  ",": () => setMode(labels[at].target ? "add" : "replace"),
  m: () => setMode(mode === "main" ? "replace" : "main"),
  w: () => (setTarget("whole"), setMode("replace")),
  x: () => (setTarget("none"), go(at + 1)),
  u: () => labels.every(isDone) || go(nextUnlabelled(at)),
  s: save,
  Backspace: () => (change({ target: undefined, stance: undefined, main: undefined }), setMode("replace")),
  ArrowUp: () => step(-1),
  ArrowDown: () => step(1),
  PageUp: () => byId("parent").scrollBy(0, -0.8 * byId("parent").clientHeight),
  PageDown: () => byId("parent").scrollBy(0, 0.8 * byId("parent").clientHeight),
  ArrowLeft: () => go(at - 1),
  ArrowRight: () => go(at + 1),
};

addEventListener("keydown", event => {
  const action = ACTIONS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  const scrolling = event.target === byId("comment") && /(Up|Down)$/.test(event.key);
  if (!action || scrolling || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || event.key.length > 1) action(); // a key held down must label no unread row
});
for (const button of document.querySelectorAll("[data-key]")) button.onclick = ACTIONS[button.dataset.key];
byId("clear").onclick = () => {
  if (!confirm("Clear every label on this page? A saved CSV keeps its own.")) return;
  withStorage(store => rows.forEach(row => store.removeItem(storageKey(row))));
  withStorage(store => store.removeItem(LABELLER));
  ownName = newName();
  labels = rows.map(() => ({}));
  go(0);
};
addEventListener("storage", () => ((labels = stored()), showLabel()));
addEventListener("beforeunload", event => unkept && labels.some(isDone) && event.preventDefault());

const followAddress = () => go((parseInt(location.hash.slice(1)) || nextUnlabelled(-1) + 1) - 1);
addEventListener("hashchange", followAddress);
followAddress();
