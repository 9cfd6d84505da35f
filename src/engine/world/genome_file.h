// The genomes that [world] genomes names: some of a result or of a stopped run, or all those in
// a data file.
#pragma once

#include "engine/world/genes.h"

typedef struct {
    char *bytes; // genes->bytes apart
    size_t count;
} Genomes;

// Leaves no genomes if they are to be random.
MUST_USE bool genome_file_read(Arena *arena, const Config *config, const Genes *genes,
                               Genomes *genomes, Error *err);
