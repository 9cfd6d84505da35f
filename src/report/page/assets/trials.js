// Independent trials.

const Z95 = 1.96;

// `isMixed` says that the page has weighted figures, so that the others need a label too.
function weighting(factors, isMixed) {
  const names = factors.filter(Boolean).join(" × ");
  return names ? `, weighted by ${names}` : isMixed ? ", unweighted" : "";
}

function histogramChart({ histogram, ratio, weight }, isMixed) {
  if (!histogram) return null;
  const range = decode(histogram.range), counts = decode(histogram.counts);
  const total = sum(counts) + histogram.below + histogram.above;
  const outside = ["below", "above"]
    .filter((side) => histogram[side])
    .map((side) => `${shareText(histogram[side] / total)} ${side}`);
  const caption =
    `Histogram${weighting([ratio, weight], isMixed)}` +
    (outside.length ? ` (${outside.join(" and ")} its range)` : "");
  // Empty bins at the ends would only squeeze the rest.
  const edge = (i) => range[0] + ((range[1] - range[0]) * i) / counts.length;
  const used = [counts.findIndex(Boolean), counts.findLastIndex(Boolean) + 1];
  const x = extent(used[0] < 0 ? range : used.map(edge), 0.02);
  const y = [Math.min(0, ...counts), 1.05 * Math.max(0, ...counts) || 1];
  // Bins of whole numbers have their edges halfway between them.
  const isWhole = [0, 1].every((i) => Math.abs(Math.abs(edge(i) % 1) - 0.5) < 1e-6);
  // Rare events make bars too low to see, so those get a dot.
  const isLow = (i) => counts[i] && Math.abs(counts[i]) < (y[1] - y[0]) / 150;
  const rare = [...counts.keys()].filter(isLow).map((i) => edge(i + 0.5));
  const legend = rare.length ? "; dots mark bars too low to see" : "";
  return chart(caption + legend, { x, y, isWhole, height: 190 }, (pen) => {
    pen.bars(range, counts, BLUE);
    pen.dots(rare, rare.map(() => (y[1] - y[0]) / 60), BLUE, 1.6);
  });
}

// The early band would dwarf the late one, so the range is that of the last 1,024-fold growth.
function convergenceChart(outcome, isMixed) {
  const { trials } = outcome, means = decode(outcome.means), errors = decode(outcome.errors);
  const [lows, highs] = [-Z95, Z95].map((z) => means.map((mean, i) => mean + z * errors[i]));
  const y = extent([means, lows, highs].map((values) => values.slice(-11)));
  const x = [trials[0] / (trials.length > 1 ? 1 : 10), trials.at(-1) * 1.3];
  const caption = `Mean with its 95% interval, by trials${weighting([outcome.ratio], isMixed)}`;
  const keys = [["mean", BLUE], ["95% interval", PALE_BLUE], ["final mean", GREY]];
  return chart(caption, { x, y, keys, isLog: true, height: 190 }, (pen) => {
    pen.band(trials, lows, highs, PALE_BLUE);
    pen.line(x, [means.at(-1), means.at(-1)], GREY, 1, [4, 4]);
    pen.line([trials.at(-1), trials.at(-1)], [lows.at(-1), highs.at(-1)], BLUE);
    pen.line(trials, means, BLUE);
    pen.dots(trials, means, BLUE, 2.3);
  });
}

function trialsSection(run) {
  const isMixed = run.outcomes.some((outcome) => outcome.ratio || outcome.weight);
  const charts = (outcome) => [histogramChart, convergenceChart].map((of) => of(outcome, isMixed));
  const row = (outcome) =>
    element(
      "div",
      { class: "quantity" },
      element("h3", {}, outcome.name),
      element("div", { class: "charts" }, ...charts(outcome)),
    );
  return section(
    "outcomes",
    "Histograms and convergence",
    note(
      run.outcomes.length < run.all_rows &&
        `These are ${run.outcomes.length} of ${counted(run.all_rows, "number")}, evenly spaced ` +
          "within each field.",
      !run.outcomes[0].histogram && "The result has no histograms.",
      run.outcomes[0].trials.length === 1 && "The result has only its final estimates.",
    ),
    run.outcomes.map(row),
  );
}
