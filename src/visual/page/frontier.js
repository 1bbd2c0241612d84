function frontierSection() {
  const points = report.frontier ?? [];
  if (points.length === 0) return null;
  const ours = { bytes: writable[0].bytes, estimated_cycles: report.estimated_cycles };
  const octaveOf = (point) => Math.log2(point.bytes || 1);
  const octaves = [ours, ...points].map(octaveOf);
  const x = { low: Math.floor(Math.min(...octaves) - 0.1), high: most(octaves) + 0.2, base: 10, format: (octave) => size(2 ** octave) };
  const y = { high: 1.06 * most([ours, ...points].map((point) => point.estimated_cycles)), base: 10, format: count };
  const picture = chart((width) => {
    const frame = axes(width, 240, x, y, "Cycles against RAM");
    const placeOf = (point) => [frame.xOf(octaveOf(point)), frame.yOf(point.estimated_cycles)];
    const stairs = points.map(placeOf).map(([cx, cy], index) => (index ? `H${cx}V${cy}` : `M${cx} ${cy}`));
    filled(frame.picture, {}, [svg("path", { class: "curve", d: `${stairs.join("")}H${frame.right}` }),
      points.map(placeOf).map(([cx, cy]) => svg("circle", { class: "dot", cx, cy, r: 3 })),
      remark(frame, ...placeOf(ours), "this plan")]);
    return pointable(frame.picture, ({ clientX }) => {
      const away = (point) => Math.abs(placeOf(point)[0] + frame.picture.getBoundingClientRect().left - clientX);
      const point = points.reduce((best, other) => (away(other) < away(best) ? other : best));
      const ratio = point.estimated_cycles / (report.estimated_cycles || 1);
      return { lines: [`--ram ${point.bytes}`, `${commas(point.estimated_cycles)} cycles, ${ratio.toFixed(2)}\u00d7 this plan's`] };
    });
  });
  return section("frontier", "RAM against time", "The estimated cycles of the fastest plan for each budget that --ram can give.", picture);
}
