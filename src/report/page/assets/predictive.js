// Observed values against their predictions.

function intervalChart(observed, [lows, medians, highs]) {
  const range = extent([observed, lows, highs]);
  const axes = { x: extent([observed]), y: range, xName: "observed", yName: "predicted", height: 260 };
  return chart("Each value: median and middle 90%", axes, (pen) => {
    observed.forEach((x, i) => pen.line([x, x], [lows[i], highs[i]], BLUE + "40", 1.2));
    pen.line(axes.x, axes.x, GREY, 0.8, [3, 3]);
    pen.dots(observed, medians, BLUE, 2);
  });
}

// The corners of the staircase that gives the share of values up to each.
function staircase(values) {
  const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
  const shares = sorted.flatMap((_, i) => [i / sorted.length, (i + 1) / sorted.length]);
  return [sorted.flatMap((value) => [value, value]), shares];
}

function replicateChart(observed, replicates, [lows, , highs]) {
  const axes = { x: extent([observed, lows, highs]), y: [0, 1], height: 260 };
  return chart("All values: cumulative distribution", axes, (pen) => {
    replicates.forEach((values) => pen.line(...staircase(values), BLUE + "45", 1));
    pen.line(...staircase(observed), "#1c2330", 1.8);
  });
}

function predictiveRow(field) {
  const observed = decode(field.observed), quantiles = split(decode(field.quantiles), 3);
  const replicates = decode(field.replicates);
  const shown = observed.length < field.all ? `${observed.length} of ` : "";
  return element(
    "div",
    { class: "quantity" },
    element("h3", {}, field.name, element("small", {}, shown + counted(field.all, "value"))),
    element(
      "div",
      { class: "charts" },
      intervalChart(observed, quantiles),
      replicateChart(observed, split(replicates, replicates.length / observed.length), quantiles),
    ),
  );
}

function predictiveSection(fields) {
  if (!fields?.length) return false;
  return section(
    "predictive",
    "Observed against predicted",
    note("If the model fits, about nine in ten bars cross the dashes, and the black line runs among the blue ones."),
    legend([["observed", "#1c2330"], ["predicted", BLUE]]),
    fields.map(predictiveRow),
  );
}
