// A table that sorts. A column is [heading, value of an item, how to show that value and item].
function table(columns, items, numbersOf = () => []) {
  const kinds = columns.map(([, valueOf]) => (items.some((item) => typeof valueOf(item) === "number") ? "number" : ""));
  const rows = items.map((item) => {
    const values = columns.map(([, valueOf]) => valueOf(item));
    const cells = values.map((value, index) => {
      const shown = value === null ? "" : (columns[index][2] ?? (kinds[index] ? commas : String))(value, item);
      const isCut = typeof value === "string" && typeof shown === "string" && shown !== value;
      return html("td", { class: kinds[index], ...(isCut && { title: value }) }, shown);
    });
    return { values, element: standsFor(html("tr", {}, cells), numbersOf(item)) };
  });
  const body = html("tbody", {}, rows.map((row) => row.element));

  const headings = columns.map(([heading], index) => {
    const cell = html("th", { class: kinds[index] }, html("button", {}, heading));
    cell.addEventListener("click", () => {
      const order = cell.getAttribute("aria-sort");
      const descends = order ? order === "ascending" : kinds[index] === "number";
      for (const other of headings) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", descends ? "descending" : "ascending");
      const compare = kinds[index] ? (a, b) => (a ?? -1) - (b ?? -1) : (a, b) => (a ?? "").localeCompare(b ?? "");
      rows.sort((a, b) => compare(a.values[index], b.values[index]) * (descends ? -1 : 1));
      filled(body, {}, rows.map((row) => row.element));
    });
    return cell;
  });
  return html("div", { class: "scrolls" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body));
}
