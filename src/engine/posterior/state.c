#include "engine/posterior/state.h"

#include <string.h>

#include "base/log.h"
#include "base/numbers.h"
#include "engine/posterior/kernels.h"
#include "engine/posterior/start.h"

// Some rows of a buffer in which the chains lie in groups of `side`, each group with `all` rows.
typedef struct {
    const char *name;
    Buffer *buffer;
    size_t side, all, first, count, item_bytes;
} Rows;

// The chains that pad a group become copies of the last, since they too may be run.
static void rearrange(const Chains *chains, Rows rows, bool to_device, char *buffer, char *items) {
    size_t own = chains->share.count, size = rows.item_bytes;
    for (size_t chain = 0; chain < (to_device ? chains_padded(chains) : own); chain++) {
        char *item = items + min_size(chain, own - 1) * rows.count * size;
        char *place =
            buffer +
            ((chain / rows.side * rows.all + rows.first) * rows.side + chain % rows.side) * size;
        for (size_t k = 0; k < rows.count; k++, item += size, place += rows.side * size)
            memcpy(to_device ? place : item, to_device ? item : place, size);
    }
}

static bool keep_rows(Chains *chains, Rows rows, Snapshot *snapshot, Error *err) {
    size_t bytes = chains_padded(chains) * rows.all * rows.item_bytes;
    Arena scratch = {0};
    char *buffer, *items;
    bool kept = NEW(&scratch, buffer, bytes, err) &&
                NEW(&scratch, items, chains->share.count * rows.count * rows.item_bytes, err) &&
                buffer_read(rows.buffer, 0, bytes, buffer, err);
    if (kept && !snapshot->is_loading)
        rearrange(chains, rows, false, buffer, items);
    kept = kept &&
           keep_items(snapshot, rows.name, items, chains->share, rows.count * rows.item_bytes, err);
    if (kept && snapshot->is_loading) {
        rearrange(chains, rows, true, buffer, items);
        kept = buffer_write(rows.buffer, 0, bytes, buffer, err);
    }
    arena_free(&scratch);
    return kept;
}

// Vector 0 is the position in free coordinates, and 1 the force there.
static Rows vector_rows(const Chains *chains, const char *name, size_t vector) {
    size_t dimension = chains->plan.space.dimension;
    return (Rows){name,
                  chains->states,
                  chains->plan.group_chains,
                  2 * dimension,
                  vector * dimension,
                  dimension,
                  chains_real_size(chains)};
}

static Rows status_rows(const Chains *chains, const char *name, size_t first, size_t count) {
    return (Rows){name,  chains->status, chains_padded(chains),   first + count,
                  first, count,          chains_real_size(chains)};
}

static bool keep_progress(Tuner *tuner, Snapshot *snapshot, Error *err) {
    static const char *const tally_names[SIMRUN_TALLIES] = {
        [SIMRUN_EVALUATIONS] = "evaluations",
        [SIMRUN_DIVERGENCES] = "divergences",
        [SIMRUN_NON_FINITE] = "non_finite",
        [SIMRUN_AT_LIMIT] = "at_limit",
        [SIMRUN_DIVERGED_SINCE_DRAW] = "diverged_since_draw",
    };
    Chains *chains = tuner->chains;
    for (size_t k = 0; k < SIMRUN_TALLIES; k++)
        TRY(keep_rows(
            chains,
            (Rows){tally_names[k], chains->tallies, 1, SIMRUN_TALLIES, k, 1, sizeof(uint64_t)},
            snapshot, err));
    return keep_rows(chains, vector_rows(chains, "positions", 0), snapshot, err) &&
           KEEP(snapshot, "transitions", chains->transitions, err) &&
           KEEP(snapshot, "sampled", chains->sampled, err) &&
           KEEP(snapshot, "phase", chains->launch.phase, err) &&
           KEEP(snapshot, "beta", chains->launch.beta, err) &&
           KEEP(snapshot, "restarted_chains", tuner->restarted_chains, err) &&
           KEEP(snapshot, "stages", tuner->stages, err) &&
           KEEP(snapshot, "moves", tuner->moves, err) &&
           KEEP(snapshot, "log_evidence", tuner->log_evidence, err);
}

static bool keep_tuning(Tuner *tuner, Snapshot *snapshot, Error *err) {
    Chains *chains = tuner->chains;
    const Rows own[] = {
        status_rows(chains, "own_step", SIMRUN_OWN_STEP, 1),
        status_rows(chains, "lagging", SIMRUN_LAGGING, 1),
        status_rows(chains, "window_log_density", SIMRUN_WINDOW_LOG_DENSITY, 1),
        status_rows(chains, "window_acceptance", SIMRUN_WINDOW_ACCEPTANCE, 1),
    };
    for (size_t i = 0; i < LENGTH(own); i++)
        TRY(keep_rows(chains, own[i], snapshot, err));
    return tuner_keep(tuner, snapshot, err);
}

static bool keep_ladder(Tuner *tuner, Snapshot *snapshot, Error *err) {
    Chains *chains = tuner->chains;
    TRY(KEEP(snapshot, "ladder", tuner->ladder.plan, err) && ladder_allocate(tuner, err));
    for (size_t i = 1; i <= tuner->ladder.plan.bottom; i++) {
        char names[2][40];
        snprintf(names[0], sizeof names[0], "rung_%zu_positions", i);
        snprintf(names[1], sizeof names[1], "rung_%zu_rejections", i);
        Rows positions = vector_rows(chains, names[0], 0);
        Rows rejections = status_rows(chains, names[1], SIMRUN_SWAP_REJECTION, 1);
        positions.buffer = tuner->ladder.rungs[i].states;
        rejections.buffer = tuner->ladder.rungs[i].status;
        TRY(keep_rows(chains, positions, snapshot, err) &&
            keep_rows(chains, rejections, snapshot, err));
    }
    return true;
}

// A state that lacks these was made by a warm-up of one round, which kept to one kind of move.
static bool keep_course(Tuner *tuner, Snapshot *snapshot, Error *err) {
    Chains *chains = tuner->chains;
    bool has_course, forms[] = {chains->plan.is_tempered, chains->plan.retries};
    TRY(snapshot_has(snapshot, "course", &has_course, err));
    if (!has_course)
        return chains_clear_statuses(chains, SIMRUN_WINDOW_LOG_DENSITY, 2, err);
    TRY(KEEP(snapshot, "course", tuner->course, err) && KEEP(snapshot, "kernel_forms", forms, err));
    bool has_rounds;
    TRY(snapshot_has(snapshot, "rounds_without_retries", &has_rounds, err));
    TRY(!has_rounds ||
        KEEP(snapshot, "rounds_without_retries", tuner->rounds_without_retries, err));
    TRY(KEEP(snapshot, "thin", chains->launch.thin, err));
    TRY(KEEP(snapshot, "observed", chains->launch.observed, err));
    TRY(keep_rows(chains, status_rows(chains, "window_blocked", SIMRUN_WINDOW_BLOCKED, 1), snapshot,
                  err));
    size_t rows = chains_status_rows(chains) - SIMRUN_STATUS_ROWS;
    TRY(!chains->launch.observed ||
        keep_rows(chains, status_rows(chains, "window", SIMRUN_STATUS_ROWS, rows), snapshot, err));
    TRY(!chains->plan.sampler->has_particles ||
        lineage_keep(&tuner->lineage, chains, snapshot, err));
    return kernels_change(tuner, forms[0], forms[1], err) && reference_keep(tuner, snapshot, err) &&
           keep_ladder(tuner, snapshot, err);
}

static void redo_tuning(Tuner *tuner) {
    simrun_launch *launch = &tuner->chains->launch;
    log_fact("The checkpoint's tuning cannot be carried over, so the chains warm up again from "
             "where they are");
    tuner->is_redone = launch->phase == SIMRUN_SAMPLING || tuner->stages > 0;
    launch->phase = SIMRUN_APPROACHING;
}

// These follow from the positions, but only the kernel that made them gives the same bits.
static bool keep_evaluations(Chains *chains, Snapshot *snapshot, Error *err) {
    const Rows rows[] = {
        vector_rows(chains, "forces", 1),
        status_rows(chains, "log_density", SIMRUN_LOG_DENSITY, 2),
        status_rows(chains, "log_likelihood", SIMRUN_LOG_LIKELIHOOD, 2),
    };
    for (size_t i = 0; i < LENGTH(rows); i++)
        TRY(keep_rows(chains, rows[i], snapshot, err));
    return true;
}

// A migration leaves the metric's factor out if the stored tuning is of no use.
bool posterior_keep(Tuner *tuner, Snapshot *snapshot, Error *err) {
    bool has_tuning;
    TRY(keep_progress(tuner, snapshot, err) && snapshot_has(snapshot, "factor", &has_tuning, err));
    if (has_tuning)
        TRY(keep_tuning(tuner, snapshot, err) && keep_course(tuner, snapshot, err));
    else
        redo_tuning(tuner);
    return has_tuning && !snapshot->is_elsewhere ? keep_evaluations(tuner->chains, snapshot, err)
                                                 : refresh_chains(tuner->chains, err);
}
