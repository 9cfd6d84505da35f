// Turns a batch of kept positions into what the result holds. The host's SIMRUN_OUTPUT_NAME and
// the generated simrun_emit_STRUCT say where each variable lies in the batch.
#include <engine/posterior/samplers/chain.h>

#define SIMRUN_OUTPUT(Type, name) \
    ((global Type *)(batch + (size_t)SIMRUN_OUTPUT_##name * w->launch.batch_room))

// In single precision the host joins the two floats, since not every device has doubles.
SIMRUN_INLINE void simrun_emit_total(global ulong *to, global const real *rows, int row) {
#if SIMRUN_DOUBLE
    *to = as_ulong(SIMRUN_ROW(rows, row));
#else
    *to = as_ulong((float2)(SIMRUN_ROW(rows, row), SIMRUN_ROW(rows, row + 1)));
#endif
}

SIMRUN_INLINE void simrun_emit_statistics(const simrun_worker *w, global const real *rows,
                                          global uchar *batch, size_t at) {
#if !SIMRUN_REPLAYS
    simrun_emit_total(&SIMRUN_OUTPUT(ulong, lp)[at], rows, SIMRUN_DRAW_LOG_DENSITY);
    SIMRUN_OUTPUT(real, acceptance_rate)[at] = SIMRUN_ROW(rows, SIMRUN_DRAW_ACCEPTANCE);
    SIMRUN_OUTPUT(real, step_size)[at] = SIMRUN_ROW(rows, SIMRUN_DRAW_STEP_SIZE);
    SIMRUN_OUTPUT(int, n_steps)[at] = SIMRUN_ROW(rows, SIMRUN_DRAW_STEPS);
#if SIMRUN_GRADIENTS
    simrun_emit_total(&SIMRUN_OUTPUT(ulong, energy)[at], rows, SIMRUN_DRAW_ENERGY);
    SIMRUN_OUTPUT(uchar, diverging)[at] = SIMRUN_ROW(rows, SIMRUN_DRAW_DIVERGED) != 0;
#endif
#endif
}

SIMRUN_INLINE real simrun_total_likelihood(const simrun_worker *w) {
    simrun_wide total = simrun_widen(0);
    for (int i = 0; i < simrun_observations(w); i++)
        total = simrun_wide_add(total, simrun_likelihood(w, i));
    return total.high;
}

SIMRUN_INLINE void simrun_emit_pointwise(const simrun_worker *w, global uchar *batch, size_t at) {
#ifdef SIMRUN_OUTPUT_observations
    global real *terms = SIMRUN_OUTPUT(real, observations) + at * SIMRUN_OBSERVATIONS;
    for (int i = SIMRUN_FIRST_OWN; i < simrun_observations(w); i += SIMRUN_OWN_STRIDE)
        terms[i] = simrun_likelihood(w, i);
#endif
#ifdef SIMRUN_OUTPUT_total_log_likelihood
    SIMRUN_OUTPUT(real, total_log_likelihood)[at] = simrun_total_likelihood(w);
#endif
#ifdef SIMRUN_OUTPUT_log_prior
    if (SIMRUN_RECORDS)
        SIMRUN_OUTPUT(real, log_prior)[at] = simrun_prior(w);
#endif
}

#if SIMRUN_PREDICTS
// Past the end of the batch each worker has a Predicted, and past those, room for the hook's long
// arrays if a group shares them.
SIMRUN_INLINE global uchar *simrun_predict_work(global Predicted *all, size_t item, size_t items) {
    global uchar *end = (global uchar *)(all + items);
    return end + -(size_t)end % SIMRUN_PREDICT_ALIGNMENT + item * SIMRUN_PREDICT_BYTES;
}

// All of a chain's group learn the same fault.
SIMRUN_INLINE simrun_fault simrun_predict(const simrun_worker *w, uint chain, uint draw,
                                          global Predicted *out, global uchar *work, int stand_in) {
    Rng rng = simrun_stream(w->launch.seed, SIMRUN_PURPOSE_PREDICT, chain, 0, draw);
    rng.stand_in = stand_in;
    Context context = {.rng = &rng, .world = chain, .step = draw, .steps = w->launch.draws};
    simrun_fault fault = {0};
    simrun_clear_Predicted(out);
#if SIMRUN_BY_GROUP
    simrun_take_stretch(&rng);
    simrun_meet_group();
    simrun_group_predict(out, w->params, w->data, &context, w->group, work, &fault);
#else
    predict(out, w->params, w->data, &context, &fault);
#endif
    return fault;
}
#endif

SIMRUN_INLINE void simrun_flag_draw(const simrun_worker *w, int check) {
    uint place = min(-1 - check, 32 * SIMRUN_DRAW_FLAG_WORDS - 1), bit = 1U << place % 32;
    if (!(w->report->invalid_draws[place / 32] & bit))
        atomic_or(&w->report->invalid_draws[place / 32], bit);
}

// After an invalid draw the hook runs once with each stand-in, and whatever changes with them is
// missing.
SIMRUN_INLINE void simrun_emit_prediction(const simrun_worker *w, uint chain, uint draw,
                                          global uchar *batch, size_t at, size_t item,
                                          size_t items) {
#if SIMRUN_PREDICTS
    global uchar *work = simrun_predict_work(SIMRUN_OUTPUT(Predicted, END), item, items);
    global Predicted *out = SIMRUN_OUTPUT(Predicted, END) + item;
#pragma unroll 1
    for (int stand_in = 0; stand_in < (SIMRUN_TESTS_DRAWS ? SIMRUN_STAND_INS : 1); stand_in++) {
        simrun_fault fault = simrun_predict(w, chain, draw, out, work, stand_in);
        if (stand_in == SIMRUN_ORDINARY_STAND_IN)
            simrun_emit_Predicted(out, batch, w->launch.batch_room, at);
        if (fault.check >= 0) {
            if (SIMRUN_RECORDS)
                simrun_report(w, chain, fault);
            break;
        }
#if SIMRUN_TESTS_DRAWS
        bool is_cut_short =
            stand_in == SIMRUN_ORDINARY_STAND_IN && fault.trips == SIMRUN_MOST_TRIPS;
        simrun_compare_Predicted(out, batch, w->launch.batch_room, at, is_cut_short);
        if (SIMRUN_RECORDS)
            simrun_flag_draw(w, fault.check);
#endif
    }
#endif
}

// `extra` is the batch: draws launch.first and on, launch.count of them for each chain.
SIMRUN_KERNEL(simrun_emit) {
    SIMRUN_WORKER(w);
    size_t total = (size_t)launch.chains * launch.count;
    for (size_t at = SIMRUN_ITEM; at < total; at += SIMRUN_ITEMS) {
        uint source = at / launch.count, draw = at % launch.count;
        global const real *rows = simrun_draw_rows(w, source, launch.staged + draw);
#if SIMRUN_REPLAYS // the host has put an earlier fit's parameters there
        *w->params = ((global const Params *)w->draws)[at];
        simrun_derive(w);
#elif SIMRUN_BY_GROUP
        simrun_load(w->x, &SIMRUN_ROW(rows, SIMRUN_DRAW_POSITION));
        simrun_place_together(w);
#else
        simrun_load(w->x, &SIMRUN_ROW(rows, SIMRUN_DRAW_POSITION));
        simrun_place(w);
#endif
        simrun_emit_Params(w->params, extra, launch.batch_room, at);
        simrun_emit_pointwise(w, extra, at);
        simrun_report(w, launch.first_chain + source, *w->fault);
        if (SIMRUN_RECORDS)
            simrun_emit_statistics(w, rows, extra, at);
        simrun_emit_prediction(w, launch.first_chain + source, launch.first + draw, extra, at,
                               SIMRUN_ITEM, SIMRUN_ITEMS);
#if SIMRUN_BY_GROUP
        simrun_meet_group();
#endif
    }
}
