const CONTEXT_LINES = 2;
const byId = (id) => document.getElementById(id);

function filterFindings() {
  const query = byId("search").value.trim().toLowerCase();
  for (const card of document.querySelectorAll("article")) {
    card.hidden =
      !byId(card.className).checked ||
      (byId("inexact").checked && card.dataset.exact === "true") ||
      !card.textContent.toLowerCase().includes(query);
  }
  for (const loop of document.querySelectorAll("section")) {
    loop.hidden = loop.querySelector("article").hidden;
  }
  for (const mark of document.querySelectorAll("mark")) {
    const cards = mark.dataset.findings.split(" ").map((number) => byId(`finding-${number}`));
    mark.className = cards.find((card) => !card.hidden)?.className ?? "";
  }
}

function filterLines(file) {
  const lines = [...file.querySelectorAll(".line")];
  const marked = lines.map((line) => line.querySelector('mark:not([class=""])') !== null);
  let hasShown = false;
  lines.forEach((line, index) => {
    const near = marked.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1);
    line.hidden = !byId("whole").checked && !near.includes(true);
    line.classList.toggle("gap", hasShown && lines[index - 1].hidden);
    hasShown ||= !line.hidden;
  });
  file.hidden = !marked.includes(true) && !file.querySelector("article:not([hidden])");
}

function update() {
  filterFindings();
  document.querySelectorAll("details").forEach(filterLines);
  byId("nothing").hidden = document.querySelector("details:not([hidden])") !== null;
}

document.querySelector("nav").addEventListener("input", update);
update();
