// Looking up words, phrases and ids in the index that search_index.py wrote.
const WORD = new RegExp(data.syntax.word, "gv");
const [ACCENTS, SPARE] = [data.syntax.accents, data.syntax.spare].map((pattern) => new RegExp(pattern, "g"));
const DIGITS = Uint8Array.from({ length: 128 }, (_, code) => data.syntax.digits.indexOf(String.fromCharCode(code)));
const PLACES = 2 ** 22; // An occurrence is one number: its document's times this, plus its place there.

const fold = (text) => text.normalize("NFD").replace(ACCENTS, "").toLowerCase().replaceAll("ς", "σ");

function wordsIn(text) {
  const found = Array.from(text.matchAll(WORD), ({ 0: word, index }) => ({ word: fold(word), start: index, end: index + word.length }));
  return found.filter(({ word }) => word);
}

// Each term of a query is a name or a phrase. "wouldn't" is a phrase too, and a star ends a word's beginning.
function parse(query) {
  const texts = Array.from(query.replace(/[“”„«»]/g, '"').matchAll(/"([^"]*)"?|[^\s"]+/g), (found) => (found[1] ?? found[0]).trim());
  const all = texts.filter((text) => /[^*\s]/.test(text)).map((text) => ({
    name: fold(text),
    phrase: wordsIn(text).map(({ word, end }) => ({ word, starred: text[end] === "*" })),
  }));
  const worded = all.filter(({ phrase }) => phrase.length);
  return worded.length ? worded : all;
}

const fits = (found, { word, starred }) => (starred ? found.startsWith(word) : found === word);

// The index is sorted by code points, and strings compare by UTF-16 units.
const sortable = (text) => text.replace(/[\ud800-\uffff]/g, (unit) => String.fromCharCode(unit.charCodeAt() + (unit < "\ue000" ? 0x2000 : -0x800)));

// The occurrences of a term, or of all that start so, in ascending order.
async function occurrences(word, starred = false) {
  const [all, key] = [data.pieces.terms ?? [], sortable(word)];
  const start = Math.max(0, leading(all, ([first]) => sortable(first) < key) - 1);
  const end = leading(all, ([first]) => sortable(first) < key || fits(first, { word, starred }));
  const pieces = await Promise.all(all.slice(start, end).map(([, name]) => load(name)));
  const lists = pieces.flatMap((rows) => rows.filter(([term]) => fits(term, { word, starred })).map(([, list]) => list));
  const found = new Float64Array(lists.reduce((sum, list) => sum + list.length, 0) >> 1);
  let size = 0;
  for (const list of lists) {
    for (let at = 0, value = 0, scale = 1, document = 0, isPlace = false; at < list.length; at++) {
      const digit = DIGITS[list.charCodeAt(at)];
      value += (digit & 31) * scale;
      scale *= 32;
      if (digit > 31) continue;
      if (isPlace) found[size++] = document * PLACES + value;
      else document += value;
      value = 0;
      scale = 1;
      isPlace = !isPlace;
    }
  }
  return found.subarray(0, size).sort();
}

const documentOf = (occurrence) => Math.floor(occurrence / PLACES);
const documentsOf = (sorted) => sorted.map(documentOf).filter((document, at, all) => document !== all[at - 1]);

// The numbers of one sorted list which, with `step` added, are in another.
function shared(one, other, step = 0) {
  let at = 0;
  return one.filter((value) => {
    while (other[at] < value + step) at++;
    return other[at] === value + step;
  });
}

async function documentsWith({ name, phrase }) {
  const names = [occurrences(`=${name}\n`, true), occurrences(`=${name.replace(SPARE, "")}\n${name}`)];
  const [short, whole, ...words] = await Promise.all([...names, ...phrase.map(({ word, starred }) => occurrences(word, starred))]);
  const said = words.length ? words.reduce((starts, next, step) => shared(starts, next, step)) : [];
  const all = new Float64Array(said.length + short.length + whole.length);
  [said, short, whole].reduce((at, some) => (all.set(some, at), at + some.length), 0);
  return documentsOf(all.length > said.length ? all.sort() : all);
}

// The numbers of the documents that hold every term, and each of the index's own `marks`.
async function matching(terms, ...marks) {
  const marked = marks.filter(Boolean).map(async (mark) => documentsOf(await occurrences(mark)));
  const lists = await Promise.all([...terms.map(documentsWith), ...marked]);
  return Array.from(lists.reduce((one, other) => shared(one, other)));
}
