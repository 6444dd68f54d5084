// Every view has an address, and the history keeps the scroll position and the focus of each.
const view = document.getElementById("view");
const search = document.getElementById("search");
const TITLE = document.title;

const { claims } = here();
if (/^(\.\.\/)*[^/\\]+$/.test(claims ?? "")) always.claims = claims;

let query; // goes along from a search into its threads, where its hits stay highlighted
const inThread = (message, from) => ({ thread: message.thread.id, message: message.id, from: from?.id, q: query });
const answersTo = (message, sentence) => ({ ...inThread(message), sentence });
const atParagraph = (link) => ({ ...inThread(link.from), span: `${link.reply_start}-${link.reply_end}` });

async function viewOf(place) {
  if (!("thread" in place)) return terms.length || "code" in place ? searchView(place) : "threads" in place ? threadsView(place) : null;
  const thread = await wholeThread(place.thread);
  if (!thread) return [make("h1", "That thread is not in this corpus"), make("p", `Its id is ${place.thread}.`)];
  const message = thread.byId.get(place.message);
  pointed = /^\d+-\d+$/.test(place.span) ? { message, span: place.span.split("-").map(Number) } : undefined;
  return message?.answers.has(place.sentence) ? answersView(message, place) : threadView(thread, place);
}

const stops = () => [...document.querySelectorAll("a, input, summary, [tabindex]")];

function remember(focused = document.activeElement) {
  if (!view.ariaBusy) history.replaceState({ top: scrollY, focus: stops().indexOf(focused) }, "");
}

async function show({ typing = false, loading = false } = {}) {
  const place = here();
  terms = parse(place.q ?? "");
  query = terms.length ? place.q : undefined;
  if (!typing) search.value = place.q ?? "";
  const browsing = terms.length > 0 || ["thread", "threads", "code"].some((name) => name in place);
  document.body.classList.toggle("browsing", browsing);
  document.getElementById("to-findings").ariaCurrent = browsing ? null : "page";
  document.getElementById("to-threads").ariaCurrent = browsing ? "page" : null;
  if (!(await draw(view, () => viewOf(place), { typing }))) return;
  const heading = set(view.querySelector("h1, [role=alert]") ?? document.querySelector("h1"), { tabindex: "-1" });
  document.title = browsing ? `${heading.textContent} · argray` : TITLE;
  document.getElementById("status").textContent = typing ? heading.textContent : "";
  const source = view.querySelector(".source");
  if (source) source.scrollTop = (source.querySelector("[aria-current]")?.offsetTop ?? 0) - source.clientHeight / 3;

  const message = view.querySelector(".message[aria-current]");
  const saved = history.state;
  const focus = stops()[saved?.focus] ?? message ?? (browsing || !loading ? heading : null);
  if (!typing) focus?.focus({ preventScroll: true });
  if (saved || !message) scrollTo(0, saved?.top ?? 0);
  else message.scrollIntoView();
  const mark = !saved && place.span && message?.querySelector("mark");
  if (mark && mark.getBoundingClientRect().bottom > innerHeight) mark.scrollIntoView({ block: "center" });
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
  const { code, answer } = place;
  visit(address({ code, answer, q: search.value, threads: code || parse(search.value).length ? undefined : "" }), { replace: refining, typing: true });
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
