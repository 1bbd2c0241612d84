// A memory against time: where each buffer lies, and how many bytes are alive. `view` is the times shown.
const isFocused = (value) => value.operators.some((number) => focused.includes(number));

function timeAxes(width, height, view, highBytes, label) {
  return axes(width, height, { low: view.first, high: view.end, base: 10, format: commas },
    { high: highBytes, base: 2, format: size }, label);
}

function cascadeStrip(frame, view) {
  return cascades.filter(({ first, end }) => end > view.first && first < view.end).map((cascade) => {
    const x = frame.xOf(cascade.first), width = frame.xOf(cascade.end) - x;
    const words = width > 72 ? `cascade ${cascade.number}` : width > 18 ? String(cascade.number) : "";
    return [svg("rect", { class: "cascade", x, y: 1, width: Math.max(width - 1, 0.5), height: 15, rx: 2 }),
      svg("text", { x: x + width / 2, y: 12, "text-anchor": "middle" }, words)];
  });
}

function bufferLines(buffer) {
  const { value, role } = buffer;
  const what = role === "rows" || role === "input" ? rowsText(buffer.firstRow, buffer.endRow, value) : role;
  return [shortened(value.name), value.operators.map(operatorTitle).join(", "),
    `${what}: ${commas(buffer.bytes)} bytes at ${commas(buffer.offset)}`,
    `alive in steps ${commas(buffer.first)}\u2013${commas(buffer.end - 1)}`];
}

// A canvas, because there may be tens of thousands of buffers.
function memoryMap(memory, buffers, view) {
  return chart((width) => {
    const frame = timeAxes(width, width < 600 ? 260 : 340, view, memory.bytes, `Buffers in ${memory.name}`);
    filled(frame.picture, {}, cascadeStrip(frame, view));
    const across = frame.right - frame.left, down = frame.bottom - frame.top;
    const canvas = html("canvas", {
      width: across * devicePixelRatio, height: down * devicePixelRatio,
      style: `left: ${frame.left}px; top: ${frame.top}px; width: ${across}px; height: ${down}px`,
    });
    const boxes = buffers.filter(({ first, end }) => end > view.first && first < view.end).map((buffer) => {
      const x = frame.xOf(buffer.first), y = frame.yOf(buffer.offset + buffer.bytes);
      return { buffer, x: x - frame.left, y: y - frame.top, w: frame.xOf(buffer.end) - x, h: frame.yOf(buffer.offset) - y };
    });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const paint = () => {
      pen.clearRect(0, 0, across, down);
      for (const { buffer, x, y, w, h } of boxes) {
        pen.globalAlpha = focused.length === 0 || isFocused(buffer.value) ? 1 : 0.14;
        pen.fillStyle = buffer.colour;
        pen.fillRect(x, y, w > 4 ? w - 0.6 : Math.max(w, 0.6), h > 4 ? h - 0.6 : Math.max(h, 0.6));
      }
    };
    painters.set(buffers, paint);
    paint();
    return [frame.picture, pointable(canvas, ({ offsetX, offsetY }) => {
      const box = boxes.findLast(({ x, y, w, h }) =>
        offsetX >= x - 0.5 && offsetX <= x + w + 0.5 && offsetY >= y - 0.5 && offsetY <= y + h + 0.5);
      return box && { numbers: box.buffer.value.operators, lines: bufferLines(box.buffer) };
    })];
  });
}

function liveChart(memory, live, view) {
  return chart((width) => {
    const frame = timeAxes(width, 170, view, memory.bytes, `Live bytes in ${memory.name}`);
    const times = Array.from({ length: view.end - view.first }, (_, index) => view.first + index);
    const outline = times.map((time) => `V${frame.yOf(live[time]).toFixed(1)}H${frame.xOf(time + 1).toFixed(1)}`);
    const peak = times.reduce((best, time) => (live[time] > live[best] ? time : best));
    const during = svg("path", { class: "during" });
    filled(frame.picture, {}, [svg("path", { class: "area", d: `M${frame.left} ${frame.bottom}${outline.join("")}V${frame.bottom}` }),
      during, remark(frame, frame.xOf(peak + 0.5), frame.yOf(live[peak]), `peak ${size(live[peak])}`)]);
    const stepWidth = Math.max(frame.xOf(1) - frame.xOf(0), 1);
    painters.set(live, () => during.setAttribute("d", times
      .filter((time) => steps[time - 1] && isFocused(steps[time - 1].value))
      .map((time) => `M${frame.xOf(time)} ${frame.bottom}V${frame.yOf(live[time])}h${stepWidth}V${frame.bottom}z`).join("")));
    return pointable(frame.picture, ({ clientX }) => {
      const x = clientX - frame.picture.getBoundingClientRect().left;
      const time = times[Math.floor(((x - frame.left) / (frame.right - frame.left)) * times.length)];
      const step = steps[time - 1];
      return step && { numbers: step.value.operators, lines: [`step ${commas(time)}: ${commas(live[time])} bytes alive`,
        step.value.operators.map(operatorTitle).join(", "), rowsText(step.first, step.end, step.value)] };
    });
  });
}

function peakExplained() {
  const { peak } = report;
  const named = (part) => plan.values.find((value) => value?.name === part.name);
  const during = peak.operator === null ? "" : `, during operator ${operatorTitle(peak.operator)}`;
  const shown = peak.parts.slice(0, 8), rest = peak.parts.slice(8);
  return [html("h3", {}, `At the peak, ${commas(peak.bytes)} bytes are alive${during}`),
    table([["bytes", (part) => part.bytes],
      ["what", (part) => (part.role === "rows" ? `${part.rows} row${part.rows === 1 ? "" : "s"}` : part.role)],
      ["operator", (part) => named(part)?.operators.map(operatorTitle).join(", ") ?? ""],
      ["name", (part) => part.name, shortened]], shown, (part) => named(part)?.operators ?? []),
    rest.length > 0 && html("p", {}, `and ${commas(sum(rest.map((part) => part.bytes)))} bytes in ${rest.length} more`),
    peak.advice.map((advice) => html("p", {}, advice))];
}

function memorySection(memory, index) {
  const buffers = buffersIn(memory), view = { first: 0, end: endTime };
  const charts = [memoryMap(memory, buffers, view), liveChart(memory, liveBytes(buffers), view)];
  const long = cascades.filter(({ first, end }) => end - first > 1);
  const zoom = html("select", { "aria-label": "The steps to show" }, html("option", {}, "The whole run"),
    long.map((cascade) => html("option", {}, `Cascade ${cascade.number}: ${commas(cascade.steps)} steps`)));
  zoom.addEventListener("change", () => {
    const { first, end } = long[zoom.selectedIndex - 1] ?? { first: 0, end: endTime };
    Object.assign(view, { first, end });
    for (const box of charts) box.redraw();
  });
  const roles = new Set(buffers.map((buffer) => buffer.role));
  return section(`memory-${index}`, writable.length > 1 ? `The arena in ${memory.name}` : "The arena",
    `Address against step, for ${commas(buffers.length)} buffers. A tensor's rows have the colour of their operator.` +
      (roles.has("state") ? " Paler blocks are state, which a kernel keeps from one step to the next." : ""),
    long.length > 0 && cascades.length > 1 && zoom, charts[0],
    legend(Object.entries(roleColours).filter(([role]) => roles.has(role)).map(([role, colour]) => [colour, role])),
    html("h3", {}, "Live bytes"), charts[1], report.peak.memory === memory.name && peakExplained());
}
