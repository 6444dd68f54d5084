// A thread as an argument, and the replies to one sentence.
const PAGE = 150;
const IN_MARGIN = 2;
const LINES = { quote: "quote", sentence: "model", message: "model", none: "none" };
const SIDES = { disagree: "− Disagrees", agree: "+ Agrees", neutral: "○ Neutral" };

const doubtful = (link) => !(link.confidence >= data.doubtful);
const percent = (share) => `${Math.floor(100 * share + 1e-6)}%`;
const whole = (message) => (message.kind === "post" ? "the post as a whole" : "the comment as a whole");
const targetOf = (link) => (link.kind === "message" ? "whole" : link.sentence);
const capital = (text) => text[0].toUpperCase() + text.slice(1);

// A comment counts once, on the side that most of its paragraphs take.
function answering(message, target) {
  const links = message.answers.filter((link) => String(targetOf(link)) === String(target));
  const answers = [...Map.groupBy(links, (link) => link.from)].map(([from, own]) => {
    const sum = own.reduce((total, { stance }) => total + (stance === "agree") - (stance === "disagree"), 0);
    own.sort((a, b) => a.reply_start - b.reply_start);
    const confidence = Math.max(...own.map((link) => link.confidence ?? 0));
    return { from, links: own, confidence, side: sum > 0 ? "agree" : sum < 0 ? "disagree" : "neutral" };
  });
  return answers.sort((a, b) => b.confidence - a.confidence || (b.from.score ?? 0) - (a.from.score ?? 0));
}

function counted(answers) {
  const on = (side) => answers.filter((answer) => answer.side === side).length;
  return { replies: answers.length, agree: on("agree"), disagree: on("disagree") };
}

function label(link, ...more) {
  const sure = link.confidence === undefined ? "" : ` ${percent(link.confidence)}`;
  const how = link.kind === "quote" ? "quoted" : doubtful(link) ? make("i", `doubtful link${sure}`) : `link${sure}`;
  if (link.kind === "none") return make("div.label", sure && `${sure} sure`);
  const stance = [make("b", SIDES[link.stance], link.sure < data.doubtful && "?"), ` ${percent(link.sure)}`];
  return make("div.label", joined([stance, how, ...more]));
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

const when = (message) => (message.created ? `${message.created} UTC` : message.id);

function byline(message, ...more) {
  return make("div.byline", joined([set(make("b", name(message)), { title: message.author }), ...standing(message), ...more]));
}

// A message away from its thread.
function excerpt(message, ...body) {
  const node = make("article.message", byline(message, when(message), go(".way", inThread(message), "show in the thread")), body);
  return set(node, { tabindex: "-1", "data-id": message.id });
}

function wayUp(message) {
  if (message.kind === "post") return "posted";
  if (!message.parent) return message.root ? `its parent is not in the data${message.links.length ? "" : ", so it has no link"}` : "its parent is not in this page's sample";
  const how = { quote: ", by its quote", opening_post: ", as it quotes nobody" }[message.parent_source];
  return [go(".way.up", inThread(message.parent, message), `↑ replies to ${name(message.parent)}`), how];
}

function target(link, before) {
  if (link.kind === "none") return make("div.target", "No link: answers nothing that the parent says");
  if (!link.to) return make("div.target", "Answers a message that is not in this page's sample");
  const node = make(`div.target.${doubtful(link) ? "doubtful" : ""}`);
  const place = answersTo(link.to, targetOf(link));
  const same = before?.to === link.to && before.kind !== "none" && targetOf(before) === targetOf(link);
  if (link.kind === "message") node.append(go(".whole", place, capital(whole(link.to))));
  else if (same && link.kind !== "quote") node.append(make("span.whole", "The same sentence"));
  else node.append(go(".prose", place, make("span.clamped", cut(link.to, link.parent_start, link.parent_end) || "A passage too far down to be shown")));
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
    return paragraph(link, label(link, go("", inThread(from), name(from)), ...standing(from)), text);
  });
  const all = sentence ?? counted(answers);
  return make("div", notes, all.replies > shown.length && go(".all", answersTo(post, sentence?.start ?? "whole"), `All ${inWords(all)}`));
}

function map(post, place) {
  const rows = [];
  const idle = (text) => text && rows.push(make(`div.row.idle.${text.textContent.length > 300 ? "long" : ""}`, text));
  if (answering(post, "whole").length) rows.push(make("div.row", make("div.prose.whole", capital(whole(post))), margin(post)));
  const title = Array.from(post.thread.title).length;
  let done = post.text.startsWith(`${post.thread.title}\n`) && !(post.answered[0]?.start < title) ? title : 0;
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

function partial(thread) {
  const left = thread.size - thread.messages.length;
  return left > 0 && make("p.warning", `This page holds ${number(thread.messages.length)} of the thread's ${number(thread.size)} messages. The counts beside the sentences are of them all.`);
}

function threadView(thread, place) {
  const at = thread.messages.findIndex((shown) => shown.id === place.message);
  const pages = paged(thread.messages, PAGE, { thread: thread.id, q: place.q }, at < 0 ? place.page : Math.floor(at / PAGE) + 1);
  const replies = pages.items.filter((shown) => shown !== thread.post);
  const opens = replies.length < pages.items.length;
  const facts = [
    community(thread),
    count(thread.size, "message"),
    !thread.post && thread.messages.length === thread.size && "its opening post is not in the data",
    thread.links && `of ${count(thread.links, "reply paragraph")}, ${number(thread.agree)} agree and ${number(thread.disagree)} disagree`,
    opens && replies.length && go(".skip", inThread(replies[0]), "↓ Skip to the replies"),
    terms.length && go("", { q: place.q }, "Back to the search"),
  ];
  const keys = [make("kbd", "j"), " and ", make("kbd", "k"), " go to the next and the previous message, ", make("kbd", "p"), " to the parent and ", make("kbd", "/"), " to the search."];
  return [
    make("h1", thread.title),
    make("p.note", joined(facts)),
    partial(thread),
    place.message && at < 0 && make("p.warning", `This page does not hold the message ${place.message}.`),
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
  const all = sentence ?? counted(answers);
  const order = Object.keys(SIDES);
  const pages = paged(answers.sort((a, b) => order.indexOf(a.side) - order.indexOf(b.side)), PAGE, place, place.page);
  const groups = [...Map.groupBy(pages.items, (answer) => answer.side)].map(([side, some]) => [
    make(`h2.${side}`, { agree: "Support", disagree: "Attack", neutral: "Neither" }[side]),
    some.map(({ from, links }) => excerpt(from, links.map(inFull))),
  ]);
  const source = make("article.source", byline(message, when(message)), prose(message, 0, Infinity, sentence));
  return [
    make("p.note", "In ", go("", { thread: message.thread.id, q: place.q }, message.thread.title)),
    make("h1", sentence ? `“${cut(message, sentence.start, sentence.end)}”` : `Replies to ${whole(message)}`),
    make("p.note", joined([inWords(all), go(".way", inThread(message), "Show the thread")])),
    answers.length < all.replies && make("p.warning", `This page holds ${number(answers.length)} of these replies.`),
    !sentence && partial(message.thread),
    legend(),
    set(make("div", set(source, { tabindex: "0", "aria-label": "The message that is answered" }), make("div", groups, pages.links())), { id: "answers" }),
  ];
}
