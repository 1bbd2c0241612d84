// The operators from left to right within their cascades. An edge that skips operators is an arc.
function graphLayout() {
  const producers = new Map(plan.wiring.flatMap((node, number) => node.outputs.map((tensor) => [tensor, number])));
  const sources = plan.wiring.map((node) =>
    [...new Set(node.inputs.filter((tensor) => producers.has(tensor)).map((tensor) => producers.get(tensor)))]);
  // An operator that needs no code stands with what it reads.
  const groups = [];
  for (const { number, cascade } of operators) {
    groups[number] = cascade ?? most(sources[number].map((source) => groups[source] ?? 0));
  }
  const order = operators.map(({ number }) => number).sort((a, b) => groups[a] - groups[b]);
  return { sources, groups, order };
}

function operatorLines(operator) {
  return [operatorTitle(operator.number), shortened(operator.name),
    [operator.output_shape.join("\u00d7"), operator.kernel].filter(Boolean).join(", "),
    `${commas(operator.macs)} MACs, ${commas(operator.estimated_cycles)} cycles`];
}

function graphSection() {
  const { sources, groups, order } = graphLayout();
  const top = 52, tall = 136, wide = 16, gap = 10;
  const picture = chart((width) => {
    const pitch = Math.min(Math.max((width - gap * cascades.length) / (order.length || 1), 22), 64);
    const xs = [];
    order.forEach((number, place) => (xs[number] = (place + 0.5) * pitch + groups[number] * gap));
    const bands = cascades.map((cascade) => {
      const members = order.filter((number) => groups[number] === cascade.number);
      if (members.length === 0) return null;
      const x = xs[members[0]] - pitch / 2, across = members.length * pitch;
      return pointable(svg("g", {},
        svg("rect", { class: "cascade", x, y: top - 8, width: across, height: tall + 30, rx: 6 }),
        svg("text", { x: x + across / 2, y: top + tall + 16, "text-anchor": "middle" }, `${across > 72 ? "cascade " : ""}${cascade.number}`)),
      () => ({ numbers: members, lines: [`cascade ${cascade.number}: ${commas(cascade.steps)} steps`, `ends because: ${cascade.ends_because}`] }));
    });
    const edges = order.flatMap((to, place) => sources[to].map((from) => {
      const rise = top - Math.min(16 + Math.abs(xs[to] - xs[from]) / 6, 64);
      const d = order[place - 1] === from ? `M${xs[from]} ${top + tall / 2}H${xs[to]}`
        : `M${xs[from]} ${top}C${xs[from]} ${rise} ${xs[to]} ${rise} ${xs[to]} ${top}`;
      return svg("path", { class: "edge", d, "data-of": `${from} ${to}` });
    }));
    const nodes = operators.map((operator) => standsFor(
      svg("g", { class: "node", transform: `translate(${xs[operator.number]} ${top + tall / 2}) rotate(-90)` },
        svg("rect", { x: -tall / 2, y: -wide / 2, width: tall, height: wide, rx: 5, stroke: colourOf(operator.number) }),
        svg("text", { y: 3.5, "text-anchor": "middle" }, operatorTitle(operator.number).slice(0, 23))),
      [operator.number], operatorLines(operator)));
    return html("div", { class: "scrolls" },
      svg("svg", { width: most(xs) + pitch / 2, height: top + tall + 26, role: "img", "aria-label": "The graph" }, bands, edges, nodes));
  });
  return section("graph", "The graph",
    "The operators of a cascade take turns, a band of rows at a time, so the tensors between them are never whole. A long graph scrolls.", picture);
}
