"use strict";
const { threads, sentences } = JSON.parse(document.getElementById("data").textContent);
const messages = new Map(threads.flatMap((thread) => thread.messages.map((each) => [each.id, each])));
const search = document.getElementById("search");

// Strings are appended as text nodes: nothing from the forum is ever parsed as markup.
function make(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function button(className, action, ...children) {
  const node = make("button", className, ...children);
  node.addEventListener("click", action);
  return node;
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const name = (message) => message.author || message.id;

// Offsets count code points, and a string's own indices count UTF-16 units.
function cut(message, start, end) {
  message.characters ??= Array.from(message.text);
  return message.characters.slice(start, end).join("");
}

function inReadingOrder(thread) {
  const replies = new Map(thread.messages.map((each) => [each.id, []]));
  const byTime = [...thread.messages].sort((a, b) => (a.created || "").localeCompare(b.created || ""));
  const roots = [];
  for (const each of byTime) (replies.get(each.parent_id) || roots).push(each);
  roots.sort((a, b) => (b.kind === "post") - (a.kind === "post"));
  const order = new Set();
  const stack = [...roots, ...byTime].reverse(); // a cycle has no root, so every message is tried
  while (stack.length) {
    const next = stack.pop();
    if (order.has(next)) continue;
    order.add(next);
    stack.push(...replies.get(next.id).reverse());
  }
  return [...order];
}

function parentPanel(message, link) {
  const parent = messages.get(message.parent_id);
  if (!parent) return make("div", "parent note", "The parent is not in this page's sample.");
  const mark = make("mark", "", cut(parent, link.parent_start, link.parent_end));
  const text = make("div", "prose", cut(parent, 0, link.parent_start), mark, cut(parent, link.parent_end));
  return make("div", "parent", make("div", "byline", `${name(parent)} wrote`), text);
}

function pair(message, link) {
  const said = { sentence: "this sentence", message: "the parent as a whole", none: "nothing in the parent; nearest sentence" };
  const guess = `${said[link.scope]} · confidence ${link.confidence.toFixed(2)}`;
  const label = link.source === "quote" ? "quoted by the commenter" : guess;
  const sentence = make("div", "prose", make("mark", "", link.quotation));
  const reply = make("div", "prose reply", cut(message, link.reply_start, link.reply_end));
  const row = make("div", `pair ${link.source === "none" ? link.scope : link.source}`, make("div", "", sentence, make("small", "", label)), reply);
  Object.assign(row, { tabIndex: 0, role: "button", ariaExpanded: "false" });
  let panel = null;
  function toggle() {
    row.ariaExpanded = String(!panel);
    if (panel) {
      panel.remove();
      panel = null;
      return;
    }
    row.after((panel = parentPanel(message, link)));
    panel.scrollTop = (panel.querySelector("mark")?.offsetTop ?? 0) - panel.clientHeight / 3;
    panel.scrollIntoView({ block: "nearest" });
  }
  row.addEventListener("click", () => getSelection().isCollapsed && toggle());
  row.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    toggle();
  });
  return row;
}

// A long post would push its replies out of sight.
function folded(text) {
  if (text.length < 500 || search.value) return [make("div", "prose", text)];
  const node = make("div", "prose folded", text);
  const more = button("more", () => (node.classList.remove("folded"), more.remove()), "Read all");
  return [node, more];
}

function card(message) {
  const parent = messages.get(message.parent_id);
  const role = message.kind === "post" ? "posted" : parent ? `replied to ${name(parent)}` : "replied";
  const facts = [role, message.created && `${message.created} UTC`, message.author && message.id];
  const byline = make("div", "byline", make("b", "", name(message)), " ", facts.filter(Boolean).join(" · "));
  const node = make("article", "card", byline);
  const plain = (text) => text.trim() && node.append(...folded(text.trim()));
  let done = 0;
  for (const link of [...message.links].sort((a, b) => a.reply_start - b.reply_start)) {
    plain(cut(message, done, link.reply_start));
    node.append(pair(message, link));
    done = link.reply_end;
  }
  plain(cut(message, done));
  if (message.argument) {
    const { validity, novelty, conclusion, premise } = message.argument;
    const scores = make("summary", "", `Validity ${validity.toFixed(2)} · novelty ${novelty.toFixed(2)}`);
    const parts = [make("p", "", `Conclusion: ${conclusion}`), make("p", "", `Premise: ${premise}`)];
    node.append(make("details", "argument", scores, ...parts));
  }
  return node;
}

function show(thread, wanted = () => true, why = "") {
  const shown = inReadingOrder(thread).filter(wanted);
  const size = `${shown.length < thread.size ? `${shown.length} of ` : ""}${count(thread.size, "message")}`;
  const note = make("p", "note", `${size}${why}. Click a reply to see its sentence in the parent. `);
  if (shown.length < thread.messages.length) note.append(button("", () => show(thread), "Show the thread"));
  const list = Object.assign(make("div", "", ...shown.map(card)), { id: "messages" });
  document.getElementById("thread").replaceChildren(make("h3", "", thread.title), note, list);
  document.querySelector("#threads [aria-current]")?.removeAttribute("aria-current");
  thread.entry?.setAttribute("aria-current", "true");
}

function find() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (each) => {
    each.searched ??= `${each.text} ${each.author || ""} ${each.id}`.toLowerCase();
    return words.every((word) => each.searched.includes(word));
  };
  const why = words.length ? ", matching the search" : "";
  const found = threads.filter((thread) => thread.messages.some(matches));
  for (const thread of found) {
    const size = make("small", "", count(thread.messages.filter(matches).length, "message"));
    thread.entry = button("", () => show(thread, matches, why), thread.title, size);
  }
  document.getElementById("threads").replaceChildren(...found.map((thread) => thread.entry));
  document.getElementById("found").textContent = count(found.length, "thread");
  if (found.length) show(found[0], matches, why);
  else document.getElementById("thread").replaceChildren(make("p", "note", "No message matches."));
}

function showAnswers(sentence) {
  const same = (link) => link.source !== "none" && link.parent_start === sentence.parent_start;
  const answers = (each) => each.parent_id === sentence.parent_id && each.links.some(same);
  search.value = "";
  find();
  show(threads.find((thread) => thread.id === sentence.thread_id), answers, ", answering that sentence");
  document.getElementById("browser").scrollIntoView();
}

document.querySelectorAll("#answered td:first-child").forEach((cell, row) => {
  cell.replaceChildren(button("prose", () => showAnswers(sentences[row]), cell.textContent));
});
search.addEventListener("input", find);
find();
