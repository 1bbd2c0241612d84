// An accelerator's page: where the energy goes, and where each tensor lives.
const layers = data.layers.map((layer, number) => ({ ...layer, number }));
const levelsIn = (layer, name) => layer.operands.flatMap((operand) => operand.levels).filter((level) => level.memory === name);
const sinks = [
  { name: "the array", colour: "#8b93a0", area_mm2: data.array_area_mm2, energyOf: (layer) => layer.mac_energy_pj },
  ...data.memories.map((memory, index) => ({
    ...memory, colour: colourOf(index), energyOf: (layer) => sum(levelsIn(layer, memory.name).map((level) => level.energy_pj)),
  })),
];
const memoryColour = (name) => colourOf(data.memories.findIndex((memory) => memory.name === name));
const stackedBar = (parts, full) => html("div", { class: "bar" },
  parts.map(([colour, value]) => html("i", { style: `background: ${colour}; width: ${percent(value / (full || 1))}` })));
const layerAxis = { low: -0.5, high: layers.length - 0.5, base: 10, format: (number) => String(Math.abs(number)) };

function verdict() {
  const total = (key) => sum(layers.map((layer) => layer[key]));
  const offChip = sum(data.memories.filter((memory) => memory.off_chip).map((memory) => memory.energy_pj));
  return html("div", { class: "cards", id: "verdict" },
    card("Energy", energy(data.energy_pj), "estimated", meters([["on the chip", data.energy_pj - offChip], ["off the chip", offChip]], energy)),
    card("Latency", `${count(data.latency_cycles)} cycles`, `estimated; the array is ${percent(total("ideal_cycles") / (data.latency_cycles || 1))} utilised`,
      meters([["computing", total("compute_cycles")], ["waiting", data.latency_cycles - total("compute_cycles")]], count)),
    card("Area", area(data.area_mm2), "estimated",
      meters([["the array", data.array_area_mm2], ["memories", data.area_mm2 - data.array_area_mm2]], area)),
    card("Activations off the chip", size(data.offchip_activation_bytes), `for ${count(data.macs)} MACs`));
}

// A stack for each layer. `partsOf` gives its [colour, name, value]s.
function layerChart(label, partsOf, base, format) {
  return chart((width) => {
    const stacks = layers.map(partsOf);
    const high = most(stacks.map((parts) => sum(parts.map(([, , value]) => value))));
    const frame = axes(width, 240, layerAxis, { high, base, format }, label);
    return filled(frame.picture, {}, stacks.map((parts, number) => {
      const x = frame.xOf(number - 0.42), across = frame.xOf(number + 0.42) - x;
      let reached = 0;
      const boxes = parts.map(([fill, , value]) =>
        svg("rect", { x, width: across, y: frame.yOf((reached += value)), height: frame.bottom - frame.yOf(value), fill }));
      const lines = [`${number} ${layers[number].type}`, ...parts.map(([, name, value]) => value > 0 && `${name}: ${format(value)}`)];
      return standsFor(svg("g", { class: "stack" },
        svg("rect", { class: "behind", x, width: across, y: frame.top, height: frame.bottom - frame.top }), boxes), [number], lines);
    }));
  });
}

function energySection() {
  const totalOf = (sink) => sum(layers.map(sink.energyOf));
  return section("energy", "Energy", "By layer, and by the level that spends it.",
    layerChart("Energy by layer", (layer) => sinks.map((sink) => [sink.colour, sink.name, sink.energyOf(layer)]), 10, energy),
    table([["level", (sink) => sink.name, (name, sink) => [swatch(sink.colour), name]],
      ["size", (sink) => sink.size_bytes ?? null, size], ["copies", (sink) => sink.copies ?? null],
      ["area", (sink) => (sink.off_chip ? null : sink.area_mm2), area], ["peak", (sink) => sink.peak_bytes ?? null, size], ["energy", totalOf, energy],
      ["", totalOf, (value, sink) => stackedBar([[sink.colour, value]], data.energy_pj)]], sinks));
}

function tensorSection() {
  const activations = data.tensors.filter((tensor) => !tensor.is_weights);
  const homes = [...new Set(activations.map((tensor) => tensor.memory))];
  const heldDuring = ({ number }) => homes.map((name) => [memoryColour(name), name, sum(activations
    .filter((tensor) => tensor.memory === name && tensor.first_layer <= number && number <= tensor.last_layer)
    .map((tensor) => tensor.held_bytes))]);
  return section("tensors", "Where tensors live", "The activations that each memory holds during each layer. A cascade holds only bands.",
    layerChart("Activations by layer", heldDuring, 2, size), legend(homes.map((name) => [memoryColour(name), name])),
    table([["name", (tensor) => tensor.name, shortened], ["kind", (tensor) => (tensor.is_weights ? "weights" : "activation")],
      ["memory", (tensor) => tensor.memory, (name) => [swatch(memoryColour(name)), name]],
      ["bytes", (tensor) => tensor.bytes], ["held", (tensor) => tensor.held_bytes],
      ["from layer", (tensor) => tensor.first_layer], ["to", (tensor) => tensor.last_layer]],
    data.tensors, (tensor) => [tensor.first_layer, tensor.last_layer]));
}

function layerSection() {
  const loopsText = (loops) => loops.map((loop) => `${loop.loop}${Number(loop.size.toFixed(2))}`).join(" ");
  return section("layers", "Layers", "Loops are innermost first. Choose a heading to sort.", table([
    ["#", (layer) => layer.number], ["type", (layer) => layer.type], ["cascade", (layer) => layer.cascade],
    ["bands", (layer) => layer.bands], ["energy", (layer) => layer.energy_pj, energy],
    ["cycles", (layer) => layer.latency_cycles], ["stalled", (layer) => layer.stall_cycles],
    ["utilised", (layer) => layer.utilization, percent], ["array", (layer) => loopsText(layer.unrollings)],
    ["loops", (layer) => loopsText(layer.loops)], ["name", (layer) => layer.name, shortened],
  ], layers, (layer) => [layer.number]));
}

show(`${data.workload} on ${data.accelerator}`, [`for the least ${data.objective}, with locality '${data.locality}'.`, ...data.notes].join(" "),
  verdict(), energySection(), layerSection(), tensorSection());
