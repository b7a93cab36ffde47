// Click a heading, or press Enter on it, to sort by it.
const table = document.getElementById("table"), headings = [...table.tHead.rows[0].cells];
const NUMBER = /(> )?-?\d(\d|,(?=\d{3}))*(\.\d+)?(e[-+]?\d+)?/g;

// "3 to 18" comes after "3 to 7". "> 100" is a failure, and comes after every number.
const numbersIn = (text) => (text.match(NUMBER) ?? []).map((part) => (part[0] === ">" ? Infinity : Number(part.replaceAll(",", ""))));

function compare(a, b) {
  const [first, second] = [a, b].map((cell) => (/^(at least |[-\d>])/.test(cell) ? numbersIn(cell) : []));
  if (!first.length !== !second.length) return first.length ? -1 : 1;
  return first.map((value, i) => value - second[i]).find(Boolean) ?? a.localeCompare(b, "en", { numeric: true });
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1, rows = [...table.tBodies[0].rows];
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  rows.sort((a, b) => sign * compare(a.cells[heading.cellIndex].textContent, b.cells[heading.cellIndex].textContent));
  table.tBodies[0].append(...rows);
}

for (const heading of headings) {
  heading.tabIndex = 0;
  heading.onclick = () => sortBy(heading);
  heading.onkeydown = (event) => event.key !== "Enter" || sortBy(heading);
}
