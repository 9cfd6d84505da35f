// The end of an evolution. Rounds of ever more trials choose the champion among the finalists, and
// then test it on trials that it has not met. Each round begins again at trial 0, so an evaluation
// with as many trials gives the same scores.
#pragma once

#include "engine/ranking.h"
#include "engine/world/finalists.h"
#include "engine/world/noise.h"
#include "engine/world/study.h"

enum { MOST_ROUNDS = 8 };

typedef enum { FINAL_CHOOSING, FINAL_TESTING, FINAL_OVER } FinalStage;

// A checkpoint holds it whole.
typedef struct {
    uint64_t stage;
    uint64_t trials;        // of the next round, or of the last test
    uint64_t rounds;        // of choosing, so far
    uint64_t has_witnesses; // random genomes, which show whether a trial fails for any genome
    uint64_t voids;         // of the test
    uint64_t was_cut;       // a stage's allowance ran out before it was precise
    double allowance;       // the steps that each stage may take
    double steps_left;      // of this stage's
    double error;           // of the test's mean
    Noise noise;
} FinalCourse;

typedef struct {
    Study *study;
    Finalists finalists; // those still in; after the choice, the champion alone
    double *by_round;    // [room][MOST_ROUNDS]: their fitness
    double *means;       // [room][figures], of the last round
    double *positions;   // scratch
    Ranked *ranking;     // likewise
    size_t most_worlds;
    FinalCourse course;
} Final;

// The trials of each stage's first round.
size_t final_first_trials(const Study *study);

// Makes room for `count` finalists, and widens the demand to suit.
MUST_USE bool final_open(Study *study, size_t count, Final *final, Demand *demand, Error *err);

// Once the finalists are entered.
void final_begin(Final *final, const Noise *noise, RolloutCounts training);

MUST_USE bool final_run_round(Final *final, Error *err);

// The champion on the trials of its test.
Contest final_champion(const Final *final);

MUST_USE bool final_keep(Final *final, Snapshot *snapshot, Error *err);

// Stores the champion's scores.
MUST_USE bool final_describe(const Final *final, Error *err);
