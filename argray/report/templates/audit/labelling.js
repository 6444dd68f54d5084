"use strict";
const byId = id => document.getElementById(id);
const { columns, rows, cells, parents, comments, codes, modelMark } = JSON.parse(byId("data").textContent);
for (const row of rows) Object.assign(row, parents[row.parent]);
const STANCES = { a: "agree", d: "disagree", n: "neutral" };
// In milliseconds: digits further apart are two numbers, and presses closer together are one.
const [PAUSE, DOUBLE] = [1000, 600];

// A label is {target, stance, main}, and an answer under each code's key.
// A target is "whole", "none" or a list of sentence numbers.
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

const stored = () => rows.map(row => withStorage(store => JSON.parse(store.getItem(storageKey(row)))) ?? {});
const needed = codes.length ? codes.map(code => code.key) : ["target", "stance"];
const isDone = label => needed.every(field => label[field]);
const numbersOf = label => (Array.isArray(label.target) ? label.target : []);
let labels = stored();
let at = 0;
// What the next sentence number does: "replace" the target, "add" to it, "amend" its last, or set "main".
let mode = "replace";
// The number that is being typed, and the press that ended the last row.
let [typing, ending] = [null, null];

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

function inWords(label) {
  if (codes.length) return `${needed.filter(field => label[field]).length} of ${codes.length} answered`;
  if (mode === "main") return `Choose the main sentence: ${label.main ?? "?"}`;
  const target = (numbersOf(label).join(", ") || label.target || "?") + (mode === "add" ? ", …" : "");
  return `Target: ${target} · Stance: ${label.stance ?? "?"}${label.main ? ` · Main: ${label.main}` : ""}`;
}

function showLabel(warning = "") {
  const label = { ...labels[at], mode };
  const done = labels.filter(isDone).length;
  byId("parent").querySelectorAll("button").forEach((button, index) => {
    button.setAttribute("aria-pressed", numbersOf(label).includes(index + 1));
    button.classList.toggle("main", label.main === index + 1);
  });
  for (const button of document.querySelectorAll("[data-field]")) {
    button.setAttribute("aria-pressed", label[button.dataset.field] === button.value);
  }
  Object.assign(byId("label"), { textContent: warning || inWords(label), className: warning && "refused" });
  byId("place").textContent = `Row ${at + 1} of ${rows.length} · ${done} labelled`;
  Object.assign(document.querySelector("progress"), { max: rows.length, value: done });
  byId("finished").hidden = done < rows.length;
}

function change(values, index = at) {
  const label = (labels[index] = { ...labels[index], ...values });
  withStorage(store => store.setItem(storageKey(rows[index]), JSON.stringify(label)));
}

function setTarget(target, next = "replace") {
  const stance = target === "none" ? "neutral" : labels[at].target === "none" ? undefined : labels[at].stance;
  change({ target, stance });
  mode = next;
}

function choose(number) {
  reveal(byId("parent").children[number - 1]);
  if (mode === "main") return change({ main: number });
  const numbers = numbersOf(labels[at]);
  setTarget([...{ replace: [], add: numbers, amend: numbers.slice(0, -1) }[mode], number], "amend");
}

// An action may return a warning. A number that names no sentence, or is in doubt, is never stored.
function type(digit, last, time) {
  const count = rows[at].sentences.length;
  const joins = last && time - last.time < PAUSE && !(last.main && Number(last.digits + digit) > count);
  typing = { time, digits: joins ? last.digits + digit : digit, main: joins ? last.main : mode === "main" };
  const number = Number(typing.digits);
  const exists = number >= 1 && number <= count;
  if (typing.main) {
    change({ main: exists && !joins ? number : undefined });
    mode = "replace";
  } else if (exists) choose(number);
  else setTarget(undefined);
  if (!exists) return `There is no sentence ${number}: the last is ${count}.`;
  if (!typing.main || !joins) return;
  typing.doubt = `Enter makes ${number} the main sentence. For main ${last.digits} and target ${digit}, `;
  return (typing.doubt += `type M ${last.digits} Space ${digit}.`);
}

function step(by) {
  const count = rows[at].sentences.length;
  const from = mode === "main" ? labels[at].main : mode === "add" ? 0 : numbersOf(labels[at]).at(-1);
  if (count) choose(Math.min(count, Math.max(1, (from ?? 0) + by)));
}

function pick(number, adding) {
  const numbers = numbersOf(labels[at]);
  const others = numbers.filter(other => other !== number);
  if (mode === "main") change({ main: labels[at].main === number ? undefined : number });
  else if (!adding && mode !== "add") setTarget([number]);
  else if (others.length === numbers.length) setTarget([...numbers, number]);
  else setTarget(others.length ? others : undefined);
  mode = "replace";
}

function sentence(text, index) {
  const parts = [element("b", "", index + 1), element("span", "prose", text)];
  const made = element(codes.length ? "div" : "button", rows[at].opens[index] ? "opens" : "", ...parts);
  const onclick = event => act("sentence", event, () => pick(index + 1, event.shiftKey));
  return codes.length ? made : Object.assign(made, { tabIndex: -1, onclick });
}

function go(to) {
  [at, mode, typing] = [Math.min(rows.length - 1, Math.max(0, to)), "replace", null];
  const row = rows[at];
  history.replaceState(null, "", `#${at + 1}`);
  byId("kind").textContent = `The ${row.kind} that it replies to${row.sentences.length ? "" : " has no text"}`;
  const kindOf = start => (start === null ? "quote" : start === row.start ? "reply" : "other");
  byId("comment").replaceChildren(
    ...comments[row.comment].map(([start, text]) => element("p", `prose ${kindOf(start)}`, text)),
  );
  byId("parent").replaceChildren(...row.sentences.map(sentence));
  for (const box of document.querySelectorAll(".box")) box.scrollTop = 0;
  showLabel();
  const chosen = byId("parent").querySelector("[aria-pressed=true]");
  for (const node of [byId("comment").querySelector(".reply"), chosen]) if (node) reveal(node);
}

function nextUnlabelled(after) {
  const later = labels.findIndex((label, index) => index > after && !isDone(label));
  return later >= 0 ? later : labels.findIndex(label => !isDone(label));
}

function takeStance(stance, last) {
  if (last?.doubt) return (typing = last).doubt;
  if (labels[at].target !== "none") change({ stance });
  mode = "replace";
  if (!labels[at].target) return "Now choose the target.";
  if (labels[at].stance === stance) go(at + 1);
}

function answer({ dataset, value }) {
  const wasDone = isDone(labels[at]);
  change({ [dataset.field]: value });
  const open = needed.findIndex(field => !labels[at][field]);
  if (open >= 0) reveal(byId("codes").children[open]);
  else if (!wasDone) go(at + 1);
}

const keyed = (entries, action) => Object.fromEntries(entries.map(([key, value]) => [key, action.bind(null, value)]));
const MOVES = {
  u: () => void (labels.every(isDone) || go(nextUnlabelled(at))),
  s: () => save(),
  l: () => byId("file").click(),
  PageUp: () => byId("parent").scrollBy(0, -0.8 * byId("parent").clientHeight),
  PageDown: () => byId("parent").scrollBy(0, 0.8 * byId("parent").clientHeight),
  ArrowLeft: () => go(at - 1),
  ArrowRight: () => go(at + 1),
};
const TARGET_AND_STANCE = {
  ...keyed(Object.entries([..."0123456789"]), type),
  ...keyed(Object.entries(STANCES), takeStance),
  ",": () => void (mode = labels[at].target && mode !== "add" ? "add" : "replace"),
  m: () => void (mode = mode === "main" ? "replace" : "main"),
  w: () => setTarget("whole"),
  x: () => (setTarget("none"), go(at + 1)),
  Enter: last => void (last.doubt && change({ main: Number(last.digits) })),
  " ": () => {},
  ArrowUp: () => step(-1),
  ArrowDown: () => step(1),
};
const answers = [...document.querySelectorAll("#codes button")].map(button => [button.dataset.key, button]);
const ACTIONS = {
  ...MOVES,
  ...(codes.length ? keyed(answers, answer) : TARGET_AND_STANCE),
  Backspace() {
    const fields = codes.length ? needed : [...needed, "main"];
    change(Object.fromEntries(fields.map(field => [field, undefined])));
    mode = "replace";
  },
};

// Every key and tap passes here, so that a second press of one labels no row that nobody has read.
function act(key, event, action = ACTIONS[key]) {
  const [from, last, labelling] = [at, typing, !(key in MOVES)];
  const again = key === ending?.key && event.timeStamp - ending.time < DOUBLE;
  if (again) ending.time = event.timeStamp;
  if (again || (labelling && event.detail > 1)) return showLabel(again ? "A double press counts once." : "");
  typing = null;
  const warning = action(last, event.timeStamp);
  ending = labelling && at !== from ? { key, time: event.timeStamp } : null;
  // A button that kept the focus would be pressed again by Space or Enter.
  if (ending || event.detail) byId("desk").focus({ preventScroll: true });
  showLabel(typeof warning === "string" ? warning : "");
}

addEventListener("keydown", event => {
  let key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (event.shiftKey && key.toUpperCase() in ACTIONS) key = key.toUpperCase();
  if (key === "Tab") typing = null;
  const scrolling = event.target === byId("comment") && /(Up|Down)$/.test(key);
  const endsNoNumber = [" ", "Enter"].includes(key) && !typing;
  if (!ACTIONS[key] || scrolling || endsNoNumber || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat || key.length > 1) act(key, event); // a key held down must label no unread row
});
for (const button of document.querySelectorAll("[data-key]")) button.onclick = event => act(button.dataset.key, event);
addEventListener("storage", () => ((labels = stored()), showLabel()));
addEventListener("beforeunload", event => unkept && labels.some(isDone) && event.preventDefault());

const followAddress = () => go((parseInt(location.hash.slice(1)) || nextUnlabelled(-1) + 1) - 1);
addEventListener("hashchange", followAddress);
followAddress();
