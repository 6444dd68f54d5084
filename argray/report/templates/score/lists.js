// The list of threads, and the results of a search.
const LIST = 50;
const ORDERS = {
  size: ["Most messages", (thread) => thread.size],
  disagree: ["Most disagreement", (thread) => thread.disagree],
  agree: ["Most agreement", (thread) => thread.agree],
  deltas: ["Most deltas", (thread) => thread.deltas ?? 0],
};

function paged(all, size, place, asked) {
  const last = Math.ceil(all.length / size);
  const page = Math.max(1, Math.min(last, parseInt(asked) || 1));
  const to = (other, text) => other >= 1 && other <= last && go("", { ...place, page: other }, text);
  const links = () => last > 1 && make("p.choices.pages", to(page - 1, "← Previous"), make("span", `Page ${page} of ${last}`), to(page + 1, "Next →"));
  return { items: all.slice((page - 1) * size, page * size), links };
}

function held() {
  const sample = document.getElementById("sampled");
  return sample ? make("p.warning", sample.textContent) : make("p.note", "This page holds every message of the corpus.");
}

function threadEntry(thread) {
  const sides = { agree: thread.agree, neutral: thread.links - thread.agree - thread.disagree, disagree: thread.disagree };
  const bar = make("span.bar", Object.entries(sides).map(([side, size]) => size && set(make(`i.${side}`), { style: `flex: ${size}` })));
  const stances = [bar, make("small", make("span.agree", `${number(thread.agree)} agree`), ", ", make("span.disagree", `${number(thread.disagree)} disagree`), ` of ${count(thread.links, "paragraph")}`)];
  const facts = joined([community(thread), count(thread.size, "message"), thread.deltas && count(thread.deltas, "delta")]);
  return make("li", make("div", go(".prose", { thread: thread.id }, thread.title), make("small", facts)), make("div", thread.links && stances));
}

function threadsView(place) {
  const orders = Object.keys(ORDERS).filter((order) => data.threads.some(ORDERS[order][1]));
  const order = orders.includes(place.threads) ? place.threads : "size";
  const [, key] = ORDERS[order];
  const pages = paged([...data.threads].sort((a, b) => key(b) - key(a)), LIST, { threads: order }, place.page);
  const choices = orders.map((choice) => set(go("", { threads: choice }, ORDERS[choice][0]), { "aria-current": choice === order }));
  return [
    make("h1", count(data.threads.length, "thread")),
    held(),
    orders.length > 1 && make("p.choices", choices),
    set(make("ol", pages.items.map(threadEntry)), { id: "thread-list" }),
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

function searchView(place) {
  const found = data.threads.flatMap((thread) => thread.messages.filter(matches));
  const pages = paged(found, LIST, { q: place.q }, place.page);
  const groups = [...Map.groupBy(pages.items, (message) => message.thread)].map(([thread, messages]) => [
    make("h2", go("", { thread: thread.id, q: place.q }, thread.title)),
    messages.map((hit) => excerpt(hit, snippet(hit))),
  ]);
  const among = new Set(found.map((message) => message.thread)).size;
  return [
    make("h1", found.length ? `${count(found.length, "message")} in ${count(among, "thread")}` : "No message matches"),
    make("p.note", "A message must hold each whole word, and each “phrase in quotation marks”. A star stands for any letters, as in tax*. An author or a message's id is found too."),
    held(),
    set(make("div", groups), { id: "results" }),
    pages.links(),
  ];
}
