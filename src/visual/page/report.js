const operatorTable = table([
  ["#", (operator) => operator.number],
  ["type", (operator) => operator.type, (type, { number }) => [swatch(colourOf(number)), type]],
  ["output", (operator) => operator.output_shape.join("\u00d7")],
  ["cascade", (operator) => operator.cascade],
  ["band", (operator) => operator.band_rows || null],
  ["kernel", (operator) => operator.kernel],
  ["MACs", (operator) => operator.macs || null],
  ["cycles", (operator) => operator.estimated_cycles || null],
  ["scratch", (operator) => operator.scratch_bytes || null],
  ["constants", (operator) => operator.constants_bytes || null],
  ["name", (operator) => operator.name, shortened],
], operators, (operator) => [operator.number]);

show(plan.title, `for ${report.target}, with ${plan.flags.join(" ")}`, verdict(),
  writable.map((memory, index) => memory.bytes > 0 && memorySection(memory, index)), graphSection(), frontierSection(),
  section("operators", "Operators", "A band is in rows; scratch and constants are in bytes. Choose a heading to sort.", operatorTable));
