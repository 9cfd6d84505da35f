// The summary: the verdict, warnings, and a table that can be sorted and searched.

const SHOWN_ROWS = 300;

// Cells without a number come last, whichever the direction.
function sortRows(rows, column, direction) {
  if (!column) return direction > 0 ? rows : [...rows].reverse();
  const value = (row) => (row[column] === "inf" ? Infinity : parseFloat(row[column]));
  const known = rows.filter((row) => !Number.isNaN(value(row)));
  const unknown = rows.filter((row) => Number.isNaN(value(row)));
  return known.sort((a, b) => direction * (value(a) - value(b) || 0)).concat(unknown);
}

function sortableTable(heading, all) {
  const view = { column: 0, direction: 1, search: "", limit: SHOWN_ROWS };
  const body = element("tbody", {});
  const more = element("button", { click: () => show({ limit: Infinity }) });
  const heads = heading.map((name, column) => {
    const click = () => show({ column, direction: view.column === column ? -view.direction : 1 });
    return element("th", { scope: "col" }, element("button", { click }, name));
  });

  function show(changes) {
    Object.assign(view, changes);
    const found = all.filter(([name]) => name.toLowerCase().includes(view.search));
    const rows = sortRows(found, view.column, view.direction).slice(0, view.limit);
    const line = (row) => element("tr", {}, row.map((cell) => element("td", {}, cell)));
    body.replaceChildren(...rows.map(line));
    more.hidden = rows.length === found.length;
    more.textContent = `Show all ${counted(found.length, "row")}`;
    for (const head of heads) head.removeAttribute("aria-sort");
    if (view.column) heads[view.column].ariaSort = view.direction > 0 ? "ascending" : "descending";
  }

  show({});
  const input = (event) => show({ search: event.target.value.toLowerCase() });
  const search = element("input", { type: "search", placeholder: "Find a name", input });
  const table = element("table", {}, element("thead", {}, element("tr", {}, heads)), body);
  return [
    all.length > 20 && element("div", { class: "controls" }, search, more),
    element("div", { class: "scroller" }, table),
  ];
}

const verdictLine = ({ verdict, has_failed: hasFailed }) =>
  verdict && element("p", { class: hasFailed ? "verdict failed" : "verdict" }, verdict);

const warningLines = ({ warnings }) =>
  warnings.map((text) => element("p", { class: "warning" }, `Warning: ${text}.`));

function summarySection(run) {
  const isCut = run.rows.length < run.all_rows || run.columns.length < run.all_columns;
  return section(
    "summary",
    "Summary",
    verdictLine(run),
    element("p", { class: "footer" }, run.footer),
    warningLines(run),
    sortableTable(["name", ...run.columns], run.rows),
    note(
      run.rows.length < run.all_rows &&
        `The table has ${countText(run.rows.length)} of ${counted(run.all_rows, "row")}.`,
      run.columns.length < run.all_columns &&
        `It has ${run.columns.length} of ${counted(run.all_columns, "column")}.`,
      isCut && "“simrun summary” lists them all.",
    ),
  );
}
