// The profiler, and the page's start. evaluate takes the inputs, and returns the value of each output. With a band,
// each half-width follows, and then a number that is 0 where the runs support the point.

const SLIDER_STEPS = 200;
const CURVE_POINTS = 49;
const ROW_POINTS = 192; // a row of fewer, wider panels shares so many
const FEWEST_CURVE_POINTS = 21; // for a model that is slow to evaluate
const MOST_LEVELS = 25; // a whole number with more is drawn as a line
const MOST_TILES = 8; // more outputs get a menu
const FRAME = 30; // milliseconds of work, after which the page gets a turn
const THUMB = 8; // half the width of a slider's handle, in pixels

const byId = id => document.getElementById(id);

function valueAt(input, share) {
  const {low, high} = input;
  const x = input.log ? low * (high / low) ** share : low + share * (high - low);
  return clamp(input.whole ? Math.round(x) : x, low, high);
}

function shareOf(input, x) {
  const {low, high} = input;
  return (input.log ? Math.log(x / low) / Math.log(high / low) : (x - low) / (high - low)) || 0;
}

// Rounds a value to a share of its input's range, so that its box shows all of it.
function tidy(input, x, share) {
  if (input.whole) return Math.round(x);
  const step = share * Math.min(input.log ? x : Infinity, input.high - input.low);
  return step > 0 ? clamp(Number(x.toPrecision(digitsFor(x, step))), input.low, input.high) : x;
}

const hasLevels = input => Boolean(input.names) || (input.whole && input.high - input.low < MOST_LEVELS);

function gridOf(input, count) {
  if (hasLevels(input)) count = Math.min(input.high - input.low + 1, CURVE_POINTS);
  return [...new Set(Array.from({length: count}, (_, i) => valueAt(input, i / Math.max(1, count - 1))))];
}

function axisOf(input) {
  const {low, high, names, log} = input, margin = hasLevels(input) ? 0.5 : 0;
  const ticks = width => {
    const count = Math.max(3, Math.round(width / 60));
    if (names) return nameTicks(names, width);
    return log ? logTicks(low, high, count) : linearTicks(low, high, count, input.whole ? 1 : 0);
  };
  return {range: [low - margin, high + margin], log, ticks};
}

// Returns a range that holds the points, and their band unless that dwarfs them. It keeps the former range while that
// still suits, so that curves move and their axes do not.
function rangeOf(points, former) {
  const bandReach = 0.3, leastFilled = 0.5;
  const [floor, ceiling] = padded(extent(points.map(p => p.y)), bandReach);
  const [low, high] = extent(points.flatMap(p => {
    const half = p.half || 0;
    return p.outside ? [p.y, clamp(p.y - half, floor, p.y), clamp(p.y + half, p.y, ceiling)] : [p.y - half, p.y + half];
  }));
  const suits = former && former[0] <= low && high <= former[1] && high - low > leastFilled * (former[1] - former[0]);
  return suits ? former : padded([low, high], 0.08);
}

// Returns how many panels go in a row of a wide page, so that the last row is not left nearly empty.
function columnsFor(panels) {
  return [5, 6, 9].includes(panels) ? 3 : Math.min(panels, 4);
}

class Profiler {
  constructor(data, evaluate) {
    Object.assign(this, data, {evaluate});
    this.chosen = this.isCurve ? Math.floor(this.outputs.length / 2) : 0;
    this.point = [];
    this.panels = this.inputs.map((input, j) => this.addPanel(input, j));
    this.charted = this.panels.filter(panel => panel.plot);
    byId("profiler").style.setProperty("--columns", columnsFor(this.charted.length));
    this.addOutputs();
    if (this.isCurve) this.addCurve();
    byId("reset").addEventListener("click", () => this.reset());
    this.reset();
  }

  reset() {
    const fine = 1e-4; // so that inputs which follow others still do
    this.inputs.forEach((input, j) => this.set(j, tidy(input, input.start, fine)));
    this.range = this.curveRange = null;
    this.refresh();
  }

  addPanel(input, j) {
    const node = element(byId(input.hasCurve ? "inputs" : "other-inputs"), "div", {class: "panel", id: `panel-${j}`});
    const control = element(node, "div", {class: "control"}), id = `input-${j}`;
    element(control, "label", {for: id}, input.name);
    const panel = {j, input, node, plot: input.hasCurve ? element(node, "div", {class: "plot"}) : null};
    panel.slide = element(node, "div", {class: "slide"});
    if (input.names) {
      panel.box = element(control, "select", {id});
      input.names.forEach((name, value) => element(panel.box, "option", {value}, name));
      panel.box.addEventListener("change", () => this.move(j, Number(panel.box.value)));
      return panel;
    }
    panel.box = element(control, "input", {id, type: "number", step: input.whole ? 1 : "any"});
    panel.box.title = `From ${format(input.low, 6)} to ${format(input.high, 6)}`;
    panel.box.addEventListener("input", () => {
      const x = panel.box.valueAsNumber, valid = x >= input.low && x <= input.high && (!input.whole || x % 1 === 0);
      panel.box.setAttribute("aria-invalid", !valid);
      if (valid) this.move(j, x, panel.box);
    });
    panel.box.addEventListener("change", () => {
      const x = Number.isFinite(panel.box.valueAsNumber) ? panel.box.valueAsNumber : this.point[j];
      this.move(j, clamp(input.whole ? Math.round(x) : x, input.low, input.high));
    });
    panel.steps = input.whole ? clamp(input.high - input.low, 1, SLIDER_STEPS) : SLIDER_STEPS;
    panel.slider = element(panel.slide, "input", {type: "range", max: panel.steps, "aria-label": input.name});
    panel.slider.addEventListener("input", () => {
      const x = valueAt(input, panel.slider.valueAsNumber / panel.steps);
      this.move(j, x === input.low || x === input.high ? x : tidy(input, x, 1 / SLIDER_STEPS), panel.slider);
    });
    return panel;
  }

  // Sets an input, and its controls but the one that the reader is using.
  set(j, x, source) {
    const {input, box, slider, steps} = this.panels[j];
    this.point[j] = x;
    if (box !== source) {
      box.value = x;
      box.removeAttribute("aria-invalid");
    }
    if (slider && slider !== source) slider.value = steps * shareOf(input, x);
    slider?.setAttribute("aria-valuetext", x);
  }

  move(j, x, source) {
    this.set(j, x, source);
    this.refresh();
  }

  addOutputs() {
    const holder = byId("outputs"), hasMenu = this.outputs.length > MOST_TILES;
    if (hasMenu) {
      this.menu = element(holder, "select", {id: "output", "aria-label": "The output whose responses are shown"});
      this.outputs.forEach((name, value) => element(this.menu, "option", {value}, name));
      this.menu.value = this.chosen;
      this.menu.addEventListener("change", () => this.choose(Number(this.menu.value)));
    }
    this.tiles = (hasMenu ? [""] : this.outputs).map((name, k, all) => {
      const node = element(holder, all.length > 1 ? "label" : "div", {class: "output"});
      if (all.length > 1) {
        const choice = element(node, "input", {type: "radio", name: "output"});
        choice.checked = k === this.chosen;
        choice.addEventListener("change", () => this.choose(k));
      }
      element(node, "span", {class: "name"}, name);
      return {value: element(node, "span", {class: "value"}), margin: element(node, "span", {class: "margin"})};
    });
  }

  addCurve() {
    const figure = element(byId("curve"), "figure"), caption = element(figure, "figcaption");
    element(caption, "b", {}, "All outputs");
    element(caption, "span", {class: "quiet"}, "Pick one here or in the menu, to see its responses below");
    this.curve = element(figure, "div");
    this.curve.addEventListener("click", event => {
      const {left, right} = this.curveAxes, x = event.clientX - this.curve.getBoundingClientRect().left;
      this.choose(Math.round(clamp((x - left) / (right - left), 0, 1) * (this.outputs.length - 1)));
    });
  }

  choose(k) {
    this.chosen = k;
    this.range = null;
    if (this.menu) this.menu.value = k;
    this.refresh();
  }

  // Returns what a result of evaluate says of output k, as a point at x.
  pointOf(result, k, x) {
    const count = this.outputs.length;
    if (!this.hasBand) return {x, y: result[k], half: NaN, outside: false};
    return {x, y: result[k], half: result[count + k], outside: result[2 * count] !== 0};
  }

  // Shows the prediction at once, and redraws the curves as soon as those in hand are finished.
  refresh() {
    const began = performance.now();
    const result = this.evaluate(this.point);
    this.cost = performance.now() - began;
    this.showPrediction(result);
    this.wanted = {point: [...this.point], result};
    if (!this.busy) this.work();
  }

  async work() {
    this.busy = true;
    byId("profiler").setAttribute("aria-busy", true);
    while (this.wanted) {
      const {point, result} = this.wanted;
      this.wanted = null;
      await this.trace(point);
      this.shown = {point, result};
      this.draw();
    }
    this.busy = false;
    byId("profiler").setAttribute("aria-busy", false);
  }

  // Evaluates each input's curve through a point. A curve stays as it is while only its own input moves.
  async trace(point) {
    const patience = 80; // milliseconds for all the curves, beyond which they get fewer points
    const most = Math.max(CURVE_POINTS, 1 + ROW_POINTS / columnsFor(this.charted.length));
    const count = clamp(Math.floor(patience / this.cost / this.charted.length), FEWEST_CURVE_POINTS, most);
    let turn = performance.now() + FRAME;
    for (const panel of this.charted) {
      const others = String(point.filter((_, j) => j !== panel.j));
      if (panel.others === others) continue;
      const moved = [...point], results = [];
      for (const x of gridOf(panel.input, this.shown ? count : most)) {
        moved[panel.j] = x;
        results.push({x, result: this.evaluate(moved)});
        if (performance.now() > turn) {
          await new Promise(resume => setTimeout(resume));
          turn = performance.now() + FRAME;
        }
      }
      Object.assign(panel, {others, results});
    }
  }

  showPrediction(result) {
    const fewestDigits = 3, mostDigits = 7, plainDigits = 5;
    this.tiles.forEach((tile, k) => {
      const {y, half} = this.pointOf(result, this.menu ? this.chosen : k);
      const digits = half > 0 ? clamp(digitsFor(y, half / 10), fewestDigits, mostDigits) : plainDigits;
      tile.value.textContent = format(y, digits);
      tile.margin.textContent = Number.isFinite(half) ? "± " + format(half, 2) : "";
      Object.assign(tile.value.dataset, {value: y, half});
    });
    if (!this.hasBand) return;
    const support = byId("support"), {outside} = this.pointOf(result, 0);
    const words = outside ? "No support from the runs here" : "Supported by the runs";
    if (support.textContent !== words) support.textContent = words;
    support.className = "grade " + (outside ? "fair" : "good");
  }

  draw() {
    if (!this.shown) return;
    const {point, result} = this.shown, k = this.chosen;
    const curves = this.charted.map(({j, results}) => {
      const through = [...results.filter(({x}) => x !== point[j]), {x: point[j], result}];
      return through.sort((a, b) => a.x - b.x).map(({x, result}) => this.pointOf(result, k, x));
    });
    this.range = rangeOf([...curves.flat(), this.pointOf(result, k)], this.range);
    this.charted.forEach((panel, at) => this.drawPanel(panel, curves[at], this.pointOf(result, k, point[panel.j])));
    if (!this.isCurve) return;
    const whole = this.outputs.map((_, output) => this.pointOf(result, output, output));
    this.curveRange = rangeOf(whole, this.curveRange);
    const axes = drawAxes(this.curve, 220, namedAxis(this.outputs), {range: this.curveRange}, "All outputs");
    drawUnsupported(axes, whole);
    drawBand(axes, whole);
    drawLine(axes, whole);
    drawCursor(axes, whole[k]);
    this.curveAxes = axes;
    this.curve.points = whole;
  }

  drawPanel({input, plot, slide}, points, here) {
    const description = `${this.outputs[this.chosen]} against ${input.name}`;
    const axes = drawAxes(plot, this.charted.length > 2 ? 160 : 230, axisOf(input), {range: this.range}, description);
    drawUnsupported(axes, points);
    if (hasLevels(input)) {
      drawLevels(axes, points);
    } else {
      drawBand(axes, points);
      drawLine(axes, points);
    }
    drawCursor(axes, here);
    plot.points = points; // for those who check the page
    // The slider's handle stays under the cursor.
    slide.style.marginLeft = `${axes.toX(input.low) - THUMB}px`;
    slide.style.marginRight = `${input.low < input.high ? axes.width - axes.toX(input.high) - THUMB : 0}px`;
  }
}

function start(evaluate) {
  const data = JSON.parse(byId("data").textContent);
  const profiler = data.profiler && new Profiler(data.profiler, evaluate);
  const drawHeldOut = () => document.querySelectorAll(".held-chart").forEach((holder, i) => {
    (data.heldOut[i].names ? drawHeldCurve : drawHeldPoints)(holder, data.heldOut[i]);
  });
  drawHeldOut();
  addEventListener("resize", () => {
    drawHeldOut();
    profiler?.draw();
  });
}
