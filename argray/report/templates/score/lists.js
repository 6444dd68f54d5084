// The list of threads, and the results of a search.
const LIST = 50;
const ORDERS = { size: "Most messages", disagree: "Most disagreement", agree: "Most agreement", deltas: "Most deltas" };
const CODES = new Map(data.codes);

const choice = (place, text, isCurrent) => set(go("", place, text), { "aria-current": isCurrent });
const sidesOf = ({ agree, disagree }) => [make("span.agree", `${number(agree)} agree`), ", ", make("span.disagree", `${number(disagree)} disagree`)];

function threadEntry({ thread }) {
  const stances = [bar({ ...thread, replies: thread.links }), make("small", sidesOf(thread), ` of ${count(thread.links, "paragraph")}`)];
  const facts = joined([community(thread), count(thread.size, "message"), thread.deltas && count(thread.deltas, "delta")]);
  return make("li", make("div", go(".prose", { thread: thread.id }, thread.title), make("small", facts)), make("div", thread.links && stances));
}

async function threadsView(place) {
  const order = data.orders.includes(place.threads) ? place.threads : "size";
  const pages = paged(data.threads, LIST, { threads: order }, place.page);
  const openings = await messagesAt(await rowsOf(order, ...pages.range));
  return [
    make("h1", count(data.threads, "thread")),
    data.orders.length > 1 && make("p.choices", data.orders.map((other) => choice({ threads: other }, ORDERS[other], other === order))),
    set(make("ol.ranked", openings.map(threadEntry)), { id: "thread-list" }),
    pages.links(),
  ];
}

// About 300 characters around the first hit, cut between words where there are any.
function snippet(message) {
  const { text } = message;
  const [first, after] = hits(message)[0] ?? [0, 0];
  const [early, late] = [Math.max(0, first - 100), Math.min(text.length, after + 200)];
  const start = early && early + text.slice(early, first).search(/\s/) + 1;
  const end = late === text.length || text.lastIndexOf(" ", late) < after ? late : text.lastIndexOf(" ", late);
  return make("div.prose.snippet", start && "… ", highlighted(message, start, end), end < text.length && " …");
}

function codeChoices({ code, answer, q }) {
  const choices = (CODES.get(code) ?? []).map(([other]) => choice({ code, answer: other, q }, other, other === answer));
  return make("p.choices", make("b", `${code}:`), choices, q && go("", { q }, "Any answer"));
}

// The messages that match the search, or their paragraphs that got one answer to a code.
async function searchView(place) {
  const { code, answer, q } = place;
  const mark = code !== undefined && `%${code}\n${answer}`;
  const [found, starts, coded] = await Promise.all([matching(terms, mark), occurrences("^"), mark ? occurrences(mark) : []]);
  const pages = paged(found.length, LIST, { code, answer, q }, place.page);
  const messages = await messagesAt(found.slice(...pages.range));
  const withAnswer = (hit) => hit.links.filter((link) => link.codes.some((own) => own.code === code && own.answer === answer));
  const entry = (hit) => (mark ? excerpt(hit, withAnswer(hit)) : excerpt(hit, [], snippet(hit)));
  const groups = [...Map.groupBy(messages, (message) => message.thread.id)].map(([thread, own]) => [
    make("h2", go("", { thread, q }, own[0].thread.title)),
    own.map(entry),
  ]);
  const among = new Set(found.map((at) => leading(starts, (start) => documentOf(start) <= at))).size;
  const paragraphs = mark ? `${count(shared(coded.map(documentOf), found).length, "paragraph")} of ` : "";
  return [
    make("h1", found.length ? `${paragraphs}${count(found.length, "message")} in ${count(among, "thread")}` : "No message matches"),
    mark && codeChoices(place),
    make("p.note", mark && !q ? "The answers are predictions. The search narrows this list." : "A message must hold each whole word, and each “phrase in quotation marks”. A star stands for any ending, as in tax*. An author, a message's id or a thread's is found too."),
    set(make("div", groups), { id: "results" }),
    pages.links(),
  ];
}
