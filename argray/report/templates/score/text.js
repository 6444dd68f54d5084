// The page's data, and a message's text with its shades and search hits.
const data = JSON.parse(document.getElementById("data").textContent);
const threads = new Map(data.threads.map((thread) => [thread.id, thread]));
for (const thread of data.threads) {
  thread.byId = new Map(thread.messages.map((message) => [message.id, message]));
  thread.post = thread.messages.find((message) => message.kind === "post");
  for (const message of thread.messages) Object.assign(message, { thread, replies: [], answers: [] });
  for (const message of thread.messages) {
    message.parent = thread.byId.get(message.parent_id);
    message.parent?.replies.push(message);
    for (const link of message.links) {
      Object.assign(link, { from: message, to: thread.byId.get(link.parent_id) });
      if (link.kind !== "none") link.to?.answers.push(link);
    }
  }
}

// Strings are appended as text nodes: nothing from the forum is ever parsed as markup.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) if (value) node.setAttribute(name, value);
  return node;
}

const number = (value) => value.toLocaleString("en");
const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
const joined = (parts, between = " · ") => parts.filter(Boolean).flatMap((part, at) => (at ? [between, part] : [part]));
const name = ({ author, id }) => (/^[0-9a-f]{16}$/.test(author) ? author.slice(0, 6) : author || id);
const community = (thread) => thread.community && make("bdi", thread.community);

// Offsets count code points, and a string's own indices count UTF-16 units.
function unit(message, offset) {
  message.wide ??= Array.from(message.text.matchAll(/[\u{10000}-\u{10ffff}]/gu), (found, at) => found.index - at);
  return offset + message.wide.filter((at) => at < offset).length;
}

const cut = (message, start, end) => message.text.slice(unit(message, start), unit(message, end));

// Lower case, no accents, one kind of apostrophe, quotation mark and dash. Each character keeps its place.
const ALIKE = { "'": "‘’ʼ´`", '"': "“”„«»", "-": "‐‑–—−", "σ": "ς" };
const folded = new Map(Object.entries(ALIKE).flatMap(([plain, others]) => Array.from(others, (letter) => [letter, plain])));
function fold(text) {
  const plain = (letter) => letter.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  return text.replace(/[^\0-@[-_a-\x7f]/g, (letter) => {
    if (!folded.has(letter)) folded.set(letter, plain(letter).length === 1 ? plain(letter) : letter);
    return folded.get(letter);
  });
}

// Whole words, or a phrase in quotation marks; * stands for any letters. Some scripts put no space between words.
const SPACED = /^[[\p{L}\p{N}*]--[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}]]$/v;
const LETTER = "[\\p{L}\\p{N}\\p{M}]";
function parse(query) {
  const words = Array.from(fold(query).matchAll(/"([^"]*)"?|[^\s"]+/g), (found) => (found[1] ?? found[0]).trim());
  return words.filter((word) => /[^*\s]/.test(word)).map((word) => {
    const body = word.replace(/[\\^$.+?()[\]{}|/]/g, "\\$&").replace(/\*+/g, `${LETTER}{0,40}`).replace(/\s+/g, "\\s+");
    const before = SPACED.test(word[0]) ? `(?<!${LETTER})` : "";
    const after = SPACED.test(word.at(-1)) ? `(?!${LETTER})` : "";
    return { word, pattern: new RegExp(before + body + after, "gu") };
  });
}

let terms = [];
const searched = (message) => (message.folded ??= fold(message.text));

function matches(message) {
  const names = [message.id, message.author || "", name(message)].map(fold);
  return terms.every(({ word, pattern }) => names.includes(word) || searched(message).search(pattern) >= 0);
}

function hits(message) {
  const found = terms.flatMap(({ pattern }) => Array.from(searched(message).matchAll(pattern)));
  return found.map((match) => [match.index, match.index + match[0].length]).sort((a, b) => a[0] - b[0]);
}

// The text between two of the string's own indices.
function highlighted(message, start, end) {
  const nodes = [];
  for (let [from, to] of hits(message)) {
    [from, to] = [Math.max(from, start), Math.min(to, end)];
    if (from >= to) continue;
    nodes.push(message.text.slice(start, from), make("mark", message.text.slice(from, to)));
    start = to;
  }
  return [...nodes, message.text.slice(start, end)];
}

const words = (message, start, end) => highlighted(message, unit(message, start), unit(message, end));

function leaning({ agree, disagree }) {
  if (!agree && !disagree) return "neutral";
  return agree > 2 * disagree ? "agree" : disagree > 2 * agree ? "disagree" : "mixed";
}

function inWords({ replies, agree, disagree }) {
  const sides = [agree && `${number(agree)} agree${agree === 1 ? "s" : ""}`, disagree && `${number(disagree)} disagree${disagree === 1 ? "s" : ""}`];
  return [count(replies, "reply", "replies"), sides.filter(Boolean).join(", ")].filter(Boolean).join(": ");
}

function tally({ replies, agree, disagree }) {
  const rest = replies - agree - disagree;
  const others = make("span.neutral", `○${rest}`);
  const node = make("span.tally", "\u2060", agree && make("span.agree", `+${agree}`), disagree && make("span.disagree", `−${disagree}`), rest && others);
  return set(node, { "aria-hidden": "true" });
}

function shaded(message, sentence, chosen) {
  const doubt = sentence.doubtful === sentence.replies ? "doubtful" : "";
  const node = go(`.shaded.${leaning(sentence)}.${doubt}`, answersTo(message, sentence.start), words(message, sentence.start, sentence.end));
  node.style.setProperty("--replies", Math.min(sentence.agree + sentence.disagree || sentence.replies, 5));
  return [set(node, { title: inWords(sentence), "aria-current": sentence === chosen }), tally(sentence)];
}

// The text between two offsets, in which each answered sentence leads to its replies.
function prose(message, start, end, chosen) {
  const nodes = [];
  for (const sentence of message.answered.filter((span) => start <= span.start && span.end <= end)) {
    nodes.push(words(message, start, sentence.start), shaded(message, sentence, chosen));
    start = sentence.end;
  }
  return make("div.prose", nodes, words(message, start, end));
}

// The same without the white space around it, or nothing if there is no more to it.
function trimmed(message, start, end) {
  const text = cut(message, start, end);
  const first = start + text.length - text.trimStart().length;
  return text.trim() && prose(message, first, first + Array.from(text.trim()).length);
}
