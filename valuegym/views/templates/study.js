// Sorts a study's table by the column that is chosen. Rows that are not ranked stay below the rest.
const compare = (one, two) => one.map((key, at) => key - two[at]).find(Boolean) ?? 0;

function sortBy(table, header) {
  const isFigure = header.classList.contains("figure");
  const sign = header.ariaSort === "descending" ? 1 : -1;
  const keysOf = (row) => {
    const { order, group } = row.dataset;
    if (!isFigure) return [order];
    const key = row.cells[header.cellIndex]?.dataset.key;
    return row.classList.contains("unranked") ? [1, 0, 0, 0, order] : [0, group, key === undefined, sign * (key ?? 0), order];
  };
  const rows = [...table.tBodies[0].rows].sort((one, two) => compare(keysOf(one), keysOf(two)));
  for (const row of rows) {
    const { place, range } = row.cells[header.cellIndex]?.dataset ?? {};
    row.cells[0].textContent = place ? `${place} ${range}` : "";
  }
  table.tBodies[0].append(...rows);
  table.classList.toggle("ranked", rows.some((row) => row.cells[0].textContent));
  for (const other of header.parentElement.cells) other.ariaSort = null;
  if (isFigure) header.ariaSort = sign < 0 ? "descending" : "ascending";
}

for (const button of document.querySelectorAll(".board thead button")) {
  button.addEventListener("click", () => sortBy(button.closest("table"), button.closest("th")));
}
