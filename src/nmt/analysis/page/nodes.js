// These functions draw the nodes of one run or of several, for the report and for the page of a running job. A run has its
// `main` node, a `scale` from seconds to the unit that is shown, a `label(parent)`, and perhaps a `hatched` flag.

const GREY = "#d3d6da";
const REST = "the rest";
const LEAST_SHARE = 0.01;
const KNOWN_COLOURS = new Map([
  ["encoder", "#8ec5ea"], ["decoder", "#9fd8b0"], ["decoder without generator", "#9fd8b0"],
  ["generator + criterion", "#f5bd7a"], ["generator", "#f5bd7a"], ["criterion", "#f9dcb4"], ["softmax", "#f9dcb4"],
  ["optimizer", "#c9b3e6"],
]);
const FURTHER_COLOURS = ["#f0a8b8", "#7fd3cf", "#e3dd86", "#aab4f0", "#d9b99b", "#bfdc8c", "#e6b3e0", "#a9c7cf"];

const childOf = (node, name) => node?.children.find((child) => child.name === name);

// Returns the rows under a row: the outline's children that matter in some run, and then the rest. A row has a `name`, and for
// each run its `nodes` and `seconds`, which are undefined where the run lacks it. Below the top, two runs must have a node.
function rowsUnder(row, runs) {
  const needed = row.depth === 0 ? 1 : Math.min(2, runs.length);
  const matters = ({ seconds }, least = LEAST_SHARE) => seconds.some((time, run) => time > 0 && time >= least * runs[run].main.seconds);
  const rows = row.outline.children
    .map((outline) => {
      const nodes = row.nodes.map((node) => childOf(node, outline.name));
      const seconds = nodes.map((node) => node?.seconds);
      return { name: outline.name, path: `${row.path}\n${outline.name}`, outline, nodes, seconds, depth: row.depth + 1, colour: row.colour };
    })
    .filter((one) => one.nodes.filter(Boolean).length >= needed && matters(one));
  if (!rows.length && row.depth > 0) return rows;
  const isSplit = (run) => row.depth === 0 || rows.some((one) => one.nodes[run]);
  const seconds = row.seconds.map((time, run) => (isSplit(run) ? Math.max(0, time - sum(rows, (one) => one.seconds[run] ?? 0)) : undefined));
  // The rest of a run that lacks one of the rows may hold that row's work, so it matches only that of a run that lacks the same.
  const shapes = runs.map((_, run) => rows.map((one) => Boolean(one.nodes[run])).join());
  const rest = { name: REST, outline: { children: [] }, nodes: [], seconds, depth: row.depth + 1, colour: GREY, shapes };
  return matters(rest, row.depth === 0 ? 0.001 : LEAST_SHARE) ? [...rows, rest] : rows;
}

// Returns the main node's row, with its `parts`. Each part has one colour, which every node under it shares.
function topRow(outline, runs) {
  const top = { name: outline.name, path: "", outline, nodes: runs.map((run) => run.main), seconds: runs.map((run) => run.main.seconds), depth: 0 };
  top.parts = rowsUnder(top, runs);
  let further = 0;
  for (const part of top.parts) part.colour ??= KNOWN_COLOURS.get(part.name) ?? FURTHER_COLOURS[further++ % FURTHER_COLOURS.length];
  return top;
}

function partBars(parent, top, runs, unit) {
  const rows = runs.map((run, index) => {
    const whole = Math.max(run.main.seconds, sum(top.parts, (part) => part.seconds[index] ?? 0));
    const parts = top.parts.filter((part) => part.seconds[index] > 0).map(({ name, colour, seconds }) => {
      const value = unit ? seconds[index] * run.scale : seconds[index] / whole;
      return { name, colour, value, text: unit ? `${figure(value)} ${unit}` : percent(value) };
    });
    return { label: run.label, hatched: run.hatched, parts, total: unit ? `${figure(run.main.seconds * run.scale)} ${unit}` : "" };
  });
  stackedBars(parent, rows);
}

// Returns a row's speed-up over the baseline and its part of the whole difference, each of which may not be finite.
function ratios(row, runs, baseline, run) {
  const isUnlike = row.shapes?.[baseline] !== row.shapes?.[run];
  const [before, after] = [baseline, run].map((index) => (isUnlike ? NaN : row.seconds[index] * runs[index].scale));
  const [first, second] = [baseline, run].map((index) => runs[index].main.seconds * runs[index].scale);
  return { speedUp: before / after, part: (before - after) / (first - second) };
}

// Returns the fewest parts that make up two thirds of the difference between two runs.
function explainingParts(top, runs, baseline, run) {
  const ranked = top.parts.map((row) => ({ row, ...ratios(row, runs, baseline, run) })).filter(({ part }) => part >= 0.1 && Number.isFinite(part));
  ranked.sort((a, b) => b.part - a.part);
  return ranked.filter((_, index) => sum(ranked.slice(0, index), ({ part }) => part) < 2 / 3);
}

function ratioCells(line, { speedUp, part }, isMarked) {
  const tone = speedUp > 1.05 ? "faster" : speedUp < 1 / 1.05 ? "slower" : "";
  const text = speedUp > 0 && Number.isFinite(speedUp) ? `${speedUp < 0.1 ? speedUp.toPrecision(2) : speedUp.toFixed(speedUp >= 10 ? 1 : 2)}×` : "";
  add(line, "td", { class: tone }, text);
  add(line, "td", {}, Number.isFinite(part) ? `${isMarked ? "◆ " : ""}${percent(part)}` : "");
}

// Draws a table of the nodes, whose rows open and close. `opened` holds the paths of the open ones, and `marks` has a list of
// rows for each run.
function nodeTable(parent, top, runs, { unit, opened, baseline = 0, marks = [] }) {
  const element = add(add(parent, "div", { class: "scrolls" }), "table", { class: runs.length > 1 ? "nodes compares" : "nodes" });
  const order = [baseline, ...runs.keys()].filter((run, index) => index === 0 || run !== baseline);
  const addRow = (row) => {
    const rows = row.parts ?? rowsUnder(row, runs);
    const isOpen = row.depth === 0 || opened.has(row.path);
    const kind = marks.some((marked) => marked.includes(row)) ? "marked" : ["whole", ""][row.depth] ?? "inner";
    const line = add(element, "tr", { class: kind });
    const name = add(add(line, "td"), "span", { class: "name", style: `padding-left:${Math.max(0, row.depth - 1)}em` });
    if (row.depth > 0) {
      const toggle = add(name, "button", rows.length ? { "aria-expanded": isOpen, "aria-label": row.name } : { disabled: "", "aria-hidden": true });
      if (rows.length) toggle.append(isOpen ? "▾" : "▸");
      toggle.addEventListener("click", () => {
        if (!opened.delete(row.path)) opened.add(row.path);
        const place = [...element.rows].indexOf(line);
        draw();
        element.rows[place].querySelector("button").focus();
      });
      if (row.depth === 1) swatch(name, row.colour);
    }
    name.append(row.name);
    for (const run of order) {
      const share = row.seconds[run] / runs[run].main.seconds;
      add(line, "td", {}, row.seconds[run] === undefined ? "" : cellFigure(row.seconds[run] * runs[run].scale));
      const style = Number.isFinite(share) && row.depth > 0 ? `--share:${Math.min(share, 1)};--colour:${row.colour}` : "";
      add(line, "td", { class: "share", style }, Number.isFinite(share) ? percent(share) : "");
      if (run !== baseline) ratioCells(line, ratios(row, runs, baseline, run), marks[run]?.includes(row));
    }
    if (isOpen) rows.forEach(addRow);
  };
  const draw = () => {
    element.replaceChildren();
    const [names, units] = [runs.length > 1 && add(element, "tr", {}), add(element, "tr", { class: "units" })];
    for (const line of [names, units].filter(Boolean)) add(line, "th");
    for (const run of order) {
      if (names) runs[run].label(add(names, "th", { class: "run", colspan: run === baseline ? 2 : 4 }));
      add(units, "th", {}, unit);
      add(units, "th", { class: "share" }, "share");
      if (run !== baseline) for (const title of ["speed-up", "of difference"]) add(units, "th", {}, title);
    }
    addRow(top);
  };
  draw();
}

// The parts start open if that leaves the table short.
function firstOpened(top, runs) {
  const count = sum(top.parts, (part) => 1 + rowsUnder(part, runs).length);
  return new Set(count <= 14 ? top.parts.map((part) => part.path) : []);
}
