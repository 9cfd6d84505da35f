// The world kind: agents, physics and fitness.
#pragma once

#include "engine/world/study.h"

MUST_USE bool world_run(Job *job, Error *err);

// Plans and settles the study. Its first round, an evaluation or a generation, has `genomes`.
MUST_USE bool world_prepare(Job *job, Study *study, size_t *genomes, Error *err);

// One genome's part in that round.
MUST_USE bool world_first_contest(Study *study, size_t genome, Contest *contest, Error *err);
