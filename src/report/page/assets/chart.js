// Axes and marks on a canvas.

const BLUE = "#2a78d6", ORANGE = "#e08a1e", GREEN = "#2f9e63", RED = "#d6403a", GREY = "#5f6878";
const PALE_BLUE = "#cfe0f6", PALE_GREY = "#e6e8ed";
const COLOURS = [BLUE, ORANGE, GREEN, "#9a5fd0", "#1fa8b8", "#d0609c", "#8c6d46", "#7f8a1e"];

// After those, hues a golden angle apart.
function colourOf(i, opacity = 1) {
  const alpha = Math.round(255 * opacity).toString(16).padStart(2, "0");
  return i < COLOURS.length ? COLOURS[i] + alpha : `hsl(${(i * 137.5) % 360} 55% 42% / ${opacity})`;
}

// The least and greatest finite value, and a margin. It always has some width.
function extent(lists, margin = 0.04) {
  let low = Infinity, high = -Infinity;
  for (const value of lists.flat()) {
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low > high) return [0, 1];
  const extra = high > low ? high * margin - low * margin : Math.abs(low) / 10 || 1;
  return [low - extra, high + extra];
}

// Round values, at most about `count`, each with its text.
function ticks([low, high], count, isWhole) {
  const rough = Math.max((high - low) / count, isWhole ? 1 : 0);
  const power = Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((unit) => unit * 10 ** power).find((size) => size >= rough * 0.8);
  const top = Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high))));
  const found = [];
  for (let i = 0; i <= 2 * count; i++) {
    const value = (Math.ceil(low / step) + i) * step;
    if (!(value <= high)) break;
    const rounded = Number(value.toPrecision(Math.min(Math.max(top - power + 2, 1), 16)));
    const isPlain = !rounded || (top > -5 && (top < 6 || top - power > 3));
    found.push([value, isPlain ? String(rounded) : rounded.toExponential().replace("+", "")]);
  }
  return found;
}

function logTicks([low, high], count) {
  const every = Math.ceil(Math.log10(high / low) / count), found = [];
  for (let power = Math.ceil(Math.log10(low)); 10 ** power <= high; power += every) {
    const value = Number(`1e${power}`);
    found.push([value, Math.abs(power) < 4 ? String(value) : `1e${power}`]);
  }
  return found;
}

function scale([low, high], from, to, isLog) {
  const warp = isLog ? Math.log : (value) => value;
  return (value) => from + ((warp(value) - warp(low)) / (warp(high) - warp(low))) * (to - from);
}

// Draws in the units of the data.
class Pen {
  constructor(context, x, y) {
    Object.assign(this, { context, x, y });
  }

  // Lifts at gaps. A point between two gaps shows as a dot.
  line(xs, ys, colour, width = 1.6, dashes = []) {
    const { context } = this;
    context.beginPath();
    ys.forEach((y, i) => {
      if (!Number.isFinite(y)) return;
      if (!Number.isFinite(ys[i - 1])) context.moveTo(this.x(xs[i]) - 0.01, this.y(y));
      context.lineTo(this.x(xs[i]), this.y(y));
    });
    Object.assign(context, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
    context.lineCap = "round";
    context.setLineDash(dashes);
    context.stroke();
  }

  band(xs, lows, highs, colour) {
    const { context } = this;
    const known = [...xs.keys()].filter((i) => Number.isFinite(lows[i] + highs[i]));
    context.beginPath();
    for (const i of known) context.lineTo(this.x(xs[i]), this.y(lows[i]));
    for (const i of known.reverse()) context.lineTo(this.x(xs[i]), this.y(highs[i]));
    context.fillStyle = colour;
    context.fill();
  }

  // Equal bars that fill the range.
  bars([low, high], heights, colour, base = 0) {
    const width = (this.x(high) - this.x(low)) / heights.length, gap = width > 5 ? 1 : -0.3;
    this.context.fillStyle = colour;
    heights.forEach((height, i) => {
      const left = this.x(low) + i * width + gap / 2, top = this.y(base + height);
      this.context.fillRect(left, top, width - gap, this.y(base) - top);
    });
  }

  cell([left, right], [bottom, top], colour) {
    const [x, y] = [this.x(left), this.y(top)].map(Math.round);
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, Math.round(this.x(right)) - x, Math.round(this.y(bottom)) - y);
  }

  dots(xs, ys, colour, radius) {
    this.context.fillStyle = colour;
    xs.forEach((x, i) => {
      this.context.beginPath();
      this.context.arc(this.x(x), this.y(ys[i]), radius, 0, 2 * Math.PI);
      this.context.fill();
    });
  }
}

// `paint(context, width)` runs whenever the width changes, and on the canvas's `repaint()`.
function surface(label, height, paint) {
  const style = `height: ${height}px`;
  const canvas = element("canvas", { role: "img", "aria-label": label, style });
  canvas.repaint = () => {
    const width = canvas.clientWidth, context = canvas.getContext("2d");
    if (!width) return;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "11px system-ui, sans-serif";
    paint(context, width);
  };
  new ResizeObserver(canvas.repaint).observe(canvas);
  return canvas;
}

function drawAxes(context, width, height, axes) {
  const bottom = height - (axes.xName ? 34 : 20), top = 6, right = width - 8;
  const yTicks = axes.hidesY ? [] : ticks(axes.y, Math.max((bottom - top) / 30, 4), axes.isWholeY);
  const widths = yTicks.map(([, text]) => context.measureText(text).width + 8);
  const left = axes.hidesY ? 8 : Math.max(36, ...widths) + (axes.yName ? 14 : 0);
  const x = scale(axes.x, left, right, axes.isLog), y = scale(axes.y, bottom, top);
  const rule = (...box) => {
    context.fillStyle = "#e9ebef";
    context.fillRect(...box);
    context.fillStyle = GREY;
  };
  Object.assign(context, { textAlign: "right", textBaseline: "middle" });
  for (const [value, text] of yTicks) {
    rule(left, Math.round(y(value)), right - left, 1);
    context.fillText(text, left - 5, y(value));
  }
  context.textAlign = "center";
  let free = 0;
  const count = Math.max((right - left) / 60, 2);
  const xTicks = axes.xTicks ?? (axes.isLog ? logTicks : ticks)(axes.x, count, axes.isWhole);
  for (const [value, text] of xTicks) {
    const half = context.measureText(text).width / 2;
    rule(Math.round(x(value)), top, 1, bottom - top + 4);
    if (x(value) - half < free || x(value) + half > width) continue;
    context.fillText(text, x(value), bottom + 12);
    free = x(value) + half + 6;
  }
  rule(left, bottom, right - left, 1);
  context.fillText(axes.xName ?? "", (left + right) / 2, bottom + 27, right - left);
  context.rotate(-Math.PI / 2);
  context.fillText(axes.yName ?? "", -(top + bottom) / 2, 7, bottom - top);
  context.rotate(Math.PI / 2);
  context.rect(left - 3, top - 3, right - left + 6, bottom - top + 4);
  context.clip();
  return new Pen(context, x, y);
}

// `axes` holds the ranges x and y, and may hold height, xName, yName, hidesY, isWholeY, the keys
// of a legend, and for x isLog, isWhole and xTicks.
function chart(caption, axes, draw) {
  const height = axes.height ?? 150;
  const canvas = surface(caption || `${axes.yName} against ${axes.xName}`, height, (context, width) =>
    draw(drawAxes(context, width, height, axes)),
  );
  const parts = [caption && element("figcaption", {}, caption), canvas, axes.keys && legend(axes.keys)];
  return element("figure", {}, parts);
}

// A Gaussian blur that reflects at both ends, since they may be a parameter's bounds.
function blur(counts, width) {
  const reach = Math.min(Math.ceil(3 * width), counts.length), last = counts.length - 1;
  return counts.map((_, i) => {
    let total = 0;
    for (let step = -reach; step <= reach; step++) {
      const at = i + step < 0 ? -1 - i - step : Math.min(i + step, 2 * last + 1 - i - step);
      total += counts[at] * Math.exp(-((step / width) ** 2) / 2);
    }
    return total;
  });
}

// Joins neighbouring bins until each has about ten of the numbers.
function coarsen(counts, total) {
  if (counts.length % 2 || counts.length <= Math.max(total / 5, 8)) return counts;
  return coarsen(split(counts, counts.length / 2).map(sum), total);
}

// A curve or bars, with `marked` values along the foot.
function densityChart(caption, density, { marked = [], isSmooth = true, ...axes }) {
  if (!density) return element("figure", {}, note("No value is finite."));
  const [low, high] = decode(density.range), range = extent([low, high], 0);
  const width = (high - low) / density.counts.length, outside = 1 - sum(density.counts) / density.total;
  const hasCurve = isSmooth && density.bandwidth > 0;
  let heights = density.counts;
  if (hasCurve) heights = blur(heights, Math.max(density.bandwidth / width, 1.5));
  else if (density.bandwidth > 0) heights = coarsen(heights, density.total);
  const top = Math.max(...heights) * 1.05;
  if (outside > 0.001) caption += ` (${shareText(outside)} lie further out)`;
  const whole = { isWhole: density.is_whole, isWholeY: true };
  return chart(caption, { ...axes, ...whole, x: range, y: [0, top], hidesY: isSmooth }, (pen) => {
    const xs = heights.map((_, i) => low + (i + 0.5) * width);
    if (hasCurve) {
      pen.band(xs, heights.map(() => 0), heights, PALE_BLUE);
      pen.line(xs, heights, BLUE);
    } else if (high > low) {
      pen.bars(range, heights, BLUE);
    } else {
      pen.line([low, low], [0, top], BLUE, 4);
    }
    for (const value of marked) pen.line([value, value], [0, top / 14], RED, 1);
  });
}
