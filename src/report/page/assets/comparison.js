// A sweep's settings side by side. A row of its table starts with the setting's value of each key.

const MOST_SERIES = 24;

const settingName = (keys, row, skipped) =>
  keys.flatMap(({ name }, k) => (k === skipped ? [] : [`${name} = ${row[k]}`])).join("; ");

// Numbers lie where they belong, on a log scale if they span much. Words are evenly spaced.
function keyAxis(key, texts) {
  const words = [...new Set(texts)], numbers = words.map(Number);
  if (!key.is_number || key.name === "run.seed" || words.length === 1 || !numbers.every(Number.isFinite)) {
    const xTicks = words.map((word, i) => [i, word]);
    return { x: [-0.5, words.length - 0.5], xTicks, place: (text) => words.indexOf(text) };
  }
  const [low, high] = extent(numbers, 0), isLog = low > 0 && high >= 30 * low;
  const x = isLog ? [low / 1.3, high * 1.3] : extent(numbers);
  const xTicks = words.length <= 8 ? words.map((word) => [Number(word), word]) : undefined;
  return { x, isLog, xTicks, isWhole: numbers.every(Number.isInteger), isLine: true, place: Number };
}

// The rows that differ only in key k make one series.
function seriesAlong(keys, rows, k) {
  const series = new Map();
  rows.forEach((row, i) => {
    const name = settingName(keys, row, k);
    series.set(name, [...(series.get(name) ?? []), i]);
  });
  return [...series];
}

function drawSeries(pen, xs, values, colour, isLine) {
  const [means, errors, lowest, highest] = [0, 1, 2, 3].map((k) => values.map((value) => value[k]));
  if (isLine) {
    pen.band(xs, lowest, highest, colourOf(colour, 0.2));
    pen.line(xs, means, colourOf(colour));
  }
  xs.forEach((x, i) => {
    if (!isLine) pen.line([x, x], [lowest[i], highest[i]], colourOf(colour, 0.2), 12);
    pen.line([x, x], [means[i] - errors[i], means[i] + errors[i]], colourOf(colour));
  });
  pen.dots(xs, means, colourOf(colour), 3);
}

function keyChart(keys, rows, k, quantity) {
  const axis = keyAxis(keys[k], rows.map((row) => row[k]));
  const all = seriesAlong(keys, rows, k), series = all.slice(0, MOST_SERIES);
  const values = quantity.values.map(decode), shown = series.flatMap(([, members]) => members);
  const reach = ([mean, error, lowest, highest]) => [mean, mean - error, mean + error, lowest, highest];
  const caption = series.length < all.length && `The first ${series.length} of ${all.length} series`;
  const axes = {
    ...axis, y: extent(shown.map((i) => reach(values[i])), 0.06), height: 300,
    xName: keys[k].name, yName: quantity.name,
    keys: keys.length > 1 && series.map(([name], i) => [name, colourOf(i)]),
  };
  return chart(caption, axes, (pen) =>
    series.forEach(([, members], colour) => {
      const shift = axis.isLine ? 0 : 0.7 * ((colour + 0.5) / series.length - 0.5);
      const xs = members.map((i) => axis.place(rows[i][k]) + shift);
      drawSeries(pen, xs, members.map((i) => values[i]), colour, axis.isLine);
    }),
  );
}

function progressChart(keys, rows, stored) {
  const decoded = (curve) => Object.values(curve).map(decode);
  const curves = stored.map((curve, i) => [i, ...decoded(curve)]).filter(([, xs]) => xs.length);
  const axes = {
    x: extent(curves.map(([, xs]) => xs), 0), y: extent(curves.flatMap((curve) => curve.slice(2))),
    xName: "generation", yName: "best fitness in training", isWhole: true, height: 300,
    keys: curves.map(([i]) => [settingName(keys, rows[i]), colourOf(i)]),
  };
  const caption = stored.length < rows.length && `The first ${stored.length} settings`;
  return curves.length > 0 && chart(caption, axes, (pen) => {
    for (const [i, xs, , lowest, highest] of curves) pen.band(xs, lowest, highest, colourOf(i, 0.15));
    for (const [i, xs, means] of curves) pen.line(xs, means, colourOf(i), xs.length > 1 ? 1.6 : 6);
  });
}

function comparisonSection(comparison) {
  const { keys, quantities, table: [heading, ...rows], all_settings: all } = comparison;
  const varied = [...keys.keys()].filter((k) => rows.some((row) => row[k] !== rows[0][k]));
  const charts = element("div", { class: "charts" });
  const show = (i) => {
    const along = quantities[i] ? (varied.length ? varied : [0]) : [];
    const figures = along.map((k) => keyChart(keys, rows, k, quantities[i]));
    charts.replaceChildren(...[...figures, progressChart(keys, rows, comparison.curves)].filter(Boolean));
  };
  show(0);
  return section(
    "comparison",
    "Settings compared",
    verdictLine(comparison),
    quantities.length > 1 &&
      element("div", { class: "controls" }, chooser("Quantity", quantities.map(({ name }) => name), show)),
    note(
      "Dots and lines are means, and thin bars are ± one standard error.",
      "Pale bands run from the lowest seed to the highest.",
      rows.length < all && `The page has the first ${countText(rows.length)} of ${counted(all, "setting")}.`,
    ),
    charts,
    sortableTable(heading, rows),
    element("p", { class: "footer note" }, comparison.footer),
    warningLines(comparison),
  );
}
