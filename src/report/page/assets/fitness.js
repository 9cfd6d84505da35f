// A world's fitness and metrics.

function fitnessSection(title, fitness, [rows, scores], entries, charts) {
  return section(
    "fitness",
    title,
    note(
      fitness.number.length < fitness.all_rows &&
        `The plot has ${countText(fitness.number.length)} evenly spaced ${rows} of ` +
          `${countText(fitness.all_rows)}.`,
      fitness.scores < fitness.all_scores &&
        `Plots use the first ${countText(fitness.scores)} of ${countText(fitness.all_scores)} ${scores}.`,
    ),
    legend(entries),
    element("div", { class: "charts" }, charts),
  );
}

function evolutionSection(fitness) {
  const { number, champion } = fitness;
  const [mean, lower, median, upper, best] = ["mean", "lower", "median", "upper", "best"].map(
    (name) => decode(fitness[name]),
  );
  const y = extent([mean, lower, best, champion]), width = number.length > 1 ? 1.6 : 6;
  const axes = { x: extent(number, 0), y, xName: "generation", isWhole: true, height: 270 };
  const progress = chart("Fitness", axes, (pen) => {
    pen.band(number, lower, upper, PALE_BLUE);
    pen.line(number, mean, GREY, width);
    pen.line(number, median, BLUE, width);
    pen.line(number, best, ORANGE, width);
    pen.line(axes.x, [champion, champion], GREEN, 1.6, [5, 5]);
  });
  const last = densityChart("The last generation's genomes", fitness.density, {
    isSmooth: false, xName: "fitness", height: 270,
  });
  const entries = [
    ["best", ORANGE], ["median", BLUE], ["middle half", PALE_BLUE], ["mean", GREY],
    champion !== null && ["champion, on unseen trials", GREEN],
  ];
  const nouns = ["generations", "genomes of each"];
  return fitnessSection("Fitness over generations", fitness, nouns, entries, [progress, last]);
}

function evaluationSection(fitness) {
  const [means, errors] = [decode(fitness.mean), decode(fitness.error)];
  const order = [...means.keys()].filter((i) => Number.isFinite(means[i]));
  order.sort((a, b) => means[b] - means[a]);
  const places = order.map((_, place) => place + 1);
  const [lows, middles, highs] = [-Z95, 0, Z95].map((z) => order.map((i) => means[i] + z * errors[i]));
  const axes = { x: [0, order.length + 1], y: extent([lows, highs]), isWhole: true, height: 270 };
  const ranking = chart("Each genome's fitness", { ...axes, xName: "place" }, (pen) => {
    places.forEach((place, i) => pen.line([place, place], [lows[i], highs[i]], PALE_BLUE, 3));
    pen.dots(places, middles, BLUE, 2.3);
  });
  const best = densityChart("The best genome's trials", fitness.density, {
    isSmooth: false, xName: "fitness", height: 270,
  });
  const entries = [["mean", BLUE], ["95% interval", PALE_BLUE]];
  const [keys, charts] = fitness.all_rows > 1 ? [entries, [ranking, best]] : [[], [best]];
  return fitnessSection("Fitness", fitness, ["genomes", "trials"], keys, charts);
}

function metricOverGenerations(metric) {
  const [mean, lower, median, upper] = ["mean", "lower", "median", "upper"].map((name) =>
    decode(metric[name]),
  );
  const { number } = metric, width = number.length > 1 ? 1.6 : 6;
  const axes = { x: extent(number, 0), y: extent([mean, lower, upper]), xName: "generation" };
  return chart(metric.name, { ...axes, isWhole: true, height: 190 }, (pen) => {
    pen.band(number, lower, upper, PALE_BLUE);
    pen.line(number, mean, GREY, width);
    pen.line(number, median, BLUE, width);
  });
}

function metricAgainstFitness(metric, fitness) {
  const [xs, ys] = [decode(metric.mean), decode(fitness.mean)];
  const axes = { x: extent(xs), y: extent(ys), xName: metric.name, yName: "fitness", height: 190 };
  return chart("", axes, (pen) => pen.dots(xs, ys, BLUE, 2.3));
}

function metricsSection({ evolution, evaluation }) {
  const { metrics, all_metrics: all } = evolution ?? evaluation;
  const draw = (one) => (evolution ? metricOverGenerations(one) : metricAgainstFitness(one, evaluation));
  const keys = evolution
    ? [["median of the genomes", BLUE], ["middle half", PALE_BLUE], ["mean", GREY]]
    : [["a genome's means over its trials", BLUE]];
  return all > 0 && section(
    "metrics",
    "Metrics",
    note(metrics.length < all && `These are the first ${metrics.length} of ${counted(all, "number")}.`),
    legend(keys),
    element("div", { class: "charts many" }, metrics.map(draw)),
  );
}

function genomeSection({ genes, all_genes: all, evolution }) {
  const row = ([name, value]) => {
    const text = String(Number.isInteger(value) ? value : Number((value ?? NaN).toPrecision(6)));
    return element("tr", {}, element("td", {}, name), element("td", {}, text));
  };
  return section(
    "genome",
    evolution ? "The champion's genes" : "The best genome's genes",
    element("div", { class: "scroller" }, element("table", {}, genes.map(row))),
    note(
      genes.length < all &&
        `These are ${genes.length} of ${counted(all, "gene")}, the first of each field. ` +
          "The result has them all under /best.",
    ),
  );
}
