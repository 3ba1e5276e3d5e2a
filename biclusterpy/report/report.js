"use strict";

// Numbers within text compare by value, so that gene2 comes before gene10.
const byText = new Intl.Collator("en", { numeric: true }).compare;

function numberIn(text) {
  return Number(text.replace(/[,<]/g, "").replace("inf", "Infinity"));
}

function sortBy(heading, rows, body) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const compare = heading.classList.contains("n") ? (a, b) => numberIn(a) - numberIn(b) || 0 : byText;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = rows.map((row) => [row.cells[heading.cellIndex].textContent, row]);
  // Empty cells go last in both directions.
  keyed.sort(([a], [b]) => (a === "") - (b === "") || sign * compare(a, b));
  body.replaceChildren(...keyed.map(([, row]) => row));
}

function search(query, rows) {
  const words = query.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  return rows.filter((row) => !row.hidden).length;
}

for (const table of document.querySelectorAll("table")) {
  const listing = table.closest(".listing");
  const body = table.tBodies[0];
  const rows = Array.from(body.rows);
  for (const heading of table.tHead.rows[0].cells) {
    heading.addEventListener("click", () => sortBy(heading, rows, body));
  }
  listing.querySelector("input").addEventListener("input", ({ target }) => {
    const found = search(target.value, rows);
    listing.querySelector("output").value = target.value ? `${found} of ${rows.length}` : "";
  });
}
