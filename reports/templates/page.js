// Cells without a number stay last in either direction.
function sortBy(heading) {
  const table = heading.closest("table"), column = heading.cellIndex;
  const rows = [...table.tBodies[0].rows];
  const value = (row) => row.cells[column].dataset.v;
  const text = (row) => row.cells[column].textContent;
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  rows.sort((a, b) => {
    const absent = (value(a) === undefined) - (value(b) === undefined);
    if (absent) return absent;
    if (value(a) !== undefined) return sign * (value(a) - value(b));
    return sign * text(a).localeCompare(text(b), undefined, { numeric: true });
  });
  table.tBodies[0].append(...rows);
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
}

function choose(name, value) {
  for (const select of document.getElementsByName(name)) {
    const chosen = [...select.options].findIndex((option) => option.value === value);
    if (chosen < 0) continue;
    select.selectedIndex = chosen;
    select.closest(".choice").querySelectorAll(":scope > .option")
      .forEach((option, i) => { option.hidden = i !== chosen; });
  }
}

addEventListener("click", ({ target }) => {
  if (target.matches("th button")) sortBy(target.parentElement);
});
addEventListener("change", ({ target }) => {
  // Sections above may change height: keep the control where it is on the screen.
  const top = target.getBoundingClientRect().top;
  choose(target.name, target.value);
  scrollBy(0, target.getBoundingClientRect().top - top);
});
