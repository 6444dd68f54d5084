// The page's pieces, which are inside it or in a folder beside it.
const data = JSON.parse(document.getElementById("data").textContent);
const KEPT = 200;
const loaded = new Map();

// Each file of the folder is a call of this function.
function piece(value) {
  document.currentScript.value = value;
}

async function read(name) {
  if (!data.folder) return JSON.parse(document.getElementById(`piece-${name}`).textContent);
  const script = set(make("script"), { src: `${data.folder}/${name}.js`, charset: "utf-8" });
  await new Promise((done) => document.head.append(Object.assign(script, { onload: done, onerror: done })));
  script.remove();
  if (script.value) return script.value;
  loaded.delete(name);
  throw new Error(`${data.folder}/${name}.js is missing or damaged. Keep that folder beside this page, and reload. To write it anew, run the command that made the page again.`);
}

function load(name) {
  const value = loaded.get(name) ?? read(name);
  loaded.delete(name);
  loaded.set(name, value);
  if (loaded.size > KEPT) loaded.delete(loaded.keys().next().value);
  return value;
}

// How many of a sorted list's first items pass the test.
function leading(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The pieces that hold a series' rows from `start` to before `end`, each after its first row's number.
function holding(series, start, end) {
  const all = data.pieces[series] ?? [];
  const some = all.slice(Math.max(0, leading(all, ([first]) => first <= start) - 1), leading(all, ([first]) => first < end));
  return Promise.all(some.map(async ([first, name]) => [first, await load(name)]));
}

async function rowsOf(series, start = 0, end = Infinity) {
  return (await holding(series, start, end)).flatMap(([first, rows]) => rows.slice(Math.max(0, start - first), end - first));
}

// Fill a node with a view that may take time to load. It resolves to false if a later view overtook it.
let drawing;
async function draw(node, view, { typing = false } = {}) {
  const turn = (drawing = {});
  node.ariaBusy = true;
  if (typing && data.folder) await new Promise((done) => setTimeout(done, 250));
  if (turn !== drawing) return false;
  const nodes = await view().catch((error) => set(make("p.warning", error.message), { role: "alert" }));
  if (turn !== drawing) return false;
  node.replaceChildren(make("div", nodes));
  node.ariaBusy = null;
  return true;
}
