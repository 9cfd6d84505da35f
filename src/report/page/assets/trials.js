// Independent trials.

const Z95 = 1.96;

function histogramChart({ histogram }) {
  if (!histogram) return null;
  const range = decode(histogram.range), counts = decode(histogram.counts);
  const total = sum(counts) + histogram.below + histogram.above;
  const outside = ["below", "above"]
    .filter((side) => histogram[side])
    .map((side) => `${shareText(histogram[side] / total)} ${side}`);
  const caption = "Histogram" + (outside.length ? ` (${outside.join(" and ")} its range)` : "");
  // Empty bins at the ends would only squeeze the rest.
  const edge = (i) => range[0] + ((range[1] - range[0]) * i) / counts.length;
  const used = [counts.findIndex(Boolean), counts.findLastIndex(Boolean) + 1];
  const x = extent(used[0] < 0 ? range : used.map(edge), 0.02);
  const y = [Math.min(0, ...counts), 1.05 * Math.max(0, ...counts) || 1];
  // Bins of whole numbers have their edges halfway between them.
  const isWhole = [0, 1].every((i) => Math.abs(Math.abs(edge(i) % 1) - 0.5) < 1e-6);
  return chart(caption, { x, y, isWhole, height: 190 }, (pen) => pen.bars(range, counts, BLUE));
}

// The early band would dwarf the late one, so the range is that of the last 1,024-fold growth.
function convergenceChart(outcome) {
  const { trials } = outcome, means = decode(outcome.means), errors = decode(outcome.errors);
  const [lows, highs] = [-Z95, Z95].map((z) => means.map((mean, i) => mean + z * errors[i]));
  const y = extent([means, lows, highs].map((values) => values.slice(-11)));
  const x = [trials[0] / (trials.length > 1 ? 1 : 10), trials.at(-1) * 1.3];
  const caption = "Mean with its 95% interval, by trials";
  return chart(caption, { x, y, isLog: true, height: 190 }, (pen) => {
    pen.band(trials, lows, highs, PALE_BLUE);
    pen.line(x, [means.at(-1), means.at(-1)], GREY, 1, [4, 4]);
    pen.line([trials.at(-1), trials.at(-1)], [lows.at(-1), highs.at(-1)], BLUE);
    pen.line(trials, means, BLUE);
    pen.dots(trials, means, BLUE, 2.3);
  });
}

function trialsSection(run) {
  const row = (outcome) =>
    element(
      "div",
      { class: "quantity" },
      element("h3", {}, outcome.name),
      element("div", { class: "charts" }, histogramChart(outcome), convergenceChart(outcome)),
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
