// A message's text, with its shades and marks.
const name = ({ author, id }) => (/^[0-9a-f]{16}$/.test(author) ? author.slice(0, 6) : author || id);
const community = (thread) => thread.community && make("bdi", thread.community);

// Offsets count code points, and a string's own indices count UTF-16 units.
function unit(message, offset) {
  message.wide ??= Array.from(message.text.matchAll(/[\u{10000}-\u{10ffff}]/gu), (found, at) => found.index - at);
  return offset + message.wide.filter((at) => at < offset).length;
}

const cut = (message, start, end) => message.text.slice(unit(message, start), unit(message, end));

let terms = [];
let pointed; // the message and the span that the address names

// What is marked in a message: each hit of the search, and the span of the address.
function hits(message) {
  const found = message === pointed?.message ? [pointed.span.map((offset) => unit(message, offset))] : [];
  for (const { phrase } of terms.filter((term) => term.phrase.length)) {
    const all = (message.words ??= wordsIn(message.text));
    for (let at = 0; at + phrase.length <= all.length; at++) {
      if (phrase.every((word, step) => fits(all[at + step].word, word))) found.push([all[at].start, all[at + phrase.length - 1].end]);
    }
  }
  return found.sort((a, b) => a[0] - b[0]);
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
