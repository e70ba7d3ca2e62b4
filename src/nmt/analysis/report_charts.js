"use strict";
// These functions draw the report's bars, tables and charts. They know nothing of profiles.

// Children become text nodes, never markup.
function add(parent, tag, attributes = {}, ...children) {
  const inChart = tag === "svg" || parent instanceof SVGElement;
  const element = inChart ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return parent.appendChild(element);
}

const figure = (x) => x.toLocaleString("en", { maximumSignificantDigits: 3 });
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const extent = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];

function legend(parent, entries) {
  const line = add(parent, "p", { class: "legend muted" });
  for (const [name, colour] of entries) add(add(line, "span"), "i", { style: `background:${colour}` }).after(name);
}

// A box shows the first of its labels that fits, so none is ever cut off.
const boxLabels = new WeakMap();
const labelFitter = new ResizeObserver((entries) => {
  for (const { target } of entries) {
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

// Each row has a `label(parent)`, a `hatched` flag, a `total` text, and parts with a name, a value and a colour.
function stackedBars(parent, rows, unit) {
  const longest = Math.max(...rows.map((row) => sum(row.parts, (part) => part.value)));
  const grid = add(parent, "div", { class: "bars" });
  for (const row of rows) {
    row.label(add(grid, "span"));
    const bar = add(grid, "div", { class: row.hatched ? "bar unmeasured" : "bar" });
    for (const { name, value, colour } of row.parts) {
      const style = `width:${(100 * value) / longest}%;background-color:${colour}`;
      labelToFit(add(bar, "div", { style, title: `${name}: ${figure(value)} ${unit}` }), [`${figure(value)} ${unit}`]);
    }
    add(grid, "span", {}, row.total);
  }
}

// A cell is a text, or a list of a text and its smaller second line. A wide table is cut into several, each with the first
// two columns.
function table(parent, rows) {
  const mostColumns = 5;
  if (!rows.length) return;
  for (let first = 2; first === 2 || first < rows[0].length; first += mostColumns) {
    const element = add(parent, "table");
    rows.forEach((cells, index) => {
      const row = add(element, "tr");
      for (const cell of [...cells.slice(0, 2), ...cells.slice(first, first + mostColumns)]) {
        const [text, below] = [cell].flat();
        const indent = text.search(/[^ ]|$/);
        const box = add(row, index ? "td" : "th", indent ? { style: `padding-left:${6 + 5 * indent}px` } : {}, text);
        box.classList.toggle("short", text.length <= 12);
        if (below) add(box, "small", {}, below);
      }
    });
  }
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

// Draws the axes, and returns functions that add a line or a dot at the data's coordinates.
function plot(parent, title, xLabel, xAxis, yAxis) {
  const [width, height, left, right, top, bottom] = [380, 220, 52, 22, 8, 34];
  const toX = (x) => left + (width - left - right) * xAxis.place(x);
  const toY = (y) => height - bottom - (height - bottom - top) * yAxis.place(y);
  const tickText = (tick) => {
    if (typeof tick !== "number") return String(tick).length > 10 ? `…${String(tick).slice(-9)}` : String(tick);
    return tick >= 1e5 ? tick.toLocaleString("en", { notation: "compact" }) : tick.toLocaleString("en", { maximumSignificantDigits: 5 });
  };
  const svg = add(parent, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
  for (const y of yAxis.ticks) {
    add(svg, "line", { x1: left, x2: width - right, y1: toY(y), y2: toY(y), stroke: "var(--faint)" });
    add(svg, "text", { x: left - 6, y: toY(y) + 4, "text-anchor": "end" }, tickText(y));
  }
  for (const x of xAxis.ticks) add(svg, "text", { x: toX(x), y: height - bottom + 15, "text-anchor": "middle" }, tickText(x));
  add(svg, "text", { x: (left + width - right) / 2, y: height - 4, "text-anchor": "middle" }, xLabel);
  return {
    line: (points, stroke, dashed) => {
      const places = points.map(([x, y]) => [toX(x), toY(y)]).join(" ");
      add(svg, "polyline", { points: places, fill: "none", stroke, "stroke-width": 1.6, "stroke-dasharray": dashed ? "5 4" : "none" });
    },
    dot: ([x, y], attributes) => add(svg, "circle", { cx: toX(x), cy: toY(y), r: 2.5, ...attributes }),
  };
}

// Each series has `points` as a list of [x, y], a `colour`, and perhaps `dashed`.
function lineChart(parent, title, xLabel, series, { xAxis = linearAxis, yAxis = linearAxis } = {}) {
  const usable = series.map((one) => ({ ...one, points: one.points.filter(([, y]) => y > 0 || yAxis !== logAxis) }));
  const all = usable.flatMap((one) => one.points);
  if (!all.length) return null;
  const box = add(parent, "div");
  add(box, "h3", {}, title);
  const chart = plot(box, title, xLabel, xAxis(all.map(([x]) => x)), yAxis(all.map(([, y]) => y)));
  for (const { points, colour, dashed } of usable) {
    chart.line(points, colour, dashed);
    if (points.length < 30) for (const point of points) chart.dot(point, { fill: colour });
  }
  return box;
}
