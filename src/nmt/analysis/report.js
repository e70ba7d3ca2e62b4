"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

// Children become text nodes, never markup.
function add(parent, tag, attributes = {}, ...children) {
  const inChart = tag === "svg" || parent instanceof SVGElement;
  const element = inChart ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return parent.appendChild(element);
}

const figure = (x) => x.toLocaleString("en", { maximumSignificantDigits: 3 });
const section = (title) => add(document.body, "h2", {}, title);
const GREY = "#d3d6da";
const NODE_COLOURS = new Map([
  ["encoder", "#8ec5ea"], ["decoder", "#9fd8b0"], ["generator", "#f5bd7a"], ["generator + criterion", "#f5bd7a"],
  ["criterion", "#f0a0a0"], ["softmax", "#f0a0a0"], ["optimizer", "#c9b3e6"], ["waiting", "#ece6a0"], ["idle", "#ece6a0"],
]);
const RUN_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888"];
const nodeColour = (name, inherited = GREY) => NODE_COLOURS.get(name) ?? inherited;
const runColour = (index) => RUN_COLOURS[index % RUN_COLOURS.length];

function legend(parent, entries) {
  const line = add(parent, "p", { class: "legend muted" });
  for (const [name, colour] of entries) add(line, "i", { style: `background:${colour}` }).after(name);
}

function breakdowns() {
  section("Where each run's time went");
  const total = (run) => run.parts.reduce((sum, part) => sum + part.seconds, 0);
  const longest = Math.max(...data.runs.map(total));
  const names = [...new Set(data.runs.flatMap((run) => run.parts.map((part) => part.name)))];
  const rank = (name) => (NODE_COLOURS.has(name) ? [...NODE_COLOURS.keys()].indexOf(name) : NODE_COLOURS.size);
  const bars = add(document.body, "div", { class: "bars" });
  for (const run of data.runs) {
    add(bars, "span", {}, run.name);
    const bar = add(bars, "div", { class: "bar" });
    for (const part of [...run.parts].sort((a, b) => rank(a.name) - rank(b.name))) {
      const width = (100 * part.seconds) / longest;
      const style = `width:${width}%;background:${nodeColour(part.name)}`;
      add(bar, "div", { style, title: `${part.name}: ${figure(part.seconds)} s` }, width > 6 ? `${figure(part.seconds)} s` : "");
    }
    add(bars, "span", {}, `${figure(total(run))} s`);
  }
  const coloured = names.filter((name) => NODE_COLOURS.has(name)).sort((a, b) => rank(a) - rank(b));
  legend(document.body, [...coloured.map((name) => [name, nodeColour(name)]), ["other", GREY]]);
}

function describe(node, run) {
  const lines = [`${node.name}: ${figure(node.seconds)} s, ${figure((100 * node.seconds) / run.tree.seconds)}%`];
  if (node.calls) lines.push(`${node.calls} calls, from ${figure(node.min_seconds)} to ${figure(node.max_seconds)} s`);
  const rate = node.operations / node.seconds;
  if (rate > 0) lines.push(`${figure(rate / 1e9)} GFLOP/s` + (run.peak ? `, ${figure((100 * rate) / run.peak)}% of peak` : ""));
  return lines.join("\n");
}

// `focus` is the path from the root to the node that fills the width.
function icicle(box, run, focus) {
  box.replaceChildren();
  let rows = 0;
  const draw = (path, left, width, inherited) => {
    const node = path.at(-1);
    const colour = nodeColour(node.name, inherited);
    const style = `left:${left}%;width:${width}%;top:${24 * (path.length - 1)}px;background:${colour}`;
    const cell = add(box, "button", { style, title: describe(node, run) }, width > 3 ? `${node.name} ${figure(node.seconds)} s` : "");
    cell.addEventListener("click", () => icicle(box, run, path));
    rows = Math.max(rows, path.length);
    if (path.length < focus.length) return draw(focus.slice(0, path.length + 1), 0, 100, colour);
    // Trees summed over several devices can have children that pass their parent.
    const whole = Math.max(node.seconds, node.children.reduce((sum, child) => sum + child.seconds, 0));
    for (const child of node.children) {
      const share = (width * child.seconds) / whole;
      if (share > 0.05) draw([...path, child], left, share, colour);
      left += share;
    }
  };
  draw(focus.slice(0, 1), 0, 100, GREY);
  box.style.height = `${24 * rows}px`;
}

function icicles() {
  section("Trees");
  add(document.body, "p", { class: "muted" }, "Click a node to zoom in, and one above it to zoom out.");
  for (const run of data.runs) {
    add(add(document.body, "h3", {}, `${run.name} `), "span", { class: "muted" }, run.setting);
    if (run.summary.includes(":")) add(document.body, "p", { class: "muted" }, run.summary);
    icicle(add(document.body, "div", { class: "icicle" }), run, [{ ...run.tree, name: "all" }]);
    const list = add(document.body, "ul");
    for (const finding of run.findings) add(list, "li", {}, finding);
  }
}

function comparison() {
  section(data.runs.length > 1 ? "Comparison" : "Nodes");
  const pair = add(document.body, "div", { class: "pair" });
  for (const grid of [data.nodes, data.differences].filter((rows) => rows.length)) {
    const table = add(pair, "table");
    grid.forEach((cells, index) => {
      const row = add(table, "tr");
      for (const cell of cells) add(row, index ? "td" : "th", {}, cell);
    });
  }
  for (const note of data.notes) add(document.body, "p", { class: "muted" }, note);
}

// Each series is a list of [x, y]. With `discrete`, the values of x get a place each, evenly spaced.
function chart(parent, title, xLabel, series, { logarithmic, discrete } = {}) {
  const [width, height, left, bottom] = [510, 230, 62, 34];
  const scale = logarithmic ? Math.log10 : (y) => y;
  const usable = series.map((points) => points.filter(([, y]) => y > 0));
  const all = usable.flat();
  if (!all.length) return;
  const most = (value) => all.reduce((best, point) => Math.max(best, value(point)), -Infinity);
  const [xMax, yMax] = [most(([x]) => x) || 1, most(([, y]) => scale(y))];
  const yMin = logarithmic ? Math.min(-most(([, y]) => -scale(y)), yMax - 0.1) : 0;
  const xTicks = discrete ? [...new Set(all.map(([x]) => x))].sort((a, b) => a - b) : [0, 1, 2, 3, 4].map((tick) => Math.round((xMax * tick) / 4));
  const toX = (x) => left + (width - left - 20) * (discrete ? xTicks.indexOf(x) / (xTicks.length - 1) : x / xMax);
  const toY = (y) => 8 + ((height - bottom - 8) * (yMax - y)) / (yMax - yMin);
  const box = add(parent, "div");
  add(box, "h3", {}, title);
  const svg = add(box, "svg", { width, height, role: "img", "aria-label": title });
  for (let tick = 0; tick <= 4; ++tick) {
    const y = yMin + ((yMax - yMin) * tick) / 4;
    add(svg, "line", { x1: left, x2: toX(xMax), y1: toY(y), y2: toY(y), stroke: "var(--faint)" });
    add(svg, "text", { x: left - 6, y: toY(y) + 4, "text-anchor": "end" }, figure(logarithmic ? 10 ** y : y));
  }
  for (const x of xTicks) add(svg, "text", { x: toX(x), y: height - bottom + 15, "text-anchor": "middle" }, x);
  add(svg, "text", { x: (left + toX(xMax)) / 2, y: height - 3, "text-anchor": "middle" }, xLabel);
  usable.forEach((points, index) => {
    const places = points.map(([x, y]) => [toX(x), toY(scale(y))]);
    add(svg, "polyline", { points: places.join(" "), fill: "none", stroke: runColour(index), "stroke-width": 1.6 });
    if (places.length < 30) for (const [cx, cy] of places) add(svg, "circle", { cx, cy, r: 2.5, fill: runColour(index) });
  });
}

function curves() {
  const runs = data.runs.filter((run) => run.curve.length);
  if (!runs.length) return;
  section("Curves");
  const pair = add(document.body, "div", { class: "pair" });
  const column = (index) => runs.map((run) => run.curve.map((point) => [point[0], point[index]]));
  chart(pair, "Training perplexity", "update", column(1), { logarithmic: true });
  chart(pair, "Source tokens per second", "update", column(2));
  legend(document.body, runs.map((run, index) => [run.name, runColour(index)]));
}

function sweeps() {
  if (data.sweeps.length) section("Sweep");
  for (const { axis, unit, series } of data.sweeps) {
    chart(document.body, unit, axis, series.map((line) => line.points), { discrete: true });
    legend(document.body, series.map((line, index) => [line.name, runColour(index)]));
  }
}

sweeps();
breakdowns();
icicles();
comparison();
curves();
