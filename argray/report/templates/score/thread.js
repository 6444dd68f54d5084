// A thread as an argument, and the replies to one sentence.
const PAGE = 150;
const IN_MARGIN = 2;
const [LARGE, IN_SUMMARY] = [15, 3];
const LINES = { quote: "quote", sentence: "model", message: "model", none: "none" };
const SIDES = { disagree: "− Disagrees", agree: "+ Agrees", neutral: "○ Neutral" };

const doubtful = (link) => !(link.confidence >= data.doubtful);
const percent = (share) => `${Math.floor(100 * share + 1e-6)}%`;
const whole = (message) => (message.kind === "post" ? "the post as a whole" : "the comment as a whole");
const capital = (text) => text[0].toUpperCase() + text.slice(1);

function label(link, ...more) {
  const sure = link.confidence === undefined ? "" : ` ${percent(link.confidence)}`;
  const how = link.kind === "quote" ? "quoted" : doubtful(link) ? make("i", `doubtful link${sure}`) : `link${sure}`;
  const codes = link.codes.map(({ code, answer, probability }) => set(go(".code", { code, answer }, `${code}: ${answer}`), { title: probability && percent(probability) }));
  if (link.kind === "none") return make("div.label", joined([sure && `${sure} sure`, ...codes]));
  const stance = [make("b", SIDES[link.stance], link.sure < data.doubtful && "?"), ` ${percent(link.sure)}`];
  return make("div.label", joined([stance, how, ...more, ...codes]));
}

const paragraph = (link, ...children) =>
  make(`div.link.${LINES[link.kind]}.${link.stance}.${doubtful(link) ? "doubtful" : ""}`, children);
const inFull = (link) => paragraph(link, label(link), prose(link.from, link.reply_start, link.reply_end));

function standing(message) {
  const opener = message.author && message.author === message.thread.post?.author && message.kind !== "post";
  return [
    opener && make("span.badge", "opened the thread"),
    message.score !== undefined && count(message.score, "vote").replace("-", "−"),
    message.deltas && make("span.badge", `Δ ${count(message.deltas, "delta")}`),
  ];
}

const when = (message) => (message.created ? `${message.created.replace("T", " ")} UTC` : message.id);

function byline(message, ...more) {
  return make("div.byline", joined([set(make("b", name(message)), { title: message.author }), ...standing(message), ...more]));
}

// A message away from its thread, with some of its paragraphs or else with `body`.
function excerpt(message, links, body = links.map(inFull)) {
  const node = make("article.message", byline(message, when(message), go(".way", links.length ? atParagraph(links[0]) : inThread(message), "show in the thread")), body);
  return set(node, { tabindex: "-1", "data-id": message.id });
}

function wayUp(message) {
  if (message.kind === "post") return "posted";
  if (!message.parent) return `its parent is not in the data${message.links.length ? "" : ", so it has no link"}`;
  const how = { quote: ", by its quote", opening_post: ", as it quotes nobody" }[message.parent_source];
  return [go(".way.up", inThread(message.parent, message), `↑ replies to ${name(message.parent)}`), how];
}

function target(link, before) {
  if (link.kind === "none") return make("div.target", "No link: answers nothing that the parent says");
  if (!link.to) return make("div.target", "Answers a message that is not in the data");
  const node = make(`div.target.${doubtful(link) ? "doubtful" : ""}`);
  const place = answersTo(link.to, targetOf(link));
  const same = before?.to === link.to && before.kind !== "none" && targetOf(before) === targetOf(link);
  if (link.kind === "message") node.append(go(".whole", place, capital(whole(link.to))));
  else if (same && link.kind !== "quote") node.append(make("span.whole", "The same sentence"));
  else node.append(go(".prose", place, make("span.clamped", cut(link.to, link.parent_start, link.parent_end))));
  if (link.to !== link.from.parent) node.append(make("div.byline", go(".way", inThread(link.to, link.from), `↑ quoted from ${name(link.to)}`), ", not from the parent"));
  return node;
}

function argument({ argument: found }) {
  if (!found) return "";
  const scores = make("summary", `Validity ${found.validity.toFixed(2)} · novelty ${found.novelty.toFixed(2)}`);
  return make("details.argument", scores, make("p", `Conclusion: ${found.conclusion}`), make("p", `Premise: ${found.premise}`));
}

function card(message, place, ...body) {
  const current = message.id === place.message;
  const from = current && message.thread.byId.get(place.from);
  const back = from && go(".way.back", inThread(from), `↓ back to ${name(from)}'s reply`);
  const own = set(go("", inThread(message), when(message)), { title: `The address of ${message.id}` });
  const node = make("article.message", byline(message, wayUp(message), own, back), body, argument(message));
  return set(node, { tabindex: "-1", "data-id": message.id, "aria-current": current, "aria-label": `${capital(message.kind)} by ${name(message)}` });
}

function reply(message, place) {
  const body = [];
  let done = 0;
  message.links.forEach((link, at) => {
    body.push(trimmed(message, done, link.reply_start), make("div.pair", target(link, message.links[at - 1]), inFull(link)));
    done = link.reply_end;
  });
  body.push(trimmed(message, done, Infinity));
  const below = message.replies.slice(0, 8).map((child) => go(".down", inThread(child), name(child)));
  if (below.length > 1) body.push(make("div.byline", `↓ ${count(message.replies.length, "reply", "replies")}: `, joined(below, ", "), message.replies.length > 8 && " …"));
  const node = make("div.branch", card(message, place, body));
  node.style.setProperty("--depth", message.depth);
  return node;
}

// The surest reply of each side comes first, so that the margin shows a dispute where there is one.
function margin(post, sentence) {
  const answers = answering(post, sentence?.start ?? "whole");
  const firsts = ["disagree", "agree"].map((side) => answers.find((answer) => answer.side === side));
  const shown = [...new Set([...firsts, ...answers])].filter(Boolean).slice(0, IN_MARGIN);
  const notes = shown.map(({ from, links, side }) => {
    const link = links.find((own) => own.stance === side) ?? links[0];
    const text = make("div.prose.clamped", words(from, link.reply_start, link.reply_end));
    return paragraph(link, label(link, go("", atParagraph(link), name(from)), ...standing(from)), text);
  });
  const all = counted(answers);
  return make("div", notes, all.replies > shown.length && go(".all", answersTo(post, sentence?.start ?? "whole"), `All ${inWords(all)}`));
}

function map(post, place) {
  const rows = [];
  const idle = (text) => text && rows.push(make(`div.row.idle.${text.textContent.length > 300 ? "long" : ""}`, text));
  if (answering(post, "whole").length) rows.push(make("div.row", make("div.prose.whole", capital(whole(post))), margin(post)));
  const title = Array.from(post.thread.title).length;
  let done = post.text.startsWith(`${post.thread.title}\n`) && !(post.answered[0]?.start < title) && !(pointed?.message === post && pointed.span[0] < title) ? title : 0;
  for (const sentence of post.answered) {
    idle(trimmed(post, done, sentence.start));
    rows.push(make("div.row", prose(post, sentence.start, sentence.end), margin(post, sentence)));
    done = sentence.end;
  }
  idle(trimmed(post, done, Infinity));
  return card(post, place, make("div.map", rows));
}

function legend() {
  const shades = { agree: "+ supported", disagree: "− attacked", mixed: "both", neutral: "○ neither" };
  const lines = { quote: "quoted", model: "the model's link", doubtful: `doubtful, under ${percent(data.doubtful)}` };
  const node = make("div.legend",
    make("div", "Sentences:", Object.entries(shades).map(([side, text]) => make(`span.shaded.${side}`, text))),
    make("div", "Replies:", Object.entries(lines).map(([kind, text]) => make(`span.link.neutral.${kind}`, text))),
    make("div", "% is how sure the model is"));
  return set(node, { role: "note", "aria-label": "Legend" });
}

// The sentences of a large thread, in any of its messages, that most comments attack and support.
// One with a single such reply stands out from nothing.
function summary(thread) {
  const answered = thread.messages.flatMap((message) => message.answered);
  const lists = Object.entries({ disagree: "Most attacked", agree: "Most supported" }).map(([side, heading]) => {
    const top = answered.filter((sentence) => sentence[side] > 1).sort((a, b) => b[side] - a[side] || b.replies - a.replies).slice(0, IN_SUMMARY);
    const entries = top.map(({ message, start, end, ...counts }) => make("li",
      go(".prose.clamped", answersTo(message, start), cut(message, start, end)),
      make("small", joined([inWords(counts), message === thread.post ? "in the post" : ["by ", make("bdi", name(message))]]))));
    return top.length && make(`section.${side}`, make("h2", heading), make("ol", entries));
  });
  return thread.size >= LARGE && lists.some(Boolean) && set(make("div.columns", lists), { id: "summary" });
}

// The index is inside this folder, or else where the claims page that led here says.
function claimsOf(thread) {
  const folder = always.claims ?? data.index;
  const href = folder && `${folder.split("/").map(encodeURIComponent).join("/")}/report.html#${new URLSearchParams({ thread: thread.id })}`;
  return href && set(make("a", "Its claims that recur"), { href });
}

function threadView(thread, place) {
  const at = thread.messages.findIndex((shown) => shown.id === place.message);
  const pages = paged(thread.size, PAGE, { thread: thread.id, q: place.q }, at < 0 ? place.page : Math.floor(at / PAGE) + 1);
  const messages = thread.messages.slice(...pages.range);
  const replies = messages.filter((shown) => shown !== thread.post);
  const opens = replies.length < messages.length;
  const facts = [
    community(thread),
    count(thread.size, "message"),
    !thread.post && "its opening post is not in the data",
    thread.links && `of ${count(thread.links, "reply paragraph")}, ${number(thread.agree)} agree and ${number(thread.disagree)} disagree`,
    opens && replies.length && go(".skip", inThread(replies[0]), "↓ Skip to the replies"),
    claimsOf(thread),
    terms.length && go("", { q: place.q }, "Back to the search"),
  ];
  const keys = [make("kbd", "j"), " and ", make("kbd", "k"), " go to the next and the previous message, ", make("kbd", "p"), " to the parent and ", make("kbd", "/"), " to the search."];
  return [
    make("h1", thread.title),
    make("p.note", joined(facts)),
    place.message && at < 0 && make("p.warning", `This thread has no message ${place.message}.`),
    pages.page === 1 && summary(thread),
    legend(),
    opens && map(thread.post, place),
    replies.length && [make("h2", "Each reply, beside what it answers"), make("p.note.keys", keys)],
    pages.links(),
    replies.map((shown) => reply(shown, place)),
    pages.links(),
  ];
}

function answersView(message, place) {
  const sentence = message.answered.find((span) => String(span.start) === place.sentence);
  const answers = answering(message, place.sentence);
  const order = Object.keys(SIDES);
  answers.sort((a, b) => order.indexOf(a.side) - order.indexOf(b.side));
  const pages = paged(answers.length, PAGE, place);
  const groups = [...Map.groupBy(answers.slice(...pages.range), (answer) => answer.side)].map(([side, some]) => [
    make(`h2.${side}`, { agree: "Support", disagree: "Attack", neutral: "Neither" }[side]),
    some.map(({ from, links }) => excerpt(from, links)),
  ]);
  const source = make("article.source", byline(message, when(message)), prose(message, 0, Infinity, sentence));
  return [
    make("p.note", "In ", go("", { thread: message.thread.id, q: place.q }, message.thread.title)),
    make("h1", sentence ? `“${cut(message, sentence.start, sentence.end)}”` : `Replies to ${whole(message)}`),
    make("p.note", joined([inWords(counted(answers)), go(".way", inThread(message), "Show the thread")])),
    legend(),
    set(make("div", set(source, { tabindex: "0", "aria-label": "The message that is answered" }), make("div", groups, pages.links())), { id: "answers" }),
  ];
}
