// A sweep's page: each model's points, with their Pareto front, for each pair of the figures that it weighs.
const rows = data.rows.map((row, number) => ({ row, number }));
const varied = data.columns.slice(0, data.columns.indexOf("status"));
// An axis with one value is named once, so that the table has room for the figures.
const fixed = varied.filter((key) => rows.every(({ row }) => row[key] === data.rows[0][key]));
const figures = {
  ram_bytes: { name: "RAM", format: size, base: 2 },
  estimated_cycles: { name: "cycles", format: count, base: 10 },
  energy_pj: { name: "energy", format: energy, base: 10 },
  latency_cycles: { name: "cycles", format: count, base: 10 },
  // Ticks are whole numbers, so the axis counts square micrometres.
  area_mm2: { name: "area", format: area, base: 10, scale: 1e6 },
};
const goals = Object.keys(figures).filter((key) => data.columns.includes(key));
const pairs = goals.flatMap((key, index) => goals.slice(index + 1).map((other) => [other, key]));
const good = rows.filter(({ row }) => row.status === "ok");
const frontColour = "var(--accent)", restColour = "#8b93a0";

function axisOf(key, points) {
  const { format, base, scale = 1 } = figures[key];
  return { low: 0, high: 1.06 * scale * most(points.map(({ row }) => row[key])), base, scale, format: (value) => format(value / scale) };
}

function scatter(points, [across, up]) {
  const x = axisOf(across, points), y = axisOf(up, points), label = `${figures[up].name} against ${figures[across].name}`;
  return [html("p", {}, label), chart((width) => {
    const frame = axes(width, 220, x, y, label);
    return filled(frame.picture, {}, [...points].sort((a, b) => a.row.pareto - b.row.pareto).map(({ row, number }) => standsFor(
      svg("circle", { class: "point", cx: frame.xOf(row[across] * x.scale), cy: frame.yOf(row[up] * y.scale),
        r: row.pareto ? 5 : 3.5, fill: row.pareto ? frontColour : restColour }), [number],
      [...varied.slice(1).map((key) => `${key} ${row[key] ?? "none"}`), goals.map((key) => figures[key].format(row[key])).join(", ")])));
  })];
}

const modelSections = [...new Set(good.map(({ row }) => row.model))].map((model, index) =>
  section(`model-${index}`, shortened(model), "No other point is as good in every figure as one on the front, and better in one.",
    legend([[frontColour, "on the front"], [restColour, "beaten"]]),
    pairs.map((pair) => scatter(good.filter(({ row }) => row.model === model), pair))));

const shownAs = (key) => figures[key]?.format ?? ((value) => (typeof value === "number" ? commas(value) : shortened(value)));
const cellOf = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : value);
show("Sweep", `${good.length} of ${rows.length} points have a result; ${good.filter(({ row }) => row.pareto).length} are on the Pareto front.`,
  modelSections, section("points", "Points", [...fixed.map((key) => `The ${key} is ${shortened(String(data.rows[0][key] ?? "none"))}.`), "Choose a heading to sort."].join(" "),
    table(data.columns.filter((key) => !fixed.includes(key)).map((key) => [figures[key]?.name ?? key, ({ row }) => cellOf(row[key]), shownAs(key)]), rows, ({ number }) => [number])));
