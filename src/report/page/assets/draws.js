// Posteriors and chain models.

const FIRST_PAIRED = 4, MOST_PAIRED = 6;

function traceChart(draws, quantity) {
  const traces = split(decode(quantity.traces), draws.traced.length);
  const band = quantity.band ? split(decode(quantity.band), 2) : [];
  const xs = traces[0].map((_, i) => i * draws.trace_stride);
  const axes = { x: extent(xs, 0), y: extent([...traces, ...band]), isWhole: true };
  return chart("Trace, by draw", axes, (pen) => {
    if (band.length) pen.band(xs, ...band, PALE_GREY);
    const width = xs.length > 100 ? 0.7 : xs.length > 1 ? 1.3 : 5;
    traces.forEach((trace, i) => pen.line(xs, trace, COLOURS[i] + "b0", width));
  });
}

// A row for each chain, from the top down. Its bars are level with the dashes if chains agree.
function rankChart(draws, quantity) {
  const rows = split(decode(quantity.ranks), draws.traced.length);
  const unit = 0.9 / (Math.max(...rows.flat()) || 1);
  return chart("Ranks, by chain", { x: [0, 1], y: [0, rows.length], hidesY: true }, (pen) => {
    rows.forEach((row, i) => {
      const base = rows.length - 1 - i, level = base + (unit * sum(row)) / row.length;
      pen.bars([0, 1], row.map((count) => count * unit), COLOURS[i] + "c0", base);
      pen.line([0, 1], [level, level], "#1c2330", 0.7, [3, 3]);
    });
  });
}

function quantityRow(draws, quantity) {
  const figures = [
    quantity.rhat !== null && `R-hat ${quantity.rhat.toFixed(3)}`,
    quantity.ess !== null && `bulk ESS ${countText(Math.round(quantity.ess))}`,
  ];
  return element(
    "div",
    { class: "quantity" },
    element("h3", {}, quantity.name, element("small", {}, figures.filter(Boolean).join(", "))),
    element(
      "div",
      { class: "charts" },
      densityChart("Density", quantity.density, { marked: decode(quantity.divergent) }),
      traceChart(draws, quantity),
      rankChart(draws, quantity),
    ),
  );
}

function drawsSection(draws) {
  const { quantities, traced } = draws;
  const hasBand = quantities[0].band;
  return section(
    "draws",
    "Densities, traces and ranks",
    note(
      quantities.length < draws.all_quantities &&
        `These are ${quantities.length} of ${countText(draws.all_quantities)} quantities: the first` +
          ` of each field${quantities.length < 8 ? "" : ", and those with the worst R-hat and ESS"}.`,
      draws.pool < draws.all_chains * draws.all_draws &&
        `Densities use ${countText(draws.pool)} draws, taken evenly from all chains.`,
      draws.chains < draws.all_chains &&
        `Traces and ranks come from ${countText(draws.chains)} evenly spaced chains of ` +
          `${countText(draws.all_chains)}.`,
      draws.draws < draws.all_draws &&
        `Traces and ranks use ${countText(draws.draws)} evenly spaced draws of each chain's ` +
          `${countText(draws.all_draws)}.`,
      traced.length < draws.all_chains && `Traces and ranks show ${traced.length} chains.`,
      "stray" in draws && `Chain ${draws.stray} is shown because it stands far out from the rest.`,
      draws.trace_stride > 1 && `Traces show one draw in ${countText(draws.trace_stride)}.`,
      draws.chains_per_rank_row > 1 &&
        `Chains are short, so each row of ranks pools ${draws.chains_per_rank_row} neighbours.`,
      "Where chains agree, their ranks are level but for noise.",
    ),
    legend([
      ...traced.map((chain, i) => [`chain ${chain}`, COLOURS[i]]),
      hasBand && [`middle 90% of ${counted(draws.chains, "chain")}`, PALE_GREY],
      draws.all_divergences && ["divergences", RED],
    ]),
    quantities.map((quantity) => quantityRow(draws, quantity)),
  );
}

// The density's range, which leaves far outliers out, and every divergence.
function pairRange(quantity) {
  return extent([quantity.density ? decode(quantity.density.range) : [], decode(quantity.divergent)]);
}

// Whole numbers would pile up on a few dots, which hides how many each holds.
function scatter(quantity, stored, stride) {
  const reach = quantity.density?.is_whole ? 0.6 : 0;
  return decode(stored).map((value, i) => value + reach * (((i * stride) % 1) - 0.5));
}

// These strides fill a square evenly: the plastic number's first two negative powers.
function pairDots(across, up, name) {
  return [scatter(across, across[name], 0.7548776662), scatter(up, up[name], 0.569840291)];
}

function pairChart(across, up, row, column) {
  const axes = { x: pairRange(across), y: pairRange(up), xName: across.name, yName: up.name };
  const [isWhole, isWholeY] = [across, up].map((one) => one.density?.is_whole);
  const figure = chart("", { ...axes, isWhole, isWholeY, height: 230 }, (pen) => {
    pen.dots(...pairDots(across, up, "points"), BLUE + "50", 1.7);
    pen.dots(...pairDots(across, up, "divergent"), RED, 2.3);
  });
  figure.style.gridArea = `${row} / ${column}`;
  return figure;
}

function pairsSection(draws) {
  const { quantities } = draws;
  let chosen = quantities.filter((one) => one.density?.counts.length > 1).slice(0, FIRST_PAIRED);
  const grid = element("div", { class: "pairs" });
  const buttons = quantities.map((one) => element("button", { click: () => toggle(one) }, one.name));

  function show() {
    const paired = quantities.filter((one) => chosen.includes(one));
    buttons.forEach((button, i) => (button.ariaPressed = String(chosen.includes(quantities[i]))));
    grid.style.gridTemplateColumns = `repeat(${Math.max(paired.length - 1, 1)}, minmax(0, 400px))`;
    grid.replaceChildren(
      ...paired.flatMap((up, row) =>
        paired.slice(0, row).map((across, column) => pairChart(across, up, row, column + 1)),
      ),
    );
  }

  function toggle(one) {
    const others = chosen.filter((other) => other !== one);
    chosen = chosen.includes(one) ? others : [...others, one].slice(-MOST_PAIRED);
    show();
  }

  show();
  const points = quantities[0].points.codes.length, marked = quantities[0].divergent.codes.length;
  const all = draws.all_chains * draws.all_draws;
  return section(
    "pairs",
    "Pairs",
    note(
      `Choose up to ${MOST_PAIRED} quantities.`,
      points < all && `The dots are ${countText(points)} of ${counted(all, "draw")}.`,
      quantities.some((one) => one.density?.is_whole) && "Whole numbers are jittered.",
      marked > 0 &&
        `Red marks ${marked < draws.all_divergences ? `${marked} of ` : ""}the ` +
          `${counted(draws.all_divergences, "saved draw")} whose transition diverged.`,
      marked / draws.all_divergences > points / all && "So red is commoner here than in the run.",
    ),
    element("div", { class: "controls choices" }, buttons),
    grid,
  );
}
