// Messages and threads, from the pieces that hold them.
function records(columns) {
  const all = Object.entries(columns);
  return all[0][1].map((_, at) => Object.fromEntries(all.map(([name, values]) => [name, values[at] ?? undefined])));
}

function unpacked([first, tables]) {
  const threads = records(tables.threads);
  const messages = records(tables.messages).map((message, at) => {
    const thread = threads[leading(threads, (thread) => thread.first <= first + at) - 1];
    return Object.assign(message, { number: first + at, thread, links: [], answered: [] });
  });
  for (const link of records(tables.links)) {
    const from = messages[link.message - first];
    from.links.push(Object.assign(link, { from, codes: [] }));
  }
  for (const code of records(tables.codes)) messages[code.message - first].links.find((link) => link.reply_start === code.reply_start).codes.push(code);
  for (const found of records(tables.arguments)) messages[found.message - first].argument = found;
  return messages;
}

// Messages by their numbers. They know their thread's counts, but not its other messages.
async function messagesAt(numbers) {
  const pieces = await Promise.all(numbers.map(async (at) => (await holding("messages", at, at + 1))[0]));
  const messages = new Map([...new Map(pieces)].flatMap(unpacked).map((message) => [message.number, message]));
  return numbers.map((at) => messages.get(at));
}

// Each message's replies come right after it. A loop of replies has no root, so all are tried.
function inReadingOrder(messages) {
  const waiting = [...messages.filter((message) => !message.parent), ...messages].reverse().map((message) => [message, 0]);
  const ordered = [];
  while (waiting.length) {
    const [message, depth] = waiting.pop();
    if (message.depth !== undefined) continue;
    ordered.push(Object.assign(message, { depth }));
    for (const reply of message.replies.toReversed()) waiting.push([reply, depth + 1]);
  }
  return ordered;
}

const targetOf = (link) => (link.kind === "message" ? "whole" : String(link.start));

// A comment counts once, on the side that most of its paragraphs take.
function answering(message, target) {
  const answers = [...Map.groupBy(message.answers.get(String(target)) ?? [], (link) => link.from)].map(([from, links]) => {
    const sum = links.reduce((total, { stance }) => total + (stance === "agree") - (stance === "disagree"), 0);
    const confidence = Math.max(...links.map((link) => link.confidence ?? 0));
    return { from, links, confidence, side: sum > 0 ? "agree" : sum < 0 ? "disagree" : "neutral" };
  });
  return answers.sort((a, b) => b.confidence - a.confidence || (b.from.score ?? 0) - (a.from.score ?? 0));
}

function counted(answers) {
  const on = (side) => answers.filter((answer) => answer.side === side).length;
  const doubtful = answers.filter((answer) => answer.confidence < data.doubtful).length;
  return { replies: answers.length, agree: on("agree"), disagree: on("disagree"), doubtful };
}

function linked(thread, messages) {
  thread.byId = new Map(messages.map((message) => [message.id, Object.assign(message, { thread, replies: [] })]));
  thread.post = messages.find((message) => message.kind === "post");
  const links = messages.flatMap((message) => message.links);
  for (const link of links) link.to = thread.byId.get(link.parent_id);
  const answers = Map.groupBy(links.filter((link) => link.kind !== "none"), (link) => link.to);
  for (const message of messages) {
    message.parent = thread.byId.get(message.parent_id);
    message.parent?.replies.push(message);
    message.answers = Map.groupBy(answers.get(message) ?? [], targetOf);
    const sentences = [...message.answers].filter(([target]) => target !== "whole");
    message.answered = sentences.map(([, [{ start, end }]]) => ({ message, start, end, ...counted(answering(message, start)) }));
    message.answered.sort((a, b) => a.start - b.start);
  }
  return Object.assign(thread, { messages: inReadingOrder(messages) });
}

let lastThread;
async function wholeThread(id) {
  if (lastThread?.id === id) return lastThread;
  const [opening] = await messagesAt(await matching([], `#${id}`));
  if (!opening) return;
  const { first, size } = opening.thread;
  const messages = (await holding("messages", first, first + size)).flatMap(unpacked);
  return (lastThread = linked(opening.thread, messages.filter((message) => message.thread.first === first)));
}
