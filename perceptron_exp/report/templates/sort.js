// Click a heading to sort by it. "> 100" is a failure, and comes after every number.
(() => {
  const table = document.getElementById("table");
  const headings = [...table.tHead.rows[0].cells];
  const numberIn = (text) => (text.startsWith(">") ? Infinity : parseFloat(text.replace(/,(?=\d{3})/g, "")));
  const compare = (a, b) => numberIn(a) - numberIn(b) || a.localeCompare(b);
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.onclick = () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...table.tBodies[0].rows];
      rows.sort((a, b) => sign * compare(a.cells[column].textContent, b.cells[column].textContent));
      table.tBodies[0].append(...rows);
    };
  });
})();
