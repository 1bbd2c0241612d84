// Builds elements and words. Strings only ever become text nodes or attributes, never markup.
const data = JSON.parse(document.getElementById("data").textContent);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child);
  }
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const most = (numbers) => numbers.reduce((best, number) => Math.max(best, number), 0);
const commas = (number) => Math.round(number).toLocaleString("en-US");
const percent = (share) => `${(100 * share).toFixed(1)}%`;

function scaled(number, base, units) {
  let unit = 0;
  for (; number >= base && unit < units.length - 1; ++unit) number /= base;
  return `${Number(number.toFixed(number >= 100 ? 0 : number >= 10 ? 1 : 2))} ${units[unit]}`.trim();
}
const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
const energy = (picojoules) => scaled(picojoules, 1000, ["pJ", "nJ", "\u00b5J", "mJ", "J"]);
const area = (mm2) => `${Number(mm2.toPrecision(3))} mm\u00b2`;
const count = (number) => scaled(number, 1000, ["", "k", "M", "G"]);

// Exporters join the names of fused layers with ';', and put what tells layers apart last.
function shortened(name) {
  const characters = [...(name.split(";")[0] || name)];
  return characters.length > 44 ? "\u2026" + characters.slice(-43).join("") : characters.join("");
}

// The golden angle keeps neighbours apart.
const colourOf = (index, tone = "58% 57%") => `hsl(${(210 + index * 137.5) % 360} ${tone})`;
const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });
const legend = (entries) =>
  html("div", { class: "legend" }, entries.map(([colour, name]) => html("span", {}, swatch(colour), name)));

const section = (id, title, lead, ...children) =>
  html("section", { id }, html("h2", {}, title), html("p", {}, lead), children);
const card = (title, figure, remark, ...children) =>
  html("div", { class: "card" }, html("h2", {}, title), html("strong", {}, figure), html("p", {}, remark), children);

// Labelled bars on one scale. The first is ours, and the rest are what it is set against.
function meters(entries, format) {
  const full = most(entries.map(([, value]) => value)) || 1;
  return entries.map(([label, value], index) => [
    html("div", { class: "meter" }, html("span", {}, label), html("span", {}, format(value))),
    html("div", { class: "bar" }, html("i", { class: index ? "other" : "", style: `width: ${percent(value / full)}` })),
  ]);
}

// A box whose content is made anew for each width and colour scheme, so that text is never scaled.
function chart(draw) {
  const box = html("div", { class: "chart" });
  let width = 0;
  box.redraw = () => box.replaceChildren(...[draw(width)].flat());
  new ResizeObserver(() => {
    if (box.clientWidth === width) return;
    width = box.clientWidth;
    requestAnimationFrame(box.redraw);
  }).observe(box);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", box.redraw);
  return box;
}

// Up to `wanted` multiples of a round step. With base 2 they are round in KiB.
function ticks(low, high, wanted, base) {
  const least = Math.max((high - low) / wanted, 1);
  const power = base ** Math.floor(Math.log(least) / Math.log(base));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

// Axes: x and y each have low, high, base and format.
function axes(width, height, x, y, label) {
  const left = 56, right = width - 10, top = 20, bottom = height - 22;
  const xOf = (value) => left + ((value - x.low) / (x.high - x.low || 1)) * (right - left);
  const yOf = (value) => bottom - (value / (y.high || 1)) * (bottom - top);
  const picture = svg("svg", { width, height, role: "img", "aria-label": label },
    ticks(0, y.high, height / 36, y.base).map((value) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: yOf(value), y2: yOf(value) }),
      svg("text", { x: left - 6, y: yOf(value) + 4, "text-anchor": "end" }, y.format(value)),
    ]),
    ticks(x.low, x.high, (right - left) / 70, x.base).filter((value) => xOf(value) < right - 14).map((value) =>
      svg("text", { x: xOf(value), y: height - 6, "text-anchor": "middle" }, x.format(value))));
  return { picture, left, right, top, bottom, xOf, yOf };
}

function remark(frame, x, y, words) {
  const flips = x > (frame.left + frame.right) / 2;
  return [svg("circle", { class: "mark", cx: x, cy: y, r: 5 }),
    svg("text", { class: "remark", x: x + (flips ? -9 : 9), y: y - 7, "text-anchor": flips ? "end" : "start" }, words)];
}

function show(title, lead, ...parts) {
  document.title = `${title} \u00b7 snugc`;
  filled(document.querySelector("main"), {}, [html("h1", {}, title), html("p", {}, lead), parts]);
}
