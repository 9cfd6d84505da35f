// The recorded worlds: a picture and the fields' charts, under one set of controls.

const FRAMES_PER_SECOND = 30, SPEEDS = [1, 2, 4, 0.25, 0.5];

function worldPicture(replay, trial, clock) {
  const marks = replay.marks
    .map((mark, i) => new DrawnMark(mark, replay.most_shapes, trial.marks[i]))
    .sort((a, b) => a.layer - b.layer);
  const view = viewOf(marks, trial.steps.length), [xs, ys] = view;
  const height = Math.round(Math.min(Math.max((1150 * (ys[1] - ys[0])) / (xs[1] - xs[0]), 200), 480));
  const picture = surface("The world", height, (context, width) =>
    drawWorld(context, width, height, view, marks, clock.frame),
  );
  picture.id = "world";
  return picture;
}

// A small field has a curve for each number, and a large one the quantiles of them all.
function fieldChart({ field, all }, hasCurves, stored, steps, clock) {
  const values = decode(stored), count = values.length / steps.length;
  const curves = Array.from({ length: count }, (_, k) => steps.map((_, i) => values[i * count + k]));
  const axes = { x: extent(steps, 0), y: extent(values), isWhole: true, height: 110 };
  const width = steps.length > 1 ? 1.1 : 5;
  const keys = hasCurves
    ? curves.map((_, k) => [`[${k}]`, COLOURS[k]])
    : [["median", BLUE], ["middle half", PALE_BLUE], [`all ${countText(all)}`, PALE_GREY]];
  return chart(field, { ...axes, keys: count > 1 && keys }, (pen) => {
    if (hasCurves) {
      curves.forEach((curve, k) => pen.line(steps, curve, COLOURS[k], width));
    } else {
      pen.band(steps, curves[0], curves[4], PALE_GREY);
      pen.band(steps, curves[1], curves[3], PALE_BLUE);
      pen.line(steps, curves[2], BLUE, width);
    }
    pen.line([steps[clock.frame], steps[clock.frame]], axes.y, RED, 1);
  });
}

function player(replay, trial) {
  const { steps } = trial, last = steps.length - 1;
  const clock = { frame: 0, exact: 0, speed: 1, request: null };
  const pictures = [
    replay.robot && robotPicture(replay.robot, trial, clock),
    replay.marks.length > 0 && worldPicture(replay, trial, clock),
  ].filter(Boolean);
  const charts = replay.fields.map((field, i) =>
    fieldChart(field, field.all <= replay.most_curves, trial.fields[i], steps, clock),
  );
  const label = element("output", {});
  const click = () => {
    if (clock.request) pause();
    else play();
    goTo(clock.exact);
  };
  const button = element("button", { class: "play", click }, "Play");
  const slider = element("input", { type: "range", max: last, value: 0, "aria-label": "Step" });
  slider.addEventListener("input", () => {
    pause();
    goTo(slider.valueAsNumber);
  });

  // The charts cost more than the picture, so they follow only while it stands still.
  function goTo(exact) {
    Object.assign(clock, { exact, frame: Math.floor(exact) });
    slider.value = clock.frame;
    label.textContent = `step ${countText(steps[clock.frame])} of ${countText(steps[last])}`;
    pictures.forEach((picture) => picture.repaint());
    if (!clock.request || !pictures.length) charts.forEach((figure) => figure.querySelector("canvas").repaint());
  }

  function pause() {
    cancelAnimationFrame(clock.request);
    clock.request = null;
    button.textContent = "Play";
  }

  function play() {
    let before;
    const tick = (now) => {
      const seconds = Math.min((now - (before ?? now)) / 1000, 0.25);
      before = now;
      const exact = Math.min(clock.exact + seconds * FRAMES_PER_SECOND * clock.speed, last);
      if (exact < last && button.isConnected) clock.request = requestAnimationFrame(tick);
      else pause();
      goTo(exact);
    };
    if (clock.frame === last) goTo(0);
    button.textContent = "Pause";
    clock.request = requestAnimationFrame(tick);
  }

  goTo(0);
  const speed = chooser("Speed", SPEEDS.map((one) => `${one}×`), (i) => (clock.speed = SPEEDS[i]));
  return [
    ...pictures,
    element("div", { class: "controls" }, button, slider, label, speed),
    note(
      last < steps[last] &&
        `The replay has ${counted(steps.length, "frame")} for ${counted(steps[last] + 1, "step")}.`,
    ),
    element("div", { class: "charts many" }, charts),
  ].filter(Boolean);
}

function replaySection(replay) {
  if (!replay) {
    const advice = "Set record = 1 under [world], and the run records one as it finishes.";
    return section("replay", "Replay", note("No world has been recorded.", advice));
  }
  const { trials, marks, fields, robot } = replay;
  const robots = robot && trials[0].poses.length / trials[0].steps.length / robot.nq;
  const stage = element("div", {}, player(replay, trials[0]));
  const choose = (i) => stage.replaceChildren(...player(replay, trials[i]));
  const names = trials.map((_, i) => `Trial ${i}`);
  return section(
    "replay",
    "Replay",
    note(
      "The best genome's world after each step, and its fields by step.",
      trials.length < replay.all_trials &&
        `The page has the first ${trials.length} of ${counted(replay.all_trials, "recorded trial")}.`,
      marks.some((mark) => mark.all > replay.most_shapes) &&
        `Each mark draws only its first ${counted(replay.most_shapes, "shape")}.`,
      fields.length < replay.all_fields &&
        `The charts have the first ${fields.length} of ${counted(replay.all_fields, "field")}.`,
      robots < robot?.all && `The picture has the first ${robots} of ${counted(robot.all, "robot")}.`,
      robot?.geoms.some(([type]) => type > ELLIPSOID) && "Meshes and height fields are not drawn.",
      replay.is_guessed && !robot &&
        `The model has no marks such as DRAW_DISC(me->x, me->y, 0.1, 0x2a78d6), so ` +
          (marks.length ? "agents are dots at their x and y." : "there is no picture."),
      ...replay.notes,
    ),
    trials.length > 1 && element("div", { class: "controls" }, chooser("Trial", names, choose)),
    stage,
  );
}
