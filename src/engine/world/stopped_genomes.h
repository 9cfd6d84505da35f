// The genomes of a stopped evolution, for a run that cannot resume it because the model has
// changed.
#pragma once

#include "engine/world/genome_file.h"

// From the folder that [world] genomes names: the winner of each stage, the latest first.
MUST_USE bool stopped_genomes_read(Arena *arena, const Config *config, const Genes *genes,
                                   Genomes *genomes, Error *err);
