const limitOf = (memory) => (Object.hasOwn(plan.limits, memory.name) ? plan.limits[memory.name] : null);
const limitMeter = (memory) => (limitOf(memory) ? [[`${memory.name} holds`, limitOf(memory)]] : []);

function memoryCards() {
  const ratio = report.layerwise_bytes / (ramBytes || 1);
  const against = ratio >= 1.05 ? `, ${ratio.toFixed(1)}\u00d7 below layer by layer` : "";
  const single = writable.length === 1;
  return [
    card("RAM", size(ramBytes), `${commas(ramBytes)} bytes${against}`,
      meters([["this plan", ramBytes], ["layer by layer", report.layerwise_bytes], ...(single ? limitMeter(writable[0]) : [])], size)),
    single ? [] : writable.map((memory) =>
      card(memory.name, size(memory.bytes), `${size(memory.read_bytes)} read, ${size(memory.written_bytes)} written`,
        limitOf(memory) && meters([["used", memory.bytes], ...limitMeter(memory)], size))),
  ];
}

function flashCard() {
  const flash = report.memories.at(-1);
  const parts = [["constants", flash.bytes], ["schedule", report.table_bytes], ["code", report.code_bytes]];
  return card("Flash", size(report.flash_bytes), `at most ${commas(report.flash_bytes)} bytes, and ${commas(report.stack_bytes)} of stack`,
    meters([...parts, ...limitMeter(flash)], size));
}

function timeCard() {
  const cycles = `${count(report.estimated_cycles)} cycles`;
  const work = meters([["MACs executed", report.executed_macs], ["MACs in the model", report.macs]], count);
  if (!report.clock_hz) return card("Time", cycles, "estimated", work);
  return card("Time", scaled((1e6 * report.estimated_cycles) / report.clock_hz, 1000, ["\u00b5s", "ms", "s"]),
    `estimated: ${cycles} at ${report.clock_hz / 1e6} MHz`, work);
}

function sharesCard() {
  const types = report.cycles_by_type.slice(0, 4);
  const share = (cycles) => `${Math.round((100 * cycles) / report.estimated_cycles)}%`;
  return types.length ? card("Where the time goes", share(types[0][1]), `in ${types[0][0]}`, meters(types, share)) : [];
}

function constantsCard() {
  const largest = report.operators.map((operator, index) => [`${index} ${operator.type}`, operator.constants_bytes])
    .filter(([, bytes]) => bytes > 0).sort((a, b) => b[1] - a[1]).slice(0, 4);
  const share = (bytes) => `${Math.round((100 * bytes) / report.flash_bytes)}%`;
  return largest.length
    ? card("Where the flash goes", share(largest[0][1]), `in the constants of operator ${largest[0][0]}`, meters(largest, size)) : [];
}

const verdict = () => [
  html("div", { class: "cards", id: "verdict" }, memoryCards(), flashCard(), constantsCard(), timeCard(), sharesCard()),
  report.notes.map((note) => html("p", {}, note)),
];
