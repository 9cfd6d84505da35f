// Runs the model's hooks. Every lane of a chain reaches every sync_lanes() here, outside any
// branch, since PoCL miscompiles barriers inside one.
#include <engine/chain/lane.h>

SIMRUN_INLINE uint simrun_rung(const simrun_lane *me) {
    return SIMRUN_TEMPERED ? me->launch.rung : 0;
}

// The first sweep has exactly the first beta, and the schedule's last sweep exactly the last.
SIMRUN_INLINE real simrun_beta(const simrun_lane *me, uint step) {
    real first = me->betas.x, last = me->betas.y;
    if (step + 1 >= me->launch.anneal_sweeps)
        return last;
    real share = (real)step / (me->launch.anneal_sweeps - 1);
    return me->launch.is_geometric ? first * exp(share * (log(last) - log(first)))
                                   : first + share * (last - first);
}

SIMRUN_INLINE Context simrun_context(const simrun_lane *me, Rng *rng, uint purpose, uint step) {
    uint world = me->launch.first_chain + me->chain;
    *rng = simrun_stream(me->launch.seed, purpose, world | (ulong)simrun_rung(me) << 32, me->lane,
                         step);
    return (Context){.rng = rng,
                     .world = world,
                     .step = step,
                     .steps = me->launch.sweeps,
                     .lane = me->lane,
                     .beta = simrun_beta(me, step)};
}

// Follows every hook.
SIMRUN_INLINE void simrun_heed(const simrun_lane *me, const Context *c, simrun_fault fault) {
    global simrun_chain_failure *failure = me->failure;
    if (!simrun_claim_failure(c, fault.check, &failure->has_failed, failure->message,
                              sizeof failure->message))
        return;
    failure->fault = fault;
    failure->chain = c->world;
    failure->sweep = c->step;
}

// Until a score is finite, the best state is the start and its score is -INFINITY.
SIMRUN_INLINE void simrun_keep_best(const simrun_lane *me, uint sweeps) {
#if SIMRUN_SCORED
    if (me->lane == 0) {
        simrun_fault fault = {0};
        real now = score(&me->slot->state, me->data, &fault);
        const Context context = {.world = me->launch.first_chain + me->chain,
                                 .step = sweeps - (sweeps > 0)};
        simrun_heed(me, &context, fault);
        if (SIMRUN_TEMPERED)
            *me->score = now;
        if (!isfinite(now)) {
            me->record->non_finite++;
        } else if (now > *me->best_score && simrun_rung(me) == 0) {
            *me->best_score = now;
            me->record->sweeps = sweeps;
        }
    }
    sync_lanes();
    if (me->record->sweeps == sweeps && simrun_rung(me) == 0)
        SIMRUN_COPY_SLOT(me->best, me->slot, me->lane);
#endif
}

SIMRUN_INLINE void simrun_measure(const simrun_lane *me, uint step, uint draw,
                                  global uchar *batch) {
    Rng rng;
    Context context = simrun_context(me, &rng, SIMRUN_PURPOSE_PREDICT, step);
    Draw out;
    simrun_clear_Draw(&out);
    simrun_fault fault = {0};
    measure(&out, &me->slot->state, me->data, &context, &fault);
    simrun_heed(me, &context, fault);
    size_t item = (size_t)me->chain * me->launch.batch_count + (draw - me->launch.batch_first);
    simrun_emit_Draw(&out, batch, me->launch.batch_room, item);
}

// The buffers arrive zeroed.
SIMRUN_KERNEL(simrun_start) {
    SIMRUN_LANE(me);
    simrun_load_state(me);
    if (me->lane == 0) {
        Rng rng;
        Context context = simrun_context(me, &rng, SIMRUN_PURPOSE_START, 0);
        simrun_fault fault = {0};
        start(&me->slot->state, me->data, &context, &fault);
        simrun_heed(me, &context, fault);
        if (SIMRUN_SCORED)
            *me->best_score = -INFINITY;
    }
    sync_lanes();
    simrun_keep_best(me, 0);
    simrun_save_state(me);
}

// Makes at least one sweep, so that no path goes round the loop's barriers.
SIMRUN_KERNEL(simrun_advance) {
    SIMRUN_LANE(me);
    simrun_load_state(me);
    uint draw = launch.first > launch.warmup ? (launch.first - launch.warmup) / launch.thin : 0;
    uint step = launch.first;
    do {
        Rng rng;
        Context context = simrun_context(me, &rng, SIMRUN_PURPOSE_TRANSITION, step);
        simrun_fault fault = {0};
        sweep(&me->slot->state, me->data, &context, &fault);
        simrun_heed(me, &context, fault);
        sync_lanes();
        simrun_keep_best(me, step + 1);
        bool is_kept = step + 1 == launch.warmup + (draw + 1) * launch.thin;
        if (is_kept && me->lane == 0 && simrun_rung(me) == 0)
            simrun_measure(me, step, draw, batch);
        draw += is_kept;
        sync_lanes();
    } while (++step < launch.first + launch.count);
    simrun_save_state(me);
}
