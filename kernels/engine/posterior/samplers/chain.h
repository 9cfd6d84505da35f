// What all samplers do around a transition: choose its step size, and record how it went.
#ifndef SIMRUN_CHAIN_H
#define SIMRUN_CHAIN_H

#include <engine/posterior/likelihood/density.h>
#include <engine/posterior/metric/metric.h>

// The leader's copy of a chain's scalars during a launch.
typedef struct {
    simrun_density density;
    real own_step;
    bool uses_own_step;
    uint draw, until_draw; // the next in the batch, and the transitions that it still takes
    uint divergences, non_finite, at_limit;
    ulong evaluations;
} simrun_chain;

typedef struct {
    real acceptance, step_size;
    simrun_wide kinetic; // energy, at the chain's position
    int steps;
    bool diverged, non_finite, at_limit;
    bool blocked;  // by the model's own rejection, which no step size would have avoided
    bool met_wall; // likewise, but the transition may have moved before that
} simrun_transition;

SIMRUN_INLINE simrun_density simrun_load_density(const simrun_worker *w) {
    return (simrun_density){
        {SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY), SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY_LOW)},
        {SIMRUN_STATUS(w, SIMRUN_LOG_LIKELIHOOD), SIMRUN_STATUS(w, SIMRUN_LOG_LIKELIHOOD_LOW)}};
}

SIMRUN_INLINE void simrun_store_density(const simrun_worker *w, simrun_density density) {
    SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY) = density.total.high;
    SIMRUN_STATUS(w, SIMRUN_LOG_DENSITY_LOW) = density.total.low;
    SIMRUN_STATUS(w, SIMRUN_LOG_LIKELIHOOD) = density.likelihood.high;
    SIMRUN_STATUS(w, SIMRUN_LOG_LIKELIHOOD_LOW) = density.likelihood.low;
}

// Makes the worker's position the chain's. The gradient must be whitened.
SIMRUN_INLINE void simrun_move_here(const simrun_worker *w) {
    simrun_store(w->position, w->x);
    if (SIMRUN_GRADIENTS)
        simrun_store(w->gradient, w->g);
}

// The density of a chain that has a work-group is slow to compile. So chees does the work of
// driver/refresh.cl there, as a transition of one step that goes nowhere and is always accepted.
SIMRUN_INLINE bool simrun_is_refreshing(const simrun_worker *w) {
    return SIMRUN_BY_GROUP && w->launch.phase == SIMRUN_REFRESHING;
}

SIMRUN_INLINE simrun_chain simrun_open_chain(const simrun_worker *w) {
    simrun_chain chain = {0};
    if (simrun_is_refreshing(w)) { // a stale NaN would spoil even a step of size 0
#pragma unroll 1
        SIMRUN_EACH_IN_TURN(k) SIMRUN_ROW(w->gradient, k) = 0;
    }
    if (w->leads) {
        chain.density = simrun_load_density(w);
        chain.own_step = SIMRUN_STATUS(w, SIMRUN_OWN_STEP);
        chain.uses_own_step =
            w->launch.phase == SIMRUN_APPROACHING ||
            (w->launch.phase == SIMRUN_ADAPTING && SIMRUN_STATUS(w, SIMRUN_LAGGING) != 0);
        uint in_batch = w->launch.first - w->launch.batch_start;
        chain.draw = in_batch / w->launch.thin;
        chain.until_draw = w->launch.thin - in_batch % w->launch.thin;
    }
    return chain;
}

SIMRUN_INLINE void simrun_close_chain(const simrun_worker *w, const simrun_chain *chain) {
    if (!w->leads || !SIMRUN_RECORDS)
        return;
    simrun_store_density(w, chain->density);
    w->tallies[SIMRUN_EVALUATIONS] += chain->evaluations;
    w->tallies[SIMRUN_DIVERGENCES] += chain->divergences;
    w->tallies[SIMRUN_NON_FINITE] += chain->non_finite;
    w->tallies[SIMRUN_AT_LIMIT] += chain->at_limit;
}

SIMRUN_INLINE Rng simrun_transition_stream(const simrun_worker *w, uint number) {
    uint lane = SIMRUN_TEMPERED ? w->launch.rung : 0;
    return simrun_stream(w->launch.seed, SIMRUN_PURPOSE_TRANSITION, simrun_world(w), lane, number);
}

SIMRUN_INLINE real simrun_step_size(const simrun_chain *chain, real common) {
    return chain->uses_own_step ? chain->own_step : common;
}

SIMRUN_INLINE global real *simrun_draw_rows(const simrun_worker *w, uint chain, uint draw) {
    return simrun_rows_of(w->draws, (size_t)draw * simrun_padded_chains(w->launch) + chain,
                          SIMRUN_DRAW_POSITION + SIMRUN_DIMENSION);
}

SIMRUN_INLINE void simrun_keep_statistics(const simrun_worker *w, const simrun_chain *chain,
                                          const simrun_transition *transition, global real *rows) {
    simrun_wide energy =
        simrun_wide_sum(transition->kinetic, simrun_wide_negative(chain->density.total));
    SIMRUN_ROW(rows, SIMRUN_DRAW_LOG_DENSITY) = chain->density.total.high;
    SIMRUN_ROW(rows, SIMRUN_DRAW_LOG_DENSITY_LOW) = chain->density.total.low;
    SIMRUN_ROW(rows, SIMRUN_DRAW_ENERGY) = energy.high;
    SIMRUN_ROW(rows, SIMRUN_DRAW_ENERGY_LOW) = energy.low;
    SIMRUN_ROW(rows, SIMRUN_DRAW_ACCEPTANCE) = transition->acceptance;
    SIMRUN_ROW(rows, SIMRUN_DRAW_STEP_SIZE) = transition->step_size;
    SIMRUN_ROW(rows, SIMRUN_DRAW_STEPS) = transition->steps;
    bool diverged = transition->diverged;
    if (SIMRUN_GRADIENTS && w->launch.thin > 1) {
        diverged |= w->tallies[SIMRUN_DIVERGED_SINCE_DRAW] != 0;
        w->tallies[SIMRUN_DIVERGED_SINCE_DRAW] = 0;
    }
    SIMRUN_ROW(rows, SIMRUN_DRAW_DIVERGED) = diverged;
}

SIMRUN_INLINE void simrun_keep_draw(const simrun_worker *w, const simrun_chain *chain,
                                    const simrun_transition *transition, uint draw) {
    global real *rows = simrun_draw_rows(w, w->chain, draw);
    if (SIMRUN_RECORDS)
        simrun_keep_statistics(w, chain, transition, rows);
    simrun_load(w->x, w->position);
    simrun_store(&SIMRUN_ROW(rows, SIMRUN_DRAW_POSITION), w->x);
}

SIMRUN_INLINE void simrun_record(const simrun_worker *w, simrun_chain *chain,
                                 const simrun_transition *transition) {
    if (w->launch.phase != SIMRUN_SAMPLING) {
        if (!SIMRUN_RECORDS || simrun_is_refreshing(w))
            return;
        SIMRUN_STATUS(w, SIMRUN_ACCEPTANCE) = transition->acceptance;
        SIMRUN_STATUS(w, SIMRUN_BLOCKED) = transition->blocked;
        SIMRUN_STATUS(w, SIMRUN_WINDOW_BLOCKED) += transition->blocked || transition->met_wall;
        SIMRUN_STATUS(w, SIMRUN_DIVERGED) = transition->diverged;
        return;
    }
    chain->evaluations += (uint)transition->steps;
    chain->divergences += transition->diverged;
    chain->non_finite += transition->non_finite;
    chain->at_limit += transition->at_limit;
    if (--chain->until_draw == 0) {
        simrun_keep_draw(w, chain, transition, chain->draw++);
        chain->until_draw = w->launch.thin;
    } else if (transition->diverged && SIMRUN_RECORDS) {
        w->tallies[SIMRUN_DIVERGED_SINCE_DRAW] = 1;
    }
}

SIMRUN_INLINE real simrun_acceptance(real energy_error) {
    return SIMRUN_QUICK_EXP(-fmax(energy_error, (real)0));
}

#endif
