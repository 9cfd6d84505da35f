#include "engine/chain/thermodynamics.h"

#include <math.h>

#include "base/numbers.h"

enum { BETA, SCORE, SCORE_ERROR, FREE_ENERGY, FREE_ENERGY_ERROR, SWAP_RATE, COLUMNS };

static const char *const column_names[COLUMNS] = {
    "beta",     "score", "score_standard_error", "free_energy", "free_energy_standard_error",
    "swap_rate"};

typedef struct {
    const Sweeper *sweeper;
    size_t chains;
    char *tallies;      // of one rung, for every chain
    double *values;     // [chain]
    double *influences; // [chain]: on the free energy so far
    double table[COLUMNS][MOST_RUNGS + 1];
    double trips;
} Ladders;

static bool fetch_rung(Ladders *ladders, size_t rung, Error *err) {
    const Sweeper *sweeper = ladders->sweeper;
    size_t bytes = replicas_tally_bytes(sweeper);
    Share share = sweeper->share;
    return buffer_read(sweeper->replicas.rungs[rung].tallies, 0, share.count * bytes,
                       ladders->tallies + share.first * bytes, err) &&
           cluster_gather_everywhere(share, bytes, ladders->tallies, err);
}

static double tally_at(const Ladders *ladders, size_t chain, size_t place) {
    ScalarType real = ladders->sweeper->job->model.real;
    return scalar_load(real,
                       ladders->tallies + (chain * SIMRUN_TALLY_REALS + place) * scalar_size(real));
}

static double sum_at(const Ladders *ladders, size_t chain, size_t place) {
    return tally_at(ladders, chain, place) + tally_at(ladders, chain, place + 1);
}

static double error_of_mean(const double *values, size_t count) {
    double mean = mean_of(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(values[i] - mean, 2);
    return count > 1 ? sqrt(squares / (double)(count * (count - 1))) : NAN;
}

// Leaves each chain's own mean in `values`.
static double mean_per_sweep(Ladders *ladders, size_t place) {
    for (size_t chain = 0; chain < ladders->chains; chain++)
        ladders->values[chain] =
            sum_at(ladders, chain, place) / (double)ladders->sweeper->replicas.tallied;
    return mean_of(ladders->values, ladders->chains);
}

static void note_score(Ladders *ladders, size_t rung, size_t place) {
    ladders->table[SCORE][rung] = mean_per_sweep(ladders, place);
    ladders->table[SCORE_ERROR][rung] = error_of_mean(ladders->values, ladders->chains);
}

// Returns the logarithm of the chains' mean sum of exponentials, times `sign`, and adds each
// chain's influence on that.
static double add_log_mean(Ladders *ladders, size_t place, double sign) {
    double largest = -INFINITY;
    for (size_t chain = 0; chain < ladders->chains; chain++) {
        ladders->values[chain] =
            tally_at(ladders, chain, place) + log(sum_at(ladders, chain, place + 1));
        largest = fmax(largest, ladders->values[chain]);
    }
    for (size_t chain = 0; chain < ladders->chains; chain++)
        ladders->values[chain] = exp(ladders->values[chain] - largest);
    double mean = mean_of(ladders->values, ladders->chains);
    for (size_t chain = 0; chain < ladders->chains; chain++)
        ladders->influences[chain] += sign * ladders->values[chain] / mean;
    return sign * (largest + log(mean));
}

// From the hottest rung up, so that each free energy adds one pair to the last.
static bool fill_table(Ladders *ladders, Error *err) {
    const Sweeper *sweeper = ladders->sweeper;
    size_t bottom = sweeper->replicas.plan.bottom;
    for (size_t rung = 0; rung <= bottom; rung++)
        ladders->table[BETA][rung] = replicas_beta(sweeper, rung);
    ladders->table[SWAP_RATE][0] = NAN;
    for (size_t rung = bottom; rung > 0; rung--) {
        TRY(fetch_rung(ladders, rung, err));
        note_score(ladders, rung, SIMRUN_TALLY_SCORES);
        note_score(ladders, rung - 1, SIMRUN_TALLY_UPPER_SCORES);
        ladders->table[SWAP_RATE][rung] = mean_per_sweep(ladders, SIMRUN_TALLY_SWAPS);
        double fall = add_log_mean(ladders, SIMRUN_TALLY_FALLING, 1);
        fall += add_log_mean(ladders, SIMRUN_TALLY_RISING, -1);
        ladders->table[FREE_ENERGY][rung - 1] = ladders->table[FREE_ENERGY][rung] + fall;
        ladders->table[FREE_ENERGY_ERROR][rung - 1] =
            error_of_mean(ladders->influences, ladders->chains);
        for (size_t chain = 0; chain < ladders->chains; chain++)
            ladders->trips += sum_at(ladders, chain, SIMRUN_TALLY_TRIPS);
    }
    return true;
}

static bool write_table(const Ladders *ladders, Error *err) {
    Result *result = ladders->sweeper->job->result;
    Axis rung = {.name = "rung", .length = ladders->sweeper->replicas.plan.bottom + 1};
    for (size_t column = 0; column < COLUMNS; column++) {
        Field field = {
            .name = column_names[column], .type = SCALAR_DOUBLE, .rank = 1, .axes = {rung}};
        Variable *variable;
        TRY(result_add(result, "tempering", NULL, &field, &variable, err) &&
            result_write(variable, 0, 1, ladders->table[column], err));
    }
    for (size_t column = FREE_ENERGY; column <= FREE_ENERGY_ERROR; column++)
        TRY(result_set_number(result, column_names[column], ladders->table[column][0], err));
    return result_set_count(result, "round_trips", (uint64_t)ladders->trips, err);
}

bool thermodynamics_store(const Sweeper *sweeper, Error *err) {
    if (!sweeper->replicas.tallied)
        return true;
    Ladders ladders = {sweeper, .chains = sweeper->share.all};
    Arena scratch = {0};
    ladders.tallies = arena_alloc(&scratch, ladders.chains, replicas_tally_bytes(sweeper), err);
    bool stored = ladders.tallies && NEW(&scratch, ladders.values, ladders.chains, err) &&
                  NEW(&scratch, ladders.influences, ladders.chains, err) &&
                  fill_table(&ladders, err) && write_table(&ladders, err);
    arena_free(&scratch);
    return stored;
}
