// The list of claims. Its address holds the filter, the order, the page and all that is open.
const LIST = 50;
const FIRST = { wordings: 6, disagree: 4, agree: 4, neutral: 2 };
const HEADINGS = { wordings: "Wordings", disagree: "Strongest counters", agree: "Support", neutral: "Neither" };
const [list, filter, order, status] = ["claims", "filter", "order", "found"].map((id) => document.getElementById(id));

let place;
const listed = (name) => place[name]?.split(" ") ?? [];

function note(name, item, isOn) {
  if (listed(name).includes(item) === isOn) return;
  place[name] = [...listed(name).filter((other) => other !== item), ...(isOn ? [item] : [])].join(" ") || undefined;
  history.replaceState(history.state, "", address(place));
}

const shortened = (text, most) => (Array.from(text).length > most ? `${Array.from(text).slice(0, most).join("")}…` : text);

function inThread(row, start, end) {
  const title = make("bdi", shortened(row.title, 90));
  if (!data.threads) return make("span", title, ` · ${row.message_id}`);
  const target = { thread: row.thread_id, message: row.message_id, span: `${start}-${end}`, claims: data.back ?? undefined };
  return set(make("a", title), { href: data.threads + address(target) });
}

function wording(row) {
  const facts = [row.times > 1 && `${number(row.times)} times in these words`, row.day, inThread(row, row.start, row.end)];
  return make("div.answer", make("div.prose", make("span", row.before), make("mark", row.text), make("span", row.after)), make("small", joined(facts)));
}

function answer(row, claim, alike) {
  const target = claim.wordings[row.wording];
  const where = inThread({ ...target, message_id: row.comment_id }, row.reply_start, row.reply_end);
  const facts = [alike > 1 && make("b", `${number(alike)} people say this`), `Link confidence ${row.confidence.toFixed(2)}`, row.score && `score ${number(row.score)}`, where];
  const whole = row.scope === "message";
  return make(`div.answer.${whole ? "whole" : ""}`,
    make("div.prose", data.threads ? shortened(row.reply, 700) : row.reply),
    make("small", whole ? "Answers a message whose point is “" : "Answers “", make("bdi", shortened(target.text, 160)), "”"),
    make("small", joined(facts)));
}

// Distinct wordings from the centre to the edge, so that the reader sees how loose a claim is.
function spread(wordings) {
  const distinct = [...Map.groupBy(wordings, (row) => fold(row.text)).values()].map((same) => ({ ...same[0], times: same.length }));
  return distinct.filter((_, at) => (at * FIRST.wordings) % distinct.length < FIRST.wordings);
}

function column(claim, kind) {
  const key = `${claim.id}.${kind}`;
  const rows = kind === "wordings" ? claim.wordings : claim.answers.filter((row) => row.stance === kind);
  const isAll = listed("all").includes(key);
  const alike = Map.groupBy(rows, (row) => (isAll ? row : row.like || row));
  const first = kind === "wordings" ? spread(rows) : [...alike.values()].slice(0, FIRST[kind]).map(([row]) => row);
  const shown = isAll ? rows : first;
  const more = shown.length < rows.length && make("button", `Show all ${number(rows.length)}`);
  const node = make(`div.${kind}`,
    make("h3", `${HEADINGS[kind]} `, make("small", number(rows.length))),
    shown.map((row) => (kind === "wordings" ? wording(row) : answer(row, claim, alike.get(row.like)?.length))),
    !rows.length && make("p.note", kind === "wordings" ? "No sentence was found to make it." : `No reply was found to ${kind}.`),
    more);
  if (more) more.onclick = () => {
    note("all", key, true);
    const all = column(claim, kind);
    node.replaceWith(all);
    set(all.children[1], { tabindex: "-1" }).focus();
  };
  return (rows.length || kind !== "neutral") && node;
}

function entry(claim) {
  const most = Math.max(2, ...claim.times);
  const times = claim.times.map((made, at) => set(make("i"), { style: `height: ${(100 * made) / most}%`, title: made && `${data.periods[at]}: ${made}` }));
  const replies = claim.replies && [bar(claim), make("small", `${number(claim.disagree)} against, ${number(claim.agree)} for, of ${number(claim.replies)}`)];
  const people = ({ authors }) => `${number(authors)} ${authors === 1 ? "person" : "people"}`;
  const denial = claim.denial && make("small.denial", `Denied by ${people(claim.denial)}: `, go("", { order: place.order, open: claim.denial.id }, make("bdi", claim.denial.text)));
  const node = set(make("details.claim", make(`summary.line.${times.length ? "dated" : ""}`,
    make("span", make("span.prose", claim.text), claim.given && make("small", "Your claim"), denial),
    make("span", make("b", people(claim)), make("small", `${count(claim.sentences, "time")} in ${count(claim.threads, "thread")}`)),
    times.length && make("span.times", times),
    make("span", replies || make("small", "None")))), { id: claim.id });
  const fill = () => node.open && node.children.length === 1 && node.append(
    make("div.opened", column(claim, "wordings"), column(claim, "disagree"), make("div", column(claim, "agree"), column(claim, "neutral"))));
  node.open = listed("open").includes(claim.id);
  node.ontoggle = () => node.isConnected && (fill(), note("open", claim.id, node.open));
  fill();
  return node;
}

async function view() {
  const terms = parse(filter.value.replace(/[\p{L}\p{N}]$/u, "$&*")); // the last word may be half typed
  const thread = place.thread !== undefined && `@${place.thread}`;
  const own = place;
  const [all, found, [opened]] = await Promise.all([
    rowsOf(order.value),
    (terms.length || thread) && matching(terms, thread),
    !own.page && own.open ? matching([], `#${listed("open")[0]}`) : [],
  ]);
  const wanted = new Set(found || all);
  const ranked = all.filter((at) => wanted.has(at));
  const pages = paged(ranked.length, LIST, { order: own.order, q: own.q, thread: own.thread }, own.page ?? Math.floor(ranked.indexOf(opened) / LIST) + 1);
  const claims = (await Promise.all(ranked.slice(...pages.range).map((at) => rowsOf("claims", at, at + 1)))).flat();
  if (own !== place) return [];
  place.page = ranked.length > LIST ? pages.page : undefined;
  const title = claims[0]?.wordings.find((row) => row.thread_id === own.thread)?.title;
  const where = thread && [" are made in ", title ? make("bdi", `“${title}”`) : "that thread", ". ", go("", { order: own.order }, "Show all claims")];
  status.replaceChildren(make("span", found && `${number(ranked.length)} of ${number(all.length)}`, where));
  return [claims.map(entry), pages.links()];
}

async function show({ typing = false } = {}) {
  place = /^#\w+$/.test(location.hash) ? { open: location.hash.slice(1) } : here();
  if (!typing) filter.value = place.q ?? "";
  order.value = place.order;
  order.selectedIndex = Math.max(0, order.selectedIndex);
  if (!(await draw(list, view, { typing })) || typing) return;
  if (history.state) scrollTo(0, history.state.top);
  else if (location.hash) (list.querySelector("[open]") ?? filter).scrollIntoView();
}

for (const control of [filter, order]) {
  control.addEventListener(control === order ? "change" : "input", () => {
    const chosen = { order: order.selectedIndex ? order.value : undefined, q: filter.value || undefined };
    history.replaceState({ top: scrollY }, "", address({ ...place, ...chosen, page: 1 }));
    show({ typing: control === filter });
  });
}

let resting;
const remember = () => list.ariaBusy || history.replaceState({ top: scrollY }, "");
addEventListener("scroll", () => (clearTimeout(resting), (resting = setTimeout(remember, 150))));
addEventListener("click", (event) => event.target.closest("a") && (clearTimeout(resting), remember()));
addEventListener("popstate", () => show());
history.scrollRestoration = "manual";
document.getElementById("controls").hidden = false;
show();
