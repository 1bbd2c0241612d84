// The report and its plan, in the form that the pictures want. Step i runs at time i + 1.
const { report, plan } = data;
const operators = report.operators.map((operator, number) => ({ ...operator, number }));
const writable = report.memories.filter((memory) => memory.writable);
const ramBytes = sum(writable.map((memory) => memory.bytes));

const steps = plan.steps.flat().map(([value, first, end]) => ({ value: plan.values[value], first, end }));
const endTime = steps.length + 2;
let nextTime = 1;
const cascades = plan.steps.map((own, number) => ({
  ...report.cascades[number], number, first: nextTime, end: (nextTime += own.length),
}));

const roleColours = { input: "#56606c", scratch: "#b4bac2", weights: "#c9b48a" };
const inputValues = new Set(plan.inputs.map((port) => plan.values[port.value]));
const operatorTitle = (number) => `${number} ${operators[number].type}`;

function buffersIn(memory) {
  const arrays = Object.hasOwn(plan.buffers, memory.name) ? plan.buffers[memory.name] : [];
  return arrays.map(([index, kind, first, end, offset, bytes, firstRow, endRow]) => {
    const value = plan.values[index];
    const role = kind === "rows" && inputValues.has(value) ? "input" : kind;
    const colour = roleColours[role] ?? colourOf(value.operators.at(-1) ?? 0, role === "state" ? "30% 70%" : undefined);
    return { value, role, colour, first, end: Math.min(end, endTime), offset, bytes, firstRow, endRow };
  });
}

function liveBytes(buffers) {
  const live = new Array(endTime + 1).fill(0);
  const byTime = Array.from(live, () => []);
  for (const buffer of buffers) {
    byTime[buffer.first].push([buffer, true]);
    byTime[buffer.end].push([buffer, false]);
  }
  // An output may lie over the input that it replaces, so bytes are counted by address.
  const alive = new Set();
  byTime.forEach((changes, time) => {
    for (const [buffer, starts] of changes) starts ? alive.add(buffer) : alive.delete(buffer);
    let reached = 0;
    for (const { offset, bytes } of [...alive].sort((a, b) => a.offset - b.offset)) {
      live[time] += Math.max(0, offset + bytes - Math.max(offset, reached));
      reached = Math.max(reached, offset + bytes);
    }
  });
  return live;
}

function rowsText(first, end, value) {
  if (end - first >= value.rows) return "all rows";
  return `${end - first === 1 ? `row ${first}` : `rows ${first}\u2013${end - 1}`} of ${value.rows}`;
}
