// The ranks of a calibration's true values.

function rankHistogram({ name, fault, bins }) {
  const level = sum(bins) / bins.length, chance = 2.6 * Math.sqrt(level * (1 - 1 / bins.length));
  const axes = { x: [0, 1], y: [0, 1.05 * Math.max(...bins, level + chance)] };
  return chart(fault ? `${name}: ${fault}` : name, axes, (pen) => {
    pen.band([0, 1], [level - chance, level - chance], [level + chance, level + chance], PALE_GREY);
    pen.bars([0, 1], bins, (fault ? RED : BLUE) + "b0");
  });
}

function ranksSection(quantities) {
  return section(
    "ranks",
    "Ranks of the true values",
    note("If the fits are right, about 99 in 100 bars end within the grey band."),
    element("div", { class: "charts" }, quantities.map(rankHistogram)),
  );
}
