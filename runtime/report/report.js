// Draws report.html. The run's own text only ever goes into text nodes.
"use strict";

const run = JSON.parse(document.getElementById("run").textContent);
const { facts } = run;
const RELOAD_SECONDS = 30;

// Numbers

const whole = (x) => x.toLocaleString("en-US");
const percent = (x) => `${+(100 * x).toFixed(1)}%`;

function figure(x, digits = 4) {
  if (!Number.isFinite(x)) return "not finite";
  const size = Math.abs(x);
  if (size !== 0 && (size < 1e-3 || size >= 1e15))
    return (+x.toPrecision(digits)).toExponential().replace("+", "");
  const notation = size >= 1e4 ? "compact" : "standard";
  return x.toLocaleString("en-US", { notation, maximumSignificantDigits: digits });
}

function duration(seconds) {
  if (seconds < 1e-3) return `${figure(1e6 * seconds, 3)} µs`;
  if (seconds < 1) return `${figure(1e3 * seconds, 3)} ms`;
  if (seconds < 60) return `${figure(seconds, 3)} s`;
  const [large, small, count] = seconds < 3600 ? ["m", "s", seconds] : ["h", "m", seconds / 60];
  return `${Math.floor(count / 60)}${large} ${Math.floor(count % 60)}${small}`;
}

// A long run's values come in buckets, each of which is one point.
const series = new Map(Object.entries(run.series).map(([key, { last, buckets }]) => {
  const points = buckets.map(([from, to, count, finite, mean, least, most]) =>
    ({ from, to, step: (from + to) / 2, count, finite, mean, least, most }));
  const total = points.reduce((sum, point) => sum + point.finite * point.mean, 0);
  const count = points.reduce((sum, point) => sum + point.finite, 0);
  return [key, { last, points, total, count }];
}));
const total = (key) => series.get(key)?.total ?? 0;

// Elements

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function toned(element, colour) {
  element.style.setProperty("--tone", `var(--${colour})`);
  return element;
}

const find = (selector) => document.querySelector(selector);
const legend = (colour, label, value) =>
  toned(make("span", "key", `${label} `, make("b", "", value)), colour);

// Charts

function findTicks(low, high, most, finest = 0) {
  const rough = Math.max((high - low) / most, finest);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const gap = unit * [1, 2, 5, 10].find((factor) => unit * factor >= rough);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, i) => (first + i) * gap);
}

function findLogTicks(low, high, most) {
  if (high - low < 0.7) return findTicks(10 ** low, 10 ** high, most);
  if (high - low > most / 2) return findTicks(low, high, most, 1).map((power) => 10 ** power);
  return findTicks(Math.floor(low), high, Infinity, 1)
    .flatMap((power) => [1, 2, 5].map((factor) => factor * 10 ** power))
    .filter((tick) => tick >= 10 ** low && tick <= 10 ** high);
}

// The range of the means, with the extremes as far as they do not flatten the line.
function findRange(points, scale) {
  const values = (key) => points.map((point) => scale(point[key])).filter(Number.isFinite);
  if (!values("mean").length) return [0, 1];
  let [low, high] = [Math.min(...values("mean")), Math.max(...values("mean"))];
  const reach = high - low;
  low = Math.max(Math.min(low, ...values("least")), low - reach);
  high = Math.min(Math.max(high, ...values("most")), high + reach);
  const margin = high - low > 1e-5 * Math.abs(high) ? (high - low) / 20 : Math.abs(high) / 10 || 1;
  return [low >= 0 ? Math.max(low - margin, 0) : low - margin, high + margin];
}

function drawLine({ points, colour, dotted }, x, y, floor) {
  const stretches = [[]];
  for (const point of points)
    if (point.finite && Number.isFinite(y(point.mean))) stretches.at(-1).push(point);
    else stretches.push([]);
  const trace = (part, key) => part.map((point) => `${x(point.step)},${y(point[key]) || floor}`);
  const outline = (part) => [...trace(part, "most"), ...trace(part, "least").reverse()];
  const shapes = stretches.flatMap((part) => [
    `<polygon class="band" points="${outline(part)}"/>`,
    `<polyline class="line" points="${trace(part, "mean")}"/>`,
    ...(part.length === 1 || (dotted && points.length <= 60) ? part : []).map(
      (point) => `<circle class="dot" r="3" cx="${x(point.step)}" cy="${y(point.mean)}"/>`),
  ]);
  const gaps = points.filter((point) => point.finite < point.count)
    .map((point) => `<path class="gap" d="M${x(point.step)} ${floor}v-6"/>`);
  return `<g style="--tone: var(--${colour})">${shapes.join("")}${gaps.join("")}</g>`;
}

function drawPlot(plot, lines, isLog) {
  const [width, floor] = [plot.clientWidth, plot.clientHeight - 22];
  const points = lines.flatMap((line) => line.points);
  const scale = isLog ? Math.log10 : (value) => value;
  const [low, high] = findRange(points.filter((point) => point.finite), scale);
  const ticks = (isLog ? findLogTicks : findTicks)(low, high, floor / 32);
  const labels = ticks.map((tick) => figure(tick, 6));
  const left = 12 + 6.5 * Math.max(4, ...labels.map((label) => label.length));
  const first = Math.max(series.get("loss")?.points[0].from - 1 || 0, 0);
  const last = Math.max(run.step, first + 1);
  const x = (step) => +(left + (width - left - 14) * (step - first) / (last - first)).toFixed(1);
  const height = (value) => Math.min(Math.max((scale(value) - low) / (high - low), 0), 1);
  const y = (value) =>
    isLog && value <= 0 ? NaN : +(floor - (floor - 6) * height(value)).toFixed(1);

  const rules = ticks.map((tick, i) => `<path class="rule" d="M${left} ${y(tick)}H${width}"/>
    <text x="${left - 8}" y="${y(tick) + 4}" text-anchor="end">${labels[i]}</text>`);
  const steps = findTicks(first, last, width / 70, 1).map((step) =>
    `<text x="${x(step)}" y="${floor + 17}" text-anchor="middle">${figure(step, 6)}</text>`);
  const drawn = lines.map((line) => drawLine(line, x, y, floor));
  plot.innerHTML = `<svg>${[...rules, ...steps, ...drawn].join("")}</svg>`;
  plot.onpointerleave = () => plot.replaceChildren(plot.firstChild);
  plot.onpointermove = (event) => showTip(plot, lines, x, event);
}

function showTip(plot, lines, x, event) {
  const at = event.clientX - plot.getBoundingClientRect().left;
  const distance = (point) => Math.abs(x(point.step) - at);
  const nearest = lines.map((line) =>
    line.points.reduce((best, point) => (distance(point) < distance(best) ? point : best)));
  const name = ({ from, to }) => (from < to ? `steps ${whole(from)}–` : "step ") + whole(to);
  const tip = make("div", "tip", ...nearest.map((point, i) =>
    legend(lines[i].colour, name(point), figure(point.mean))));
  const cursor = make("div", "cursor");
  const place = x(nearest[0].step);
  plot.replaceChildren(plot.firstChild, cursor, tip);
  cursor.style.left = `${place}px`;
  const fits = place + tip.offsetWidth + 10 < plot.clientWidth;
  tip.style.left = `${Math.max(fits ? place + 10 : place - tip.offsetWidth - 10, 0)}px`;
}

const charted = new Set();

// Each of `wanted` has a key and a colour. Those that the run has not logged are left out.
function addChart(title, wanted, { className = "", canLog = false } = {}) {
  const lines = wanted.filter(({ key }) => series.has(key))
    .map((line) => ({ ...line, ...series.get(line.key) }));
  wanted.forEach(({ key }) => charted.add(key));
  if (!lines.length) return;
  const plot = make("div", "plot");
  plot.setAttribute("role", "img");
  plot.setAttribute("aria-label", `${title}, by step`);
  let isLog = false;
  const keys = lines.map((line) => legend(line.colour, line.label ?? "last", figure(line.last)));
  const head = make("figcaption", "row", make("h2", "", title), make("div", "row", ...keys));
  if (canLog) {
    const button = head.firstChild.appendChild(make("button", "", "log"));
    button.title = "Logarithmic scale";
    button.onclick = () => {
      button.setAttribute("aria-pressed", (isLog = !isLog));
      drawPlot(plot, lines, isLog);
    };
  }
  find("#charts").append(make("figure", `card ${className}`, head, plot));
  drawPlot(plot, lines, isLog); // The observer waits for a frame, which a hidden tab never gets.
  new ResizeObserver(() => drawPlot(plot, lines, isLog)).observe(plot);
}

function addCharts() {
  addChart("Loss", [
    { key: "loss", label: "training", colour: "blue" },
    { key: "val_loss", label: "validation", colour: "orange", dotted: true },
  ], { className: "wide", canLog: true });
  addChart("Learning rate", [{ key: "lr", colour: "purple" }]);
  addChart("Gradient norm", [{ key: "grad_norm", colour: "teal" }], { canLog: true });
  addChart("Speed, in tokens/s", [{ key: "tokens_per_s", colour: "green" }]);
  addChart("Loss scale", [{ key: "loss_scale", colour: "purple" }], { canLog: true });
  for (const key of series.keys())
    if (!charted.has(key) && !/^(time\..*|tflops|mfu|skipped)$/.test(key))
      addChart(key, [{ key, colour: "blue" }]);
}

// Totals and settings

function addTotal(label, value, note) {
  find("#totals").append(
    make("div", "card", make("small", "", label), make("b", "", value), make("small", "", note)));
}

function addTotals() {
  const mean = (key) => total(key) / series.get(key).count;
  if (series.get("loss")?.last === null) addTotal("Loss", "not finite", "at the last step");
  else if (series.has("loss")) addTotal("Loss", figure(run.means.loss), "running mean");
  if (series.has("val_loss")) {
    const { last, points } = series.get("val_loss");
    const best = Math.min(...points.map((point) => point.least ?? Infinity));
    addTotal("Validation loss", figure(last), `best ${figure(best)}`);
  }
  addTotal("Tokens", figure(run.tokens, 3), `of ${figure(facts.token_budget, 3)}`);
  if (series.has("time.step"))
    addTotal("Training time", duration(total("time.step")),
      `${duration(mean("time.step"))} a step`);
  if (total("tflops") > 0)
    addTotal("Mean TFLOP/s", figure(mean("tflops"), 3),
      series.has("mfu") ? `MFU ${percent(mean("mfu"))}` : "the peak is not known");
  addTotal("Parameters", figure(facts.parameters, 3),
    `${figure(facts.trained_parameters, 3)} trained`);
}

function addDetails(title, ...children) {
  find("#details").append(make("div", "card wide", make("h2", "", title), ...children));
}

function addTimes() {
  if (!series.has("time.step")) return;
  const colours = { forward: "blue", backward: "purple", update: "green", communication: "teal",
    data: "orange", save: "red" };
  const parts = Object.entries(colours)
    .map(([name, colour]) => [name, colour, total(`time.${name}`)]);
  const known = parts.reduce((sum, part) => sum + part[2], 0);
  const all = Math.max(total("time.step") + total("time.save"), known);
  const shown = [...parts, ["other", "grey", all - known]].filter((part) => part[2] > 0);
  const bar = make("div", "bar", ...shown.map(([, colour, seconds]) => {
    const piece = toned(make("div", ""), colour);
    piece.style.width = percent(seconds / all);
    return piece;
  }));
  const keys = shown.map(([name, colour, seconds]) => legend(colour, name, percent(seconds / all)));
  addDetails("Where the time goes", bar, make("div", "row", ...keys));
}

function addSettings(title, settings) {
  const rows = Object.entries(settings).map(([key, value]) =>
    make("div", "", make("dt", "", key), make("dd", "", value)));
  if (rows.length) addDetails(title, make("dl", "", ...rows));
}

document.title = `${run.name}: ${facts.model}`;
find("header").className = find("#state").textContent = run.state;
find("h1").textContent = run.name;
find("#about").textContent = [
  facts.model,
  `step ${whole(run.step)} of ${whole(facts.steps)}`,
  ...(run.skipped ? [`${whole(run.skipped)} skipped`] : []),
  `${facts.precision} on ${facts.machine}`,
].join(" · ");
find("#done").style.width = percent(run.step / facts.steps);
addTotals();
addCharts();
addTimes();
addSettings("Settings", facts.flags);
addSettings("The model's consts", facts.consts);
find("footer").textContent = `As of ${new Date(1e3 * run.time).toLocaleString()}. In a long run ` +
  "a line is the mean of several steps, and its band their range. Red ticks mark values that " +
  "were not finite. metrics.jsonl has every number.";
if (run.state === "running") setTimeout(() => location.reload(), 1e3 * RELOAD_SECONDS);
