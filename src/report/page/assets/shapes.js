// Draws one frame of a recorded world. The context is in the world's units, with y upwards.

const TRAIL_FRAMES = 80;

const rayEnd = (x, y, heading, length) =>
  [x + length * Math.cos(heading), y + length * Math.sin(heading)];

function strokeThrough(context, points, width) {
  context.lineWidth = width;
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
}

// `reach` gives circles [x, y, radius] that hold the shape. `pixel` is in the world's units.
const SHAPES = {
  DRAW_ARENA: {
    reach: (width, height) => [[-width / 2, -height / 2, 0], [width / 2, height / 2, 0]],
    draw(context, pixel, width, height) {
      Object.assign(context, { fillStyle: "white", strokeStyle: GREY, lineWidth: 2 * pixel });
      context.fillRect(-width / 2, -height / 2, width, height);
      context.strokeRect(-width / 2, -height / 2, width, height);
    },
  },
  DRAW_DISC: {
    reach: (x, y, radius) => [[x, y, radius]],
    draw(context, pixel, x, y, radius) {
      context.beginPath();
      context.arc(x, y, radius > 0 ? Math.max(radius, pixel) : 4 * pixel, 0, 2 * Math.PI);
      context.fill();
    },
  },
  DRAW_BOX: {
    reach: (x, y, heading, length, width) => [[x, y, Math.hypot(length, width) / 2]],
    draw(context, pixel, x, y, heading, length, width) {
      context.save();
      context.translate(x, y);
      context.rotate(heading);
      context.fillRect(-length / 2, -width / 2, length, width);
      context.restore();
    },
  },
  DRAW_CAPSULE: {
    reach: (x0, y0, x1, y1, radius) => [[x0, y0, radius], [x1, y1, radius]],
    draw: (context, pixel, x0, y0, x1, y1, radius) =>
      strokeThrough(context, [[x0, y0], [x1, y1]], Math.max(2 * radius, 1.5 * pixel)),
  },
  DRAW_RAY: {
    reach: (x, y, ...rest) => [[x, y, 0], [...rayEnd(x, y, ...rest), 0]],
    draw: (context, pixel, x, y, ...rest) =>
      strokeThrough(context, [[x, y], rayEnd(x, y, ...rest)], 1.5 * pixel),
  },
  DRAW_TRAIL: { reach: (x, y) => [[x, y, 0]] },
};

// One mark in one trial.
class DrawnMark {
  constructor({ mark, field, all }, mostShapes, storedArguments) {
    this.name = mark;
    this.count = Math.min(all, mostShapes);
    this.columns = storedArguments.map(decode);
    this.isAgent = /^agents(_|$)/.test(field);
  }

  // Arenas lie lowest, and agents highest, over their trails.
  get layer() {
    if (this.name === "DRAW_ARENA") return 0;
    return this.name === "DRAW_TRAIL" ? 2 : this.isAgent ? 3 : 1;
  }

  // A shape's arguments, or null if it is hidden. What never changes is stored for one frame.
  at(frame, shape) {
    const values = this.columns.map((column) => column[(frame * this.count + shape) % column.length]);
    return values.every(Number.isFinite) ? values : null;
  }

  drawTrail(context, pixel, frame, shape) {
    const points = [];
    for (let past = frame; past >= 0 && past > frame - TRAIL_FRAMES && this.at(past, shape); past--) {
      points.push(this.at(past, shape));
    }
    context.globalAlpha = 0.35;
    strokeThrough(context, points, 1.5 * pixel);
    context.globalAlpha = 1;
  }

  draw(context, pixel, frame) {
    for (let shape = 0; shape < this.count; shape++) {
      const values = this.at(frame, shape);
      if (!values) continue;
      context.fillStyle = context.strokeStyle = "#" + values.at(-1).toString(16).padStart(6, "0");
      if (this.name === "DRAW_TRAIL") this.drawTrail(context, pixel, frame, shape);
      else SHAPES[this.name].draw(context, pixel, ...values);
    }
  }
}

// The ranges of x and y that hold the arenas or, without one, every shape in every frame.
function viewOf(marks, frames) {
  const arenas = marks.filter((mark) => mark.layer === 0), xs = [], ys = [];
  for (const mark of arenas.length ? arenas : marks) {
    for (let frame = 0; frame < frames; frame++) {
      for (let shape = 0; shape < mark.count; shape++) {
        const values = mark.at(frame, shape);
        for (const [x, y, radius] of values ? SHAPES[mark.name].reach(...values) : []) {
          xs.push(x - radius, x + radius);
          ys.push(y - radius, y + radius);
        }
      }
    }
  }
  return [extent(xs), extent(ys)];
}

function drawWorld(context, width, height, [xs, ys], marks, frame) {
  const pixel = Math.max((xs[1] - xs[0]) / width, (ys[1] - ys[0]) / height);
  context.fillStyle = "#f5f6f8";
  context.fillRect(0, 0, width, height);
  context.save();
  context.translate(width / 2, height / 2);
  context.scale(1 / pixel, -1 / pixel);
  context.translate(-(xs[0] + xs[1]) / 2, -(ys[0] + ys[1]) / 2);
  context.lineCap = context.lineJoin = "round";
  for (const mark of marks) mark.draw(context, pixel, frame);
  context.restore();

  const [length, text] = ticks([0, 100 * pixel], 2)[1] ?? [0, ""];
  context.fillStyle = GREY;
  context.fillRect(12, height - 12, length / pixel, 2);
  context.fillText(text, 12, height - 17);
}
