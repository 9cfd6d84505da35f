// An archive as heat maps, and a front as scatter plots.

// From dark to bright, so that the order survives in grey.
const HEAT = [[62, 16, 88], [58, 84, 140], [34, 144, 140], [96, 200, 96], [250, 228, 40]];

function heatColour(share) {
  const place = Math.min(Math.max(share, 0), 1) * (HEAT.length - 1);
  const low = Math.min(Math.floor(place), HEAT.length - 2);
  const mix = (from, k) => Math.round(from + (place - low) * (HEAT[low + 1][k] - from));
  return `rgb(${HEAT[low].map(mix).join(" ")})`;
}

function heatMap({ axes: [first, second], width, best }, descriptors, [low, high]) {
  const values = decode(best), height = values.length / width, isFlat = first === second;
  const x = descriptors[first].range, y = isFlat ? [0, 1] : descriptors[second].range;
  const edges = ([from, to], i, count) => [i, i + 1].map((at) => from + ((to - from) * at) / count);
  const names = { xName: descriptors[first].name, yName: isFlat ? "" : descriptors[second].name };
  return chart("", { x, y, ...names, hidesY: isFlat, height: isFlat ? 110 : 330 }, (pen) =>
    values.forEach((value, i) => {
      if (!Number.isFinite(value)) return;
      const colour = heatColour((value - low) / (high - low));
      pen.cell(edges(x, i % width, width), edges(y, Math.floor(i / width), height), colour);
    }),
  );
}

function heatLegend([low, high]) {
  const style = `background: linear-gradient(to right, ${[0, 1, 2, 3, 4].map((i) => heatColour(i / 4))})`;
  const text = (value) => String(Number(value.toPrecision(4)));
  const scale = element("span", {}, `fitness ${text(low)}`, element("i", { class: "heat", style }), text(high));
  return element("div", { class: "legend" }, scale, element("span", {}, "white cells are empty"));
}

function archiveSection({ descriptors, maps }) {
  const range = extent(maps.map((map) => decode(map.best)), 0);
  const isCoarse = ({ axes: [x, y], width, best }) =>
    width < descriptors[x].cells || (x !== y && best.codes.length / width < descriptors[y].cells);
  const pairs = (descriptors.length * (descriptors.length - 1)) / 2;
  return section(
    "archive",
    "Archive",
    note(
      descriptors.length > 2 && "Each map shows the highest fitness over the other descriptors.",
      maps.length < pairs && `These are ${maps.length} of ${pairs} pairs.`,
      maps.some(isCoarse) && "Neighbouring cells are joined, and show the highest of them.",
    ),
    heatLegend(range),
    element("div", { class: "charts maps" }, maps.map((map) => heatMap(map, descriptors, range))),
  );
}

function frontSection({ objectives, all_points: all, all_objectives: count }) {
  const columns = objectives.map(({ name, values }) => ({ name, values: decode(values) }));
  const shown = columns[0]?.values.length ?? 0;
  if (columns.length === 1) columns.unshift({ name: "genome", values: [...Array(shown).keys()] });
  const scatter = (x, y) => {
    const axes = { x: extent(x.values), y: extent(y.values), xName: x.name, yName: y.name };
    return chart("", { ...axes, height: 330 }, (pen) => pen.dots(x.values, y.values, BLUE, 2.6));
  };
  const charts = columns.flatMap((y, k) => columns.slice(0, k).map((x) => scatter(x, y)));
  return section(
    "front",
    "Front",
    note(
      "Higher is better in every objective.",
      shown < all && `The plots have ${countText(shown)} evenly spaced genomes of ${countText(all)}.`,
      objectives.length < count && `They have the first ${objectives.length} of ${count} objectives.`,
    ),
    legend([["a genome that no other dominates", BLUE]]),
    element("div", { class: "charts maps" }, charts),
  );
}
