// The genomes of one group of a result, finished or not, as [world] select names them.
#pragma once

#include "engine/world/genome_file.h"

MUST_USE bool stored_genomes_read(Arena *arena, const Config *config, const Genes *genes,
                                  Genomes *genomes, Error *err);
