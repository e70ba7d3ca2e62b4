"use strict";
// These functions draw bars, tables and charts. They know nothing of profiles.

// Children become text nodes, never markup.
function add(parent, tag, attributes = {}, ...children) {
  const inChart = tag === "svg" || parent instanceof SVGElement;
  const element = inChart ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return parent.appendChild(element);
}

const figure = (x) => x.toLocaleString("en", x >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
// A column's figures keep their trailing zeros, so that they line up.
const cellFigure = (x) => (x >= 1000 ? figure(x) : x.toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }));
const percent = (share) => `${(100 * share).toFixed(Math.abs(share) < 0.1 ? 1 : 0)}%`.replace("-", "\u2212");
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];

const swatch = (parent, colour) => add(parent, "i", { class: "swatch", style: `background:${colour}` });

function legend(parent, entries) {
  const line = add(parent, "p", { class: "legend muted" });
  for (const [name, colour] of entries) swatch(add(line, "span"), colour).after(name);
}

// A box shows the first of its labels that fits, so none is ever cut off.
const boxLabels = new WeakMap();
const labelFitter = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (!target.isConnected) labelFitter.unobserve(target);
    for (const label of [...boxLabels.get(target), ""]) {
      target.textContent = label;
      if (target.scrollWidth <= target.clientWidth) break;
    }
  }
});

function labelToFit(box, labels) {
  boxLabels.set(box, labels.map((label) => `${label}\u00a0`));
  labelFitter.observe(box);
}

// Each row has a `label(parent)`, a `hatched` flag, a `total` text, and parts with a name, a value, a colour and a text. Without
// a legend, `named` puts the names into the bars too.
function stackedBars(parent, rows, named = false) {
  const longest = Math.max(...rows.map((row) => sum(row.parts, (part) => part.value))) || 1;
  const grid = add(parent, "div", { class: "bars" });
  for (const row of rows) {
    row.label(add(grid, "span"));
    const bar = add(grid, "div", { class: row.hatched ? "bar unmeasured" : "bar" });
    for (const { name, value, colour, text } of row.parts) {
      const style = `width:${(100 * value) / longest}%;background-color:${colour}`;
      labelToFit(add(bar, "div", { style, title: `${name}: ${text}` }), named ? [`${name} ${text}`, name] : [text]);
    }
    add(grid, "span", {}, row.total);
  }
}

// The first row is the heading. A table that is too wide scrolls behind its first column.
function table(parent, rows) {
  if (!rows.length) return;
  const element = add(add(parent, "div", { class: "scrolls" }), "table");
  rows.forEach((cells, index) => {
    const row = add(element, "tr");
    for (const text of cells) {
      const indent = text.search(/[^ ]|$/);
      const box = add(row, index ? "td" : "th", indent ? { style: `padding-left:${8 + 6 * indent}px` } : {}, text);
      box.classList.toggle("long", text.length > 24);
    }
  });
}

// An axis has its ticks, and `place` gives a value's place on it, from 0 to 1.
function linearAxis(values, fromZero = true) {
  const [least, most] = extent(values);
  const span = most - (fromZero ? 0 : least) || most || 1;
  const power = 10 ** Math.floor(Math.log10(span / 4));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= span / 5);
  const low = fromZero ? 0 : Math.floor(least / step) * step;
  const count = Math.max(1, Math.ceil((most - low) / step));
  return { ticks: Array.from({ length: count + 1 }, (_, i) => low + i * step), place: (x) => (x - low) / (count * step) };
}

function logAxis(values) {
  const [least, most] = extent(values.map(Math.log10));
  if (most - least < 1) return linearAxis(values, false);
  const [low, high] = [Math.floor(least), Math.ceil(most)];
  const stride = Math.ceil((high - low) / 6);
  const ticks = Array.from({ length: Math.floor((high - low) / stride) + 1 }, (_, i) => 10 ** (low + i * stride));
  return { ticks, place: (x) => (Math.log10(x) - low) / (high - low) };
}

function discreteAxis(values) {
  const ticks = [...new Set(values)].sort((a, b) => (a < b ? -1 : 1));
  return { ticks, place: (x) => (ticks.indexOf(x) + 0.5) / ticks.length };
}

// A chart is drawn again whenever its width changes, so that its letters keep their size.
const chartDrawers = new WeakMap();
const chartResizer = new ResizeObserver((entries) => {
  for (const { target } of entries) target.isConnected ? chartDrawers.get(target)() : chartResizer.unobserve(target);
});

function tickText(tick, { ticks }) {
  if (typeof tick !== "number") return String(tick).length > 10 ? `…${String(tick).slice(-9)}` : String(tick);
  return tick.toLocaleString("en", ticks.at(-1) >= 1e5 ? { notation: "compact", maximumSignificantDigits: 3 } : { maximumSignificantDigits: 5 });
}

// Draws the axes, and calls `fill` with functions that add a line, a dot or a name at the data's coordinates.
function plot(parent, { title, xLabel, yLabel = "", xAxis, yAxis, height = 230 }, fill) {
  const [left, right, top, bottom] = [52, 26, yLabel ? 24 : 8, 36];
  const box = add(parent, "div", { style: `height:${height}px` });
  chartDrawers.set(box, () => {
    const width = box.clientWidth;
    const toX = (x) => left + (width - left - right) * xAxis.place(x);
    const toY = (y) => height - bottom - (height - bottom - top) * yAxis.place(y);
    box.replaceChildren();
    const svg = add(box, "svg", { width, height, role: "img", "aria-label": title });
    for (const y of yAxis.ticks) {
      add(svg, "line", { x1: left, x2: width - right, y1: toY(y), y2: toY(y), stroke: "var(--faint)" });
      add(svg, "text", { x: left - 6, y: toY(y) + 4, "text-anchor": "end" }, tickText(y, yAxis));
    }
    for (const x of xAxis.ticks) add(svg, "text", { x: toX(x), y: height - bottom + 15, "text-anchor": "middle" }, tickText(x, xAxis));
    add(svg, "text", { x: (left + width - right) / 2, y: height - 4, "text-anchor": "middle" }, xLabel);
    add(svg, "text", { x: 0, y: 11 }, yLabel);
    const names = [];
    fill({
      line: (points, stroke, dashed) => {
        const places = points.map(([x, y]) => [toX(x), toY(y)]).join(" ");
        add(svg, "polyline", { points: places, fill: "none", stroke, "stroke-width": 1.6, "stroke-dasharray": dashed ? "5 4" : "none" });
      },
      dot: ([x, y], attributes) => add(svg, "circle", { cx: toX(x), cy: toY(y), r: 2.5, ...attributes }),
      name: ([x, y], text) => placeName(svg, [toX(x), toY(y)], text, names, [left, top, width, height - bottom]),
    });
  });
  chartResizer.observe(box);
}

// A name takes the first free place below its dot, with a line to it. `taken` holds the boxes of the names before it.
function placeName(svg, [x, y], text, taken, [left, top, right, bottom]) {
  const label = add(svg, "text", { class: "name" }, text);
  const length = label.getComputedTextLength();
  const start = Math.max(left, Math.min(x - length / 2, right - length));
  const isFree = (line) => taken.every((box) => Math.abs(box.line - line) > 12 || box.end + 6 < start || start + length + 6 < box.start);
  let line = Math.max(y + 26, top);
  while (!isFree(line)) line += 14;
  if (line > bottom - 3 || start + length > right) return label.remove();
  taken.push({ line, start, end: start + length });
  label.setAttribute("x", start);
  label.setAttribute("y", line);
  svg.prepend(add(svg, "line", { x1: x, y1: y, x2: x, y2: line - 10, stroke: "var(--muted)", "stroke-width": 0.6 }));
}

// Each series has `points` as a list of [x, y], a `colour`, and perhaps `dashed`. A point without a y above 0 is left out.
function lineChart(parent, title, xLabel, series, { xAxis = linearAxis, yAxis = linearAxis } = {}) {
  const usable = series.map((one) => ({ ...one, points: one.points.filter(([, y]) => y > 0 || (y === 0 && yAxis !== logAxis)) }));
  const all = usable.flatMap((one) => one.points);
  if (!all.length) return null;
  const box = add(parent, "div");
  add(box, "h3", {}, title);
  plot(box, { title, xLabel, xAxis: xAxis(all.map(([x]) => x)), yAxis: yAxis(all.map(([, y]) => y)) }, (chart) => {
    for (const { points, colour, dashed } of usable) {
      chart.line(points, colour, dashed);
      if (points.length < 30) for (const point of points) chart.dot(point, { fill: colour });
    }
  });
  return box;
}
