// Every view has an address, and the history keeps the scroll position and the focus of each.
const view = document.getElementById("view");
const search = document.getElementById("search");
const TITLE = document.title;

const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined))}`;
const go = (classes, place, ...children) => set(make(`a${classes}`, children), { href: address(place) });

let query; // goes along from a search into its threads, where its hits stay highlighted
const inThread = (message, from) => ({ thread: message.thread.id, message: message.id, from: from?.id, q: query });
const answersTo = (message, sentence) => ({ ...inThread(message), sentence });

function viewOf(place) {
  if (!("thread" in place)) return terms.length ? searchView(place) : "threads" in place ? threadsView(place) : null;
  const thread = threads.get(place.thread);
  if (!thread) return [make("h1", "That thread is not in this page"), make("p", `Its id is ${place.thread}.`), held()];
  const message = thread.byId.get(place.message);
  const answered = place.sentence === "whole" || message?.answered.some((sentence) => String(sentence.start) === place.sentence);
  return message && answered ? answersView(message, place) : threadView(thread, place);
}

const stops = () => [...document.querySelectorAll("a, input, summary, [tabindex]")];

function remember(focused = document.activeElement) {
  history.replaceState({ top: scrollY, focus: stops().indexOf(focused) }, "");
}

function show({ typing = false, loading = false } = {}) {
  const place = here();
  terms = parse(place.q ?? "");
  query = terms.length ? place.q : undefined;
  if (!typing) search.value = place.q ?? "";
  const nodes = viewOf(place);
  view.replaceChildren(make("div", nodes));
  document.body.classList.toggle("browsing", Boolean(nodes));
  document.getElementById("to-findings").ariaCurrent = nodes ? null : "page";
  document.getElementById("to-threads").ariaCurrent = nodes ? "page" : null;
  const heading = set(view.querySelector("h1") ?? document.querySelector("h1"), { tabindex: "-1" });
  document.title = nodes ? `${heading.textContent} · argray` : TITLE;
  document.getElementById("status").textContent = typing ? heading.textContent : "";
  const source = view.querySelector(".source");
  if (source) source.scrollTop = (source.querySelector("[aria-current]")?.offsetTop ?? 0) - source.clientHeight / 3;

  const message = view.querySelector(".message[aria-current]");
  const saved = history.state;
  const focus = stops()[saved?.focus] ?? message ?? (nodes || !loading ? heading : null);
  if (!typing) focus?.focus({ preventScroll: true });
  if (saved || !message) scrollTo(0, saved?.top ?? 0);
  else message.scrollIntoView();
}

function visit(hash, { replace = hash === (location.hash || "#"), typing = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", hash);
  show({ typing });
}

addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  remember(link);
  visit(link.getAttribute("href"));
});
addEventListener("popstate", () => show());

let resting;
for (const kind of ["scroll", "focusin"]) {
  addEventListener(kind, () => {
    clearTimeout(resting);
    resting = setTimeout(remember, 150);
  });
}

// A search that is being typed is one step of the history.
search.addEventListener("input", () => {
  const place = here();
  const refining = "q" in place && !("thread" in place);
  if (!refining) remember();
  visit(address({ q: search.value, threads: parse(search.value).length ? undefined : "" }), { replace: refining, typing: true });
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === search) {
    if (event.key === "Enter") view.querySelector("h1")?.focus();
    return;
  }
  const messages = [...view.querySelectorAll(".message")];
  const current = event.target.closest(".message");
  const step = (by) => {
    const next = messages[current ? messages.indexOf(current) + by : 0];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView();
  };
  const action = { j: () => step(1), k: () => step(-1), p: () => current?.querySelector(".up")?.click(), "/": () => (search.focus(), search.select()) }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

history.scrollRestoration = "manual";
show({ loading: true });
