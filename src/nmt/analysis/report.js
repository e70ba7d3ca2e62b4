// These functions build the report's sections, with those of report_charts.js.
const data = JSON.parse(document.getElementById("data").textContent);
const page = document.body;

const GREY = "#d3d6da";
const NODE_COLOURS = new Map([
  ["encoder", "#8ec5ea"], ["decoder", "#9fd8b0"], ["generator", "#f5bd7a"], ["generator + criterion", "#f5bd7a"],
  ["criterion", "#f0a0a0"], ["softmax", "#f0a0a0"], ["optimizer", "#c9b3e6"], ["waiting", "#ece6a0"], ["idle", "#ece6a0"],
]);
const MEMORY_COLOURS = new Map([
  ["weights", "#8ec5ea"], ["gradients", "#9fd8b0"], ["optimizer", "#c9b3e6"], ["packed copies", "#ece6a0"],
  ["activations", "#f0a0a0"], ["logits", "#f5bd7a"],
]);
const RUN_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888"];
const MARKS = new Map([["projected", "projected"], ["predicted", "predicted"], ["estimated", "unconfirmed estimate"]]);

const section = (title) => add(page, "h2", {}, title);
const aside = (text) => add(page, "p", { class: "muted" }, text);
const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
const nodeColour = (name, inherited = GREY) => NODE_COLOURS.get(name) ?? inherited;
const runColour = (index) => RUN_COLOURS[index % RUN_COLOURS.length];
const mainOf = (run) => run.tree.children.find((node) => node.name === run.main);
const marksOf = (run) => [MARKS.get(run.basis), run.starved && "starved of CPU"].filter(Boolean);
const markOf = (run) => marksOf(run).join(", ");
const titleOf = (run) => (markOf(run) ? `${run.name} (${markOf(run)})` : run.name);

function addName(parent, run) {
  parent.append(run.name);
  for (const mark of marksOf(run)) add(parent, "span", { class: "mark" }, mark);
  return parent;
}

// Lists a node and all below it, each with its path and colour.
function flatten(node, path = [], inherited = GREY) {
  const entry = { node, path: [...path, node.name], colour: nodeColour(node.name, inherited) };
  return [entry, ...node.children.flatMap((child) => flatten(child, entry.path, entry.colour))];
}

function verdict() {
  const box = add(page, "div", { class: "verdict" });
  const [run] = data.runs;
  if (data.runs.length > 1) {
    for (const text of data.verdicts) add(box, "p", { class: "lead" }, text);
    return;
  }
  addName(add(box, "p", { class: "lead" }), run).append(`: ${run.main} takes ${figure(mainOf(run).seconds)} s.`);
  for (const finding of run.findings) add(box, "p", {}, finding);
}

function breakdowns() {
  section("Where each run's time went");
  const order = [...NODE_COLOURS.keys()];
  const rank = (name) => (NODE_COLOURS.has(name) ? order.indexOf(name) : order.length);
  const rows = data.runs.map((run) => {
    const { seconds } = mainOf(run);
    const range = run.interval ? ` (${run.interval.map((factor) => figure(factor * seconds)).join(" to ")})` : "";
    const parts = run.parts.map(({ name, seconds: value }) => ({ name, value, colour: nodeColour(name) }));
    parts.sort((a, b) => rank(a.name) - rank(b.name));
    return { label: (parent) => addName(parent, run), hatched: run.basis !== "measured", total: `${figure(seconds)} s${range}`, parts };
  });
  stackedBars(page, rows, "s");
  const shown = order.filter((name) => data.runs.some((run) => run.parts.some((part) => part.name === name)));
  legend(page, [...shown.map((name) => [name, nodeColour(name)]), ["other", GREY]]);
  if (data.runs.length > 1) data.notes.forEach((note) => aside(note));
}

// The roof rises with the bandwidth until it meets the peak. A node's distance below it is what it could gain.
function roofline(parent, run) {
  const main = mainOf(run);
  const dots = flatten(main)
    .filter(({ node }) => node.innermost && node.operations > 0 && node.bytes > 0 && node.seconds > 0)
    .map((entry) => ({ ...entry, at: [entry.node.operations / entry.node.bytes, entry.node.operations / entry.node.seconds / 1e9] }));
  if (!dots.length) return;
  const [peak, bandwidth] = [run.peak / 1e9, run.bandwidth / 1e9];
  const xAxis = logAxis([Math.min(1, peak / bandwidth / 2), 2 * (peak / bandwidth), 100, ...dots.map(({ at }) => at[0])]);
  const [first, last] = [xAxis.ticks[0], Math.max(xAxis.ticks.at(-1), ...dots.map(({ at }) => at[0]))];
  const box = add(parent, "div");
  addName(add(box, "h3"), run);
  add(box, "p", { class: "muted" }, run.limits);
  const yAxis = logAxis([first * bandwidth, peak / 20, peak, ...dots.map(({ at }) => at[1])]);
  const chart = plot(box, `Roofline of ${run.name}`, "GFLOP/s against FLOP per byte", xAxis, yAxis);
  chart.line([[first, first * bandwidth], [peak / bandwidth, peak], [last, peak]], "var(--muted)", run.basis === "estimated");
  for (const { node, path, colour, at } of dots.sort((a, b) => b.node.seconds - a.node.seconds)) {
    const r = 2.5 + 11 * Math.sqrt(Math.min(node.seconds / main.seconds, 1));
    const dot = chart.dot(at, { r, fill: colour, stroke: "var(--muted)", "fill-opacity": 0.8 });
    add(dot, "title", {}, describe({ ...node, name: path.slice(1).join(".") }, run));
  }
}

function rooflines() {
  const runs = data.runs.filter((run) => run.bandwidth);
  if (!runs.length) return;
  section("Rooflines");
  aside("Each dot is a node with GEMMs, and its area is its share of the time. Point at one for its name.");
  const charts = add(page, "div", { class: "charts" });
  for (const run of runs) roofline(charts, run);
  legend(page, ["encoder", "decoder", "generator"].map((name) => [name, nodeColour(name)]));
}

function quality() {
  const metrics = [["perplexity", "Validation perplexity", logAxis], ["bleu", "Validation BLEU"], ["chrf", "Validation chrF"]];
  const runs = data.runs.map((run, index) => ({ run, colour: runColour(index) })).filter(({ run }) => Object.keys(run.quality).length);
  if (!runs.length) return;
  section("Time to quality");
  const charts = add(page, "div", { class: "charts" });
  for (const [metric, title, yAxis] of metrics) {
    const series = runs.map(({ run, colour }) => ({ points: run.quality[metric] ?? [], colour, dashed: run.basis !== "measured" }));
    lineChart(charts, title, "seconds of training", series, { yAxis });
  }
  legend(page, runs.map(({ run, colour }) => [titleOf(run), colour]));
  table(page, data.quality);
}

function memory() {
  if (!data.memory.length) return;
  section("Memory");
  const rows = data.runs.filter((run) => run.memory.length).map((run) => ({
    label: (parent) => parent.append(run.name),
    total: `${figure(sum(run.memory, (kind) => kind.bytes) / 1e6)} MB`,
    parts: run.memory.flatMap((kind) => {
      const colour = MEMORY_COLOURS.get(kind.name) ?? GREY;
      const parts = kind.modules.length ? kind.modules.map(({ name, bytes }) => [`${kind.name}, ${name}`, bytes]) : [[kind.name, kind.bytes]];
      return parts.map(([name, bytes]) => ({ name, value: bytes / 1e6, colour }));
    }),
  }));
  if (rows.length) {
    stackedBars(page, rows, "MB");
    legend(page, [...MEMORY_COLOURS, ["other", GREY]]);
    aside("Each kind is split into the encoder, the decoder and the generator, as far as they have it.");
  }
  const details = add(page, "details", rows.length ? {} : { open: "" });
  add(details, "summary", {}, "Each kind and module, and the peak");
  table(details, data.memory);
}

// The grid has three columns for each run but the first, which become one cell of two lines.
function comparison() {
  if (data.runs.length < 2) return;
  section("Node by node");
  aside("Under each time are its speed-up over the first run, and its part of the whole difference.");
  const rows = data.nodes.map((cells, index) => {
    if (index === 0) return [cells[0], ...data.runs.map((run) => [run.name, markOf(run)])];
    const later = data.runs.slice(1).map((_, run) => cells.slice(2 + 3 * run, 5 + 3 * run));
    return [cells[0], cells[1], ...later.map(([time, ...ratios]) => [time, ratios.filter(Boolean).join(", ")])];
  });
  const shallow = rows.filter(([name]) => !/^ {6}(?!generator|criterion)|^ *waiting$/.test(name));
  table(page, shallow);
  if (shallow.length === rows.length) return;
  const details = add(page, "details");
  add(details, "summary", {}, "All nodes");
  table(details, rows);
}

function conditions() {
  const grids = [data.conditions, data.differences].filter((grid) => grid.length);
  if (!grids.length) return;
  section("Conditions");
  const tables = add(page, "div", { class: "tables" });
  for (const grid of grids) table(tables, grid);
}

function rateOf(node) {
  if (!(node.seconds > 0)) return "";
  if (node.operations > 0) return `${figure(node.operations / node.seconds / 1e9)} GFLOP/s`;
  return node.bytes > 0 ? `${figure(node.bytes / node.seconds / 1e9)} GB/s` : "";
}

const boundOf = (node) => (node.bound && node.seconds > 0 ? `${percent(node.least_seconds / node.seconds)} of its ${node.bound} bound` : "");

function describe(node, run) {
  const calls = node.calls ? `${node.calls} calls, from ${figure(node.min_seconds)} to ${figure(node.max_seconds)} s` : "";
  const share = percent(node.seconds / mainOf(run).seconds);
  return [`${node.name}: ${figure(node.seconds)} s, ${share} of ${run.main}`, calls, rateOf(node), boundOf(node)].filter(Boolean).join("\n");
}

// `focus` is the path from the root to the node that fills the width.
function icicle(box, run, focus) {
  box.replaceChildren();
  let rows = 0;
  const draw = (path, left, width, inherited) => {
    const node = path.at(-1);
    const colour = nodeColour(node.name, inherited);
    const style = `left:${left}%;width:${width}%;top:${24 * (path.length - 1)}px;background-color:${colour}`;
    const cell = add(box, "button", { style, title: describe(node, run), "aria-label": node.name });
    const labels = [node.name, `${figure(node.seconds)} s`, percent(node.seconds / mainOf(run).seconds), rateOf(node)];
    labelToFit(cell, (path.length > 1 ? [4, 3, 2, 1] : [2]).map((count) => labels.slice(0, count).filter(Boolean).join(" · ")));
    cell.addEventListener("click", () => icicle(box, run, path));
    rows = Math.max(rows, path.length);
    if (path.length < focus.length) return draw(focus.slice(0, path.length + 1), 0, 100, colour);
    // Trees summed over several devices can have children that pass their parent.
    const whole = Math.max(node.seconds, sum(node.children, (child) => child.seconds));
    for (const child of node.children) {
      const share = (width * child.seconds) / whole;
      if (share > 0.05) draw([...path, child], left, share, colour);
      left += share;
    }
  };
  draw(focus.slice(0, 1), 0, 100, GREY);
  box.style.height = `${24 * rows}px`;
}

function nodeTable(parent, run) {
  const rows = run.tree.children.flatMap((top) => flatten(top).map(({ node, path }) => [
    "  ".repeat(path.length - 1) + node.name,
    figure(node.seconds),
    top.seconds > 0 ? percent(node.seconds / top.seconds) : "",
    rateOf(node),
    boundOf(node),
    node.bound ? figure(node.seconds - node.least_seconds) : "",
  ]));
  const heading = ["node", "seconds", "share", "rate", "runs at", "could save, s"];
  const used = heading.map((_, column) => rows.some((cells) => cells[column]));
  table(parent, [heading, ...rows].map((cells) => cells.filter((_, column) => used[column])));
}

function trees() {
  section("Trees");
  aside("Click a node to zoom in, and one above it to zoom out.");
  for (const run of data.runs) {
    add(addName(add(page, "h3"), run), "span", { class: "muted" }, ` ${run.setting}`);
    if (run.summary.includes(":")) aside(run.summary);
    icicle(add(page, "div", { class: run.basis === "measured" ? "icicle" : "icicle unmeasured" }), run, [{ ...run.tree, name: "all" }]);
    const list = add(page, "ul");
    if (data.runs.length > 1) for (const finding of run.findings) add(list, "li", {}, finding);
    const details = add(page, "details", data.runs.length > 1 ? {} : { open: "" });
    add(details, "summary", {}, "Each node's share and rate");
    nodeTable(details, run);
  }
}

function curves() {
  const runs = data.runs.map((run, index) => ({ run, colour: runColour(index) })).filter(({ run }) => run.curve.length);
  if (!runs.length) return;
  section("Training curves");
  const charts = add(page, "div", { class: "charts" });
  const column = (index) => runs.map(({ run, colour }) => ({ points: run.curve.map((point) => [point[0], point[index]]), colour }));
  lineChart(charts, "Training perplexity", "update", column(1), { yAxis: logAxis });
  lineChart(charts, "Source tokens per second", "update", column(2));
  legend(page, runs.map(({ run, colour }) => [titleOf(run), colour]));
}

function sweeps() {
  if (!data.sweeps.length) return;
  section("Speed against each setting");
  if (data.runs.some((run) => run.basis === "projected")) aside("The speeds of the runs that are marked so above are projected.");
  const charts = add(page, "div", { class: "charts" });
  for (const { axis, unit, series } of data.sweeps) {
    const lines = series.map(({ points }, index) => ({ points, colour: runColour(index) }));
    legend(lineChart(charts, unit, axis, lines, { xAxis: discreteAxis }), series.map(({ name }, index) => [name, runColour(index)]));
  }
}

for (const build of [verdict, breakdowns, sweeps, rooflines, quality, memory, comparison, conditions, trees, curves]) build();
