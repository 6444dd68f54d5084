// Building a view. Strings are appended as text nodes: nothing from the forum is ever parsed as markup.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) if (value) node.setAttribute(name, value);
  return node;
}

const number = (value) => value.toLocaleString("en");
const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
const joined = (parts, between = " · ") => parts.filter(Boolean).flatMap((part, at) => (at ? [between, part] : [part]));

function bar({ replies, agree, disagree }) {
  const sides = Object.entries({ agree, neutral: replies - agree - disagree, disagree });
  return set(make("span.bar", sides.map(([side, size]) => size && set(make(`i.${side}`), { style: `flex: ${size}` }))), { "aria-hidden": "true" });
}

const always = {}; // what every address of this page carries along
const here = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (place) => `#${new URLSearchParams(Object.entries({ ...place, ...always }).filter(([, value]) => value !== undefined))}`;
const go = (classes, place, ...children) => set(make(`a${classes}`, children), { href: address(place) });

// One page of a list of `total` items: its range, and the links to its neighbours.
function paged(total, size, place, asked = place.page) {
  const last = Math.ceil(total / size);
  const page = Math.max(1, Math.min(last, parseInt(asked) || 1));
  const to = (other, text) => other >= 1 && other <= last && go("", { ...place, page: other }, text);
  const links = () => last > 1 && make("p.choices.pages", to(page - 1, "← Previous"), make("span", `Page ${number(page)} of ${number(last)}`), to(page + 1, "Next →"));
  return { page, range: [(page - 1) * size, Math.min(total, page * size)], links };
}
