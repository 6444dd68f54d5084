"use strict";
const list = document.getElementById("claims");
const claims = [...list.children];
const [filter, order] = ["filter", "order"].map((id) => document.getElementById(id));
const plain = (text) => text.normalize("NFD").replace(/[\u0300-\u036f"“”]/g, "").replace(/[‘’ʼ]/g, "'").toLowerCase();
const said = new Map(
  claims.map((claim) => [claim, plain([...claim.querySelectorAll("summary .prose, mark")].map((node) => node.textContent).join(" "))]),
);

function narrow() {
  const words = plain(filter.value).split(/\s+/).filter(Boolean);
  for (const claim of claims) claim.hidden = !words.every((word) => said.get(claim).includes(word));
  const shown = claims.filter((claim) => !claim.hidden).length;
  document.getElementById("found").textContent = words.length ? `${shown} of ${claims.length}` : "";
}

function arrange() {
  list.append(...[...claims].sort((a, b) => b.dataset[order.value] - a.dataset[order.value]));
}

// The address names the claim last opened, so that it can be sent on, and Back returns to it.
function follow() {
  const claim = claims.find((node) => `#${node.id}` === location.hash);
  if (!claim) return;
  claim.open = true;
  claim.scrollIntoView();
}

for (const claim of claims) claim.addEventListener("toggle", () => claim.open && history.replaceState(null, "", `#${claim.id}`));
filter.addEventListener("input", narrow);
order.addEventListener("change", arrange);
// After Back, a browser fills in the controls again and sends no event of theirs.
addEventListener("pageshow", () => (filter.value || order.selectedIndex) && (narrow(), arrange(), follow()));
addEventListener("hashchange", follow);
document.getElementById("controls").hidden = false;
follow();
