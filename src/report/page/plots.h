// Each kind's plots, as members of the object that is being written. They keep to the page's room.
#pragma once

#include "report/digest.h"
#include "report/page/spacing.h"
#include "report/page/writer.h"

typedef bool Plotter(Arena *arena, Reader *reader, const Digest *digest, Page *page, Error *err);

Plotter plot_draws, plot_posterior, plot_trials, plot_world;

void plot_ranks(const struct Calibration *calibration, Page *page);

// Writes nothing if no world was recorded.
MUST_USE bool plot_replay(Arena *arena, Reader *reader, Page *page, Error *err);

// Writes nothing if the result has neither an archive nor a front.
MUST_USE bool plot_elites(Arena *arena, Reader *reader, Page *page, Error *err);

// Of a stacked result.
MUST_USE bool plot_comparison(Reader *reader, Page *page, Error *err);
