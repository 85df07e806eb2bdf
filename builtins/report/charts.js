// Numbers, axes and marks. Text is only ever set as text.

const SVG = "http://www.w3.org/2000/svg";
const LETTER = 6.4; // the width of a digit in a chart, in pixels

function fill(node, parent, attributes, text) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

const element = (parent, tag, attributes = {}, text) => fill(document.createElement(tag), parent, attributes, text);
const mark = (parent, tag, attributes, text) => fill(document.createElementNS(SVG, tag), parent, attributes, text);
const clamp = (x, low, high) => Math.max(low, Math.min(x, high));
const exponent = x => Math.floor(Math.log10(Math.abs(x)));
const shorten = (text, most) => (text.length > most ? text.slice(0, Math.max(1, most - 1)) + "…" : text);

// Returns how many significant digits of x reach down to the size of a step.
function digitsFor(x, step) {
  return x === 0 || !(step > 0) ? 1 : clamp(exponent(x) - exponent(step) + 1, 1, 15);
}

const formats = []; // by digits, since they are slow to make

// Returns x to so many significant digits, which are plain up to the given size.
function format(x, digits, plainBelow = 1e9) {
  if (!Number.isFinite(x)) return "undefined";
  const size = Math.abs(x);
  const text = size === 0 || (size >= 1e-4 && size < plainBelow)
    ? (formats[digits] ??= new Intl.NumberFormat("en-US", {maximumSignificantDigits: digits})).format(x + 0)
    : Number(x.toPrecision(digits)).toExponential().replace("e+", "e");
  return text.replaceAll("-", "−");
}

// Returns the least and the greatest of the finite values, some way apart.
function extent(values) {
  let low = Infinity, high = -Infinity;
  for (const x of values) {
    if (Number.isFinite(x)) [low, high] = [Math.min(low, x), Math.max(high, x)];
  }
  if (low > high) return [0, 1];
  const size = Math.max(-low, high);
  if (high - low > 1e-9 * size) return [low, high];
  return [low - (size / 100 || 1), high + (size / 100 || 1)];
}

function padded([low, high], share) {
  return [low - share * (high - low), high + share * (high - low)];
}

// Returns about so many round values in a range, with their labels.
function linearTicks(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  if (!(rough > 0)) return [{at: low, label: format(low, 6)}];
  const power = 10 ** exponent(rough);
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= 0.75 * rough);
  const first = Math.ceil(low / step - 1e-9), ticks = [];
  const plainBelow = Math.max(-low, high) < 1e6 ? 1e6 : 0;
  for (let k = 0; k <= 2 * count && (first + k) * step <= high + 1e-9 * step; k++) {
    const at = (first + k) * step;
    ticks.push({at, label: format(at, digitsFor(at, step), plainBelow)});
  }
  return ticks;
}

function logTicks(low, high, count) {
  const decades = Math.log10(high / low);
  if (decades < 1) return linearTicks(low, high, count);
  const ticks = [], factors = decades < count / 2 ? [1, 3] : [1];
  for (let power = exponent(low); power <= exponent(high); power += Math.ceil(decades / count)) {
    for (const factor of factors) ticks.push(Number(`${factor}e${power}`));
  }
  return ticks.filter(at => at >= low && at <= high).map(at => ({at, label: format(at, 1, 1e6)}));
}

// Returns ticks for as many names as there is room for, each at its position.
function nameTicks(names, width) {
  const longest = Math.min(12, Math.max(...names.map(name => name.length)));
  const room = names.length <= 5 ? width / names.length : (longest + 2) * LETTER;
  const stride = Math.ceil(names.length * room / width - 1e-9);
  const letters = Math.floor(stride * width / names.length / LETTER);
  return names.map((name, at) => ({at, label: shorten(name, letters)})).filter(tick => tick.at % stride === 0);
}

// Replaces a holder's content by axes, and returns the scales and a layer that is cut off at their edges.
// An axis has a range, and may be logarithmic or have a title. That of x has a function from its width to its ticks.
function drawAxes(holder, height, x, y, description) {
  const width = holder.clientWidth || 240;
  const yTicks = linearTicks(...y.range, height > 200 ? 5 : 4);
  const left = Math.max(...yTicks.map(tick => tick.label.length), 3) * LETTER + (y.title ? 26 : 8);
  const right = width - 8, top = 6, bottom = height - (x.title ? 38 : 20);
  const bend = x.log ? Math.log : value => value;
  const [from, to] = x.range.map(bend), [low, high] = y.range;
  const toX = value => left + (right - left) * ((bend(value) - from) / (to - from || 1));
  const toY = value => clamp(bottom - (bottom - top) * ((value - low) / (high - low)), -10 * height, 10 * height);

  holder.replaceChildren();
  const viewBox = `0 0 ${width} ${height}`;
  const svg = mark(holder, "svg", {class: "chart", viewBox, role: "img", "aria-label": description});
  const behind = mark(svg, "g", {});
  for (const {at, label} of yTicks) {
    mark(svg, "line", {class: "grid", x1: left, x2: right, y1: toY(at), y2: toY(at)});
    mark(svg, "text", {x: left - 6, y: toY(at) + 4, "text-anchor": "end"}, label);
  }
  mark(svg, "line", {class: "axis", x1: left, x2: right, y1: bottom, y2: bottom});
  let taken = -Infinity;
  for (const {at, label} of x.ticks(right - left)) {
    const half = label.length * LETTER / 2, centre = clamp(toX(at), half, width - half);
    mark(svg, "line", {class: "axis", x1: toX(at), x2: toX(at), y1: bottom, y2: bottom + 4});
    if (centre - half < taken) continue;
    mark(svg, "text", {x: centre, y: bottom + 16, "text-anchor": "middle"}, label);
    taken = centre + half;
  }
  if (x.title) mark(svg, "text", {x: (left + right) / 2, y: height - 4, "text-anchor": "middle"}, x.title);
  if (y.title) {
    const transform = `translate(10 ${(top + bottom) / 2}) rotate(-90)`;
    mark(svg, "text", {transform, "text-anchor": "middle"}, y.title);
  }
  const layer = mark(svg, "svg", {y: top, width, height: bottom - top, viewBox: `0 ${top} ${width} ${bottom - top}`});
  return {svg, behind, layer, toX, toY, left, right, top, bottom, width};
}

const position = (axes, x, y) => `${axes.toX(x).toFixed(2)} ${axes.toY(y).toFixed(2)}`;

// Returns the stretches of consecutive points that pass a test.
function stretches(points, passes) {
  const all = [[]];
  for (const point of points) {
    if (passes(point)) all.at(-1).push(point);
    else all.push([]);
  }
  return all.filter(stretch => stretch.length > 0);
}

// Points have x and y, and for a band also half.
function drawLine(axes, points, style = "line") {
  const paths = stretches(points, p => Number.isFinite(p.y)).map(line => line.map(p => position(axes, p.x, p.y)));
  mark(axes.layer, "path", {class: style, d: paths.map(path => "M" + path.join("L")).join("")});
}

function drawBand(axes, points) {
  for (const stretch of stretches(points, p => Number.isFinite(p.y + p.half))) {
    const upper = stretch.map(p => position(axes, p.x, p.y + p.half));
    const lower = stretch.map(p => position(axes, p.x, p.y - p.half)).reverse();
    mark(axes.layer, "path", {class: "band", d: "M" + [...upper, ...lower].join("L") + "Z"});
  }
}

function drawDot(axes, {x, y}, style, r) {
  if (!Number.isFinite(x) || !Number.isFinite(y)) return null;
  return mark(axes.svg, "circle", {class: style, cx: axes.toX(x), cy: axes.toY(y), r});
}

// Draws points that have nothing between them, each with its own piece of band.
function drawLevels(axes, points) {
  const width = Math.min(18, 0.6 * (axes.right - axes.left) / points.length);
  for (const p of points) {
    if (Number.isFinite(p.y + p.half)) {
      const y = axes.toY(p.y + p.half), height = axes.toY(p.y - p.half) - y;
      mark(axes.layer, "rect", {class: "band", x: axes.toX(p.x) - width / 2, y, width, height});
    }
    drawDot(axes, p, "level", Math.min(3.5, width / 2));
  }
}

// Hatches the points that are outside, half way to their neighbours.
function drawUnsupported(axes, points) {
  const edge = i => (axes.toX(points[i - 1].x) + axes.toX(points[i].x)) / 2;
  for (const stretch of stretches(points.keys(), i => points[i].outside)) {
    const first = stretch[0], next = stretch.at(-1) + 1;
    const x = first === 0 ? axes.left : edge(first), end = next === points.length ? axes.right : edge(next);
    mark(axes.behind, "rect", {class: "unsupported", x, width: end - x, y: axes.top, height: axes.bottom - axes.top});
  }
}

function drawCursor(axes, point) {
  const x = axes.toX(point.x);
  mark(axes.layer, "line", {class: "cursor", x1: x, x2: x, y1: axes.top, y2: axes.bottom});
  drawDot(axes, point, "here", 5);
}

const namedAxis = names => ({range: [0, names.length - 1], ticks: width => nameTicks(names, width)});

function drawHeldPoints(holder, chart) {
  const mostLabels = 5, lineHeight = 13;
  const range = padded(extent([...chart.actual, ...chart.predicted]), 0.05);
  const x = {range, title: "Actual", ticks: width => linearTicks(...range, Math.max(2, Math.round(width / 75)))};
  const height = clamp(0.8 * holder.clientWidth, 220, 300);
  const axes = drawAxes(holder, height, x, {range, title: "Predicted"}, `${chart.title}: predicted against actual`);
  mark(axes.layer, "line", {class: "diagonal", x1: axes.left, y1: axes.bottom, x2: axes.right, y2: axes.top});
  const labelled = [];
  chart.places.forEach((place, i) => {
    const point = {x: chart.actual[i], y: chart.predicted[i]}, isOutlier = i < chart.setAside;
    const dot = drawDot(axes, point, isOutlier ? "outlier" : "run", isOutlier ? 4.5 : 2.8);
    if (!dot) return;
    mark(dot, "title", {}, `${place}: actual ${format(point.x, 6)}, predicted ${format(point.y, 6)}`);
    const cx = axes.toX(point.x), cy = axes.toY(point.y), length = place.length * LETTER;
    const start = cx + 8 + length < axes.width ? cx + 8 : cx - 8 - length;
    const collides = labelled.some(([x, y]) => Math.abs(x - start) < length && Math.abs(y - cy) < lineHeight);
    if (isOutlier && labelled.length < mostLabels && !collides) {
      mark(axes.svg, "text", {class: "flag", x: start, y: cy + 4}, place);
      labelled.push([start, cy]);
    }
  });
}

function drawHeldCurve(holder, chart) {
  const range = padded(extent([...chart.actual, ...chart.predicted]), 0.05);
  const axes = drawAxes(holder, 190, namedAxis(chart.names), {range}, `${chart.title}: predicted and actual`);
  drawLine(axes, chart.predicted.map((y, x) => ({x, y})));
  drawLine(axes, chart.actual.map((y, x) => ({x, y})), "actual");
}
