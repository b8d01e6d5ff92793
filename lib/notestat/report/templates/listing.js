// Searching and sorting the long tables. Cells are set as text, never as markup.
const PAGE = 15;
const FORMATS = {
  count: (value) => value.toLocaleString("en"),
  fixed: (value) => (Number.isFinite(value) ? value.toFixed(2) : value > 0 ? "∞" : "-∞"),
  rate: (value) => String(value),
  small: (value) => (value < 0.001 ? value.toExponential(1) : String(value)),
};

for (const listing of document.querySelectorAll(".listing")) {
  const { names, stems, kinds, cells: stored, rare } = JSON.parse(listing.querySelector("script").textContent);
  const cells = stored.map((row) => row.map((value) => (value === null ? null : Number(value))));
  const untested = new Set(rare);
  const [search, body, shown, more] = ["input", "tbody", ".shown", ".more"].map((part) => listing.querySelector(part));
  const headings = [...listing.querySelectorAll("th:has(button)")];
  const order = names.map((_, row) => row);
  let limit = PAGE;

  // A typed word finds its stem: "diabetes" finds diabet.
  const matches = (typed, row) =>
    names[row].toLowerCase().split(/[\s+(),]+/).some((word) => word.startsWith(typed)) ||
    stems[row].split(" + ").some((stem) => stem.startsWith(typed) || (stem.length > 3 && typed.startsWith(stem.replace(/i$/, "")))) ||
    (typed === "rare" && untested.has(row));

  function draw() {
    const typed = search.value.toLowerCase().split(/[\s+]+/).filter(Boolean);
    const found = order.filter((row) => typed.every((word) => matches(word, row)));
    body.replaceChildren();
    for (const row of found.slice(0, limit)) {
      const line = body.insertRow();
      const numbers = cells[row].map((value, at) => (value === null ? "" : FORMATS[kinds[at]](value)));
      for (const text of [names[row], ...numbers]) line.insertCell().textContent = text;
      if (untested.has(row)) line.cells[kinds.indexOf("small") + 1].textContent = "too rare";
    }
    shown.textContent = `${FORMATS.count(Math.min(limit, found.length))} of ${FORMATS.count(found.length)} shown`;
    more.hidden = found.length <= limit;
  }

  headings.forEach((heading, at) =>
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "descending" ? 1 : -1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const blank = (row) => cells[row][at] === null;
      order.sort((a, b) => blank(a) - blank(b) || sign * (cells[a][at] - cells[b][at]) || 0);
      draw();
    }),
  );
  search.addEventListener("input", () => { limit = PAGE; draw(); });
  more.addEventListener("click", () => { limit += 100; draw(); });
  draw();
}
