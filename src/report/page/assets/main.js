// Puts the page together from its data.

function runSections(run) {
  const summary = summarySection(run);
  if (run.ranks) return [summary, ranksSection(run.ranks)];
  if (run.draws) {
    const pairs = run.draws.quantities.length > 1 && pairsSection(run.draws);
    return [summary, predictiveSection(run.predictive), drawsSection(run.draws), pairs];
  }
  if (run.outcomes) return [summary, trialsSection(run)];
  const fitness = run.evolution ? evolutionSection(run.evolution) : evaluationSection(run.evaluation);
  return [
    summary, run.archive && archiveSection(run.archive), run.front && frontSection(run.front), fitness,
    metricsSection(run), replaySection(run.replay), run.all_genes && genomeSection(run),
  ];
}

function runFacts(run) {
  const { model_file: model, simrun_version: simrun, ...rest } = run.facts;
  return Object.entries({ kind: run.kind, model, ...rest, simrun })
    .filter(([, text]) => text)
    .map(([name, text]) => element("span", {}, element("b", {}, name), text));
}

function sourcesSection(sources) {
  const file = ([name, text]) =>
    element("details", {}, element("summary", {}, name), element("pre", {}, text));
  return sources.length > 0 && section("sources", "Configuration and source", sources.map(file));
}

function runChooser({ runs, all_runs: all }, show) {
  const label = (run) => run.label + (run.is_best_seed ? " (the best seed)" : "");
  const kind = runs.every((run) => run.is_best_seed) ? "runs, each a best seed," : "evenly spaced runs";
  return section(
    "runs",
    "Runs",
    note(
      runs.length < all
        ? `The page has ${runs.length} ${kind} of the file's ${countText(all)}.`
        : `The file holds ${counted(all, "run")}.`,
    ),
    chooser("Run", runs.map(label), show),
  );
}

addEventListener("DOMContentLoaded", () => {
  const data = JSON.parse(document.getElementById("data").textContent);
  const main = element("main", {}), facts = element("p", { class: "facts" });
  const show = (i) => {
    facts.replaceChildren(...runFacts(data.runs[i]));
    main.replaceChildren(...runSections(data.runs[i]).filter(Boolean));
  };
  const parts = [
    element("header", {}, element("h1", {}, data.name), facts),
    data.comparison && comparisonSection(data.comparison),
    data.runs[0].label && runChooser(data, show),
    main,
    sourcesSection(data.sources),
  ];
  document.title = `${data.name} – simrun`;
  document.body.append(...parts.filter(Boolean));
  show(0);
});
