// These functions build the report's sections, with those of charts.js and nodes.js.
const data = JSON.parse(document.getElementById("data").textContent);
const page = document.body;

// Nodes have the light colours, runs the dark ones, and the kinds of memory the shades of one more.
const RUN_COLOURS = ["#2563c9", "#d6336c", "#0b8a7a", "#a9690f", "#8e44c9", "#6b7f8c"];
const MEMORY_SHADES = ["#8d9bb5", "#dfe4ee", "#a5b0c6", "#f0f2f7", "#bcc5d6", "#98a5bd", "#d0d7e4", "#b0bace"];
const MARKS = new Map([["projected", "projected"], ["predicted", "predicted"], ["estimated", "estimate"]]);

const section = (title) => add(page, "h2", {}, title);
const aside = (text) => add(page, "p", { class: "muted" }, text);
const runColour = (index) => RUN_COLOURS[index % RUN_COLOURS.length];
const inWords = (items) => new Intl.ListFormat("en").format(items);

for (const [index, run] of data.runs.entries()) {
  run.index = index;
  run.main = childOf(run.tree, data.main);
  run.hatched = MARKS.has(run.basis);
  run.label = (parent) => {
    parent.append(run.name);
    if (run.hatched) add(parent, "span", { class: "mark" }, MARKS.get(run.basis));
    return parent;
  };
}

// A log without profile lines has no tree, and shows only in the curves.
const profiled = data.runs.filter((run) => run.main);
const isBrief = data.unit === "seconds" && Math.max(...profiled.map((run) => run.main.seconds)) < 0.5;
const UNITS = { seconds: ["s", "seconds"], "microseconds per token": ["µs", "µs a token"], "milliseconds per step": ["ms", "ms a step"] };
const [unit, unitTitle] = isBrief ? ["ms", "ms"] : UNITS[data.unit];
if (isBrief) for (const run of profiled) run.scale = 1e3;
const mainRow = profiled.length ? topRow(childOf(data.outline, data.main), profiled) : null;
const opened = mainRow && firstOpened(mainRow, profiled);

// Lists a node and all below it, each with its path. A node has the colour of the part of the main node that it is in.
function flatten(node, path = [], inherited = GREY) {
  const entry = { node, path: [...path, node.name] };
  entry.colour = colourAt(entry.path, inherited);
  return [entry, ...node.children.flatMap((child) => flatten(child, entry.path, entry.colour))];
}

function colourAt(path, inherited) {
  if (path.length !== 2) return inherited;
  return mainRow.parts.find((part) => part.name === path[1])?.colour ?? KNOWN_COLOURS.get(path[1]) ?? GREY;
}

// Draws the verdicts, and returns their further sentences, which several of them may share.
function headline(box, baseline) {
  const [run] = data.runs;
  const asides = new Set();
  if (data.runs.length > 1) {
    const others = data.runs.filter((other) => other !== baseline);
    for (const other of others) {
      const [fact, ...more] = other.verdicts[baseline.index].text.split(/(?<=\.) (?=The noise of |Also, )/);
      add(box, "h1", others.length > 2 ? { class: "several" } : {}, fact);
      for (const sentence of more) asides.add(sentence);
    }
  } else if (run.main) {
    const when = run.epoch ? ` in epoch ${run.epoch}` : "";
    run.label(add(box, "h1")).append(`: ${data.main} takes ${figure(run.main.seconds * run.scale)} ${unit}${when}.`);
  } else {
    add(box, "h1", {}, run.speed ? `${run.name} trains ${figure(run.speed)} source tokens a second.` : run.name);
  }
  return asides;
}

// A difference that noise or the machine can explain has no node to blame.
function marksAgainst(baseline) {
  return profiled.map((run, index) => {
    const isReal = run !== baseline && baseline.main && ["different", "unknown"].includes(run.verdicts[baseline.index].kind);
    return isReal ? explainingParts(mainRow, profiled, profiled.indexOf(baseline), index) : [];
  });
}

function answer(box, baseline) {
  box.replaceChildren();
  const notes = [...headline(box, baseline), ...data.notes];
  const marks = marksAgainst(baseline);
  const reasons = marks.flat().map(({ row, part }) => `${row.name} (${percent(part)})`);
  const against = sum(marks.flat(), ({ part }) => part) > 1.05 ? " Other nodes go the other way." : "";
  if (profiled.length === 2 && reasons.length) add(box, "p", {}, `◆ The difference comes from ${inWords(reasons)}.${against}`);
  if (profiled.length > 2 && reasons.length) add(box, "p", {}, "◆ marks the nodes that explain each difference.");
  if (data.runs.length === 1) for (const finding of data.runs[0].findings) add(box, "p", {}, finding);
  if (notes.length) add(box, "ul", { class: "notes" }).append(...notes.map((note) => add(box, "li", {}, note)));
  if (!mainRow) return;
  const panels = add(box, "div", { class: "panels" });
  const views = [["By share", ""], [data.unit === "seconds" ? "By time" : `By ${data.unit}`, unit]];
  for (const [title, shown] of profiled.length > 1 ? views : views.slice(0, 1)) {
    const panel = add(panels, "div");
    add(panel, "h3", {}, title);
    partBars(panel, mainRow, profiled, shown);
  }
  legend(box, mainRow.parts.map((part) => [part.name, part.colour]));
  const rows = marks.map((parts) => parts.map(({ row }) => row));
  nodeTable(box, mainRow, profiled, { unit: unitTitle, opened, baseline: Math.max(0, profiled.indexOf(baseline)), marks: rows });
  if (data.costs.length) add(box, "p", {}, `An epoch costs ${inWords(data.runs.map((run) => `${figure(data.costs[run.index])} for ${run.name}`))}.`);
}

function firstScreen() {
  const header = add(page, "header");
  add(header, "span", {}, "nmt profile");
  const box = add(page, "div", { id: "answer" });
  answer(box, data.runs[0]);
  if (data.runs.length === 1) return;
  const choice = add(add(header, "label", {}, "Baseline "), "select");
  for (const run of data.runs) add(choice, "option", {}, run.name);
  choice.addEventListener("change", () => answer(box, data.runs[choice.selectedIndex]));
}

function activity() {
  if (!data.activity.length) return;
  section("Busy and idle time");
  table(page, data.activity);
}

// The roof rises with the bandwidth until it meets the peak. A node's distance below it is what it could gain.
function roofline(parent, run) {
  const dots = flatten(run.main)
    .filter(({ node }) => node.innermost && node.operations > 0 && node.bytes > 0 && node.seconds > 0)
    .map((entry) => ({ ...entry, at: [entry.node.operations / entry.node.bytes, entry.node.operations / entry.node.seconds / 1e9] }))
    .sort((a, b) => b.node.seconds - a.node.seconds);
  if (!dots.length) return;
  const [peak, bandwidth] = [run.peak / 1e9, run.bandwidth / 1e9];
  const xAxis = logAxis([Math.min(1, peak / bandwidth / 2), 2 * (peak / bandwidth), 100, ...dots.map(({ at }) => at[0])]);
  const [first, last] = [xAxis.ticks[0], Math.max(xAxis.ticks.at(-1), ...dots.map(({ at }) => at[0]))];
  const box = add(parent, "div");
  run.label(add(box, "h3"));
  add(box, "p", { class: "muted" }, run.limits);
  const yAxis = logAxis([first * bandwidth, peak / 20, peak, ...dots.map(({ at }) => at[1])]);
  plot(box, { title: `Roofline of ${run.name}`, xLabel: "FLOP per byte", yLabel: "GFLOP/s", xAxis, yAxis, height: 320 }, (chart) => {
    chart.line([[first, first * bandwidth], [peak / bandwidth, peak], [last, peak]], "var(--muted)", run.basis === "estimated");
    const nameOf = (path) => path.slice(path[1] === "generator + criterion" ? 2 : 1).map((name) => name.split(" ")[0]).join(".");
    for (const { node, path, colour, at } of dots) {
      const r = 2.5 + 11 * Math.sqrt(Math.min(node.seconds / run.main.seconds, 1));
      add(chart.dot(at, { r, fill: colour, stroke: "var(--muted)", "fill-opacity": 0.8 }), "title", {}, describe({ ...node, name: nameOf(path) }, run));
    }
    for (const { path, at } of dots.slice(0, 6)) chart.name(at, nameOf(path));
  });
}

function rooflines() {
  const runs = profiled.filter((run) => run.bandwidth);
  if (!runs.length) return;
  section("Rooflines");
  aside("Each dot is a node with GEMMs, and its area is its share of the time. The largest are named. Point at any for its figures.");
  const charts = add(page, "div", { class: "panels" });
  for (const run of runs) roofline(charts, run);
}

function curves() {
  const runs = data.runs.filter((run) => run.curve.length || Object.keys(run.quality).length);
  if (!runs.length) return;
  section("Curves");
  const charts = add(page, "div", { class: "panels" });
  const series = (pointsOf) => runs.map((run) => ({ points: pointsOf(run), colour: runColour(run.index), dashed: run.hatched }));
  const column = (index) => series((run) => run.curve.map((point) => [point[0], point[index]]));
  lineChart(charts, "Training perplexity", "update", column(1), { yAxis: logAxis });
  lineChart(charts, "Source tokens a second", "update", column(2));
  for (const [metric, title, yAxis] of [["perplexity", "perplexity", logAxis], ["bleu", "BLEU"], ["chrf", "chrF"]])
    lineChart(charts, `Validation ${title}`, "seconds of training", series((run) => run.quality[metric] ?? []), { yAxis });
  if (data.runs.length > 1) legend(page, runs.map((run) => [run.name, runColour(run.index)]));
  table(page, data.quality);
}

function memory() {
  if (!data.memory.length) return;
  section("Memory");
  const kinds = [...new Set(data.runs.flatMap((run) => run.memory.map((kind) => kind.name)))];
  const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;
  const rows = data.runs.filter((run) => run.memory.length).map((run) => ({
    label: (parent) => parent.append(run.name),
    total: megabytes(sum(run.memory, (kind) => kind.bytes)),
    parts: run.memory.map(({ name, bytes }) => {
      return { name, value: bytes, text: megabytes(bytes), colour: MEMORY_SHADES[kinds.indexOf(name) % MEMORY_SHADES.length] };
    }),
  }));
  if (rows.length) stackedBars(page, rows, true);
  const details = add(page, "details", rows.length ? {} : { open: "" });
  add(details, "summary", {}, "Each kind and module, and the peak");
  table(details, data.memory);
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
  const calls = node.calls ? `${figure(node.calls)} calls${node.max_seconds ? `, from ${figure(node.min_seconds)} to ${figure(node.max_seconds)} s` : ""}` : "";
  const share = run.main.seconds > 0 ? `, ${percent(node.seconds / run.main.seconds)} of ${data.main}` : "";
  return [`${node.name}: ${figure(node.seconds)} s${share}`, calls, rateOf(node), boundOf(node)].filter(Boolean).join("\n");
}

// `focus` is the path from the main node to the node that fills the width.
function icicle(box, run, focus) {
  box.replaceChildren();
  let rows = 0;
  const draw = (path, left, width, inherited) => {
    const node = path.at(-1);
    const colour = colourAt(path.map(({ name }) => name), inherited);
    const style = `left:${left}%;width:${width}%;top:${26 * (path.length - 1)}px;background-color:${colour}`;
    const cell = add(box, "button", { style, title: describe(node, run), "aria-label": node.name });
    const labels = [node.name, `${figure(node.seconds * run.scale)} ${unit}`, percent(node.seconds / run.main.seconds || 0), rateOf(node)];
    labelToFit(cell, [4, 3, 2, 1].map((count) => labels.slice(0, count).filter(Boolean).join(" · ")));
    cell.addEventListener("click", () => icicle(box, run, path));
    rows = Math.max(rows, path.length);
    if (path.length < focus.length) return draw(focus.slice(0, path.length + 1), 0, 100, colour);
    // Trees summed over several devices can have children that pass their parent.
    const whole = Math.max(node.seconds, sum(node.children, (child) => child.seconds));
    for (const child of node.children) {
      const share = (width * child.seconds) / whole;
      if (share > 0.3) draw([...path, child], left, share, colour);
      left += share;
    }
  };
  draw(focus.slice(0, 1), 0, 100, GREY);
  box.style.height = `${26 * rows}px`;
}

function everyNode(parent, run) {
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
  if (!profiled.length) return;
  section("Trees");
  aside("Click a node to zoom in, and one above it to zoom out.");
  const told = new Set(data.runs.length === 1 ? data.runs[0].findings : []);
  for (const run of profiled) {
    add(run.label(add(page, "h3")), "span", { class: "muted" }, ` ${run.setting}`);
    if (run.summary.includes(":")) aside(run.summary);
    icicle(add(page, "div", { class: run.hatched ? "icicle unmeasured" : "icicle" }), run, [run.main]);
    const list = add(page, "ul");
    for (const finding of run.findings.filter((text) => !told.has(text))) told.add(add(list, "li", {}, finding).textContent);
    const tables = add(page, "div", { class: "tables" });
    for (const grid of run.tables) table(tables, grid);
    const details = add(page, "details");
    add(details, "summary", {}, "Every node");
    everyNode(details, run);
  }
}

function sweeps() {
  if (!data.sweeps.length) return;
  section("Speed against each setting");
  const charts = add(page, "div", { class: "panels" });
  for (const { axis, unit: title, series } of data.sweeps) {
    const lines = series.map(({ points }, index) => ({ points, colour: runColour(index) }));
    legend(lineChart(charts, title, axis, lines, { xAxis: discreteAxis }), series.map(({ name }, index) => [name, runColour(index)]));
  }
}

for (const build of [firstScreen, activity, sweeps, curves, trees, rooflines, memory, conditions]) build();
