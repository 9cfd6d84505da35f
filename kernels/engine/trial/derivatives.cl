// Runs a trial with its derivatives. SIMRUN_FOLLOWED has a bit for each input that some outcome
// follows along its path, and SIMRUN_DIFFERENCED for each by which one is differenced.
#include <engine/trial/protocol.h>

#if SIMRUN_PREPARES
// Prepares the variants from `first` on. The first of all carries the derivatives of Data with it.
kernel void simrun_prepare_variants(global Data *variants, uint first,
                                    global simrun_failure *failure) {
    simrun_fault fault = {0};
#if SIMRUN_FOLLOWED
    if (first == 0)
        simrun_prepare_tangents(variants, variants + 1, &fault);
    else
#endif
        prepare(variants + first + get_global_id(0), &fault);
    if (fault.check)
        failure->mark = 1;
}
#endif

SIMRUN_INLINE void simrun_follow_path(Outcome *outcome, global const Data *data, Context *c,
                                      simrun_fault *fault, global const Data *variants,
                                      global real *values, uint room) {
#if SIMRUN_FOLLOWED
    Outcome tangents[SIMRUN_INPUTS];
    SIMRUN_GPU_UNROLL for (uint input = 0; input < SIMRUN_INPUTS; input++)
        simrun_clear_Outcome(tangents + input);
    simrun_trial_tangents(outcome, data, c, tangents, variants + 1, fault);
    SIMRUN_GPU_UNROLL for (uint input = 0; input < SIMRUN_INPUTS; input++)
        simrun_stage_tangents(outcome, tangents + input, input, values, room);
#else
    trial(outcome, data, c, fault);
#endif
}

// Repeats the trial on the same random numbers, with each input moved. `weights` has one for each
// of the `moved` copies of Data.
SIMRUN_INLINE void simrun_take_differences(const Outcome *outcome, Rng start, Context *c,
                                           simrun_fault *fault, global const Data *moved,
                                           global const real *weights, global real *values,
                                           uint room) {
#pragma unroll 1
    for (uint left = SIMRUN_DIFFERENCED, k = 0; left; left &= left - (++k % SIMRUN_MOVES == 0)) {
        Outcome other;
        simrun_clear_Outcome(&other);
        *c->rng = start;
        trial(&other, moved + k, c, fault);
        simrun_add_differences(outcome, &other, weights[k], 31 - clz(left & -left), values, room);
    }
}

// Returns whether every derivative is finite. The pilot, which chooses the moves, runs only the
// variant `piloted`; for a trial of the run that is -1.
SIMRUN_INLINE bool simrun_differentiate(Outcome *outcome, global const Data *data, Context *c,
                                        simrun_fault *fault, global const Data *variants,
                                        global const real *weights, int piloted,
                                        global real *values, uint room) {
    const Rng start = *c->rng;
    for (size_t number = SIMRUN_WRITTEN_NUMBERS; SIMRUN_DIFFERENCED && number < SIMRUN_NUMBERS;
         number++)
        values[number * room] = 0;
    simrun_follow_path(outcome, piloted < 0 ? data : variants + piloted, c, fault, variants, values,
                       room);
    if (piloted >= 0)
        return true;
#if SIMRUN_DIFFERENCED
    simrun_take_differences(outcome, start, c, fault, variants + 1 + SIMRUN_INPUTS, weights, values,
                            room);
#endif
    bool are_finite = true;
    for (size_t number = SIMRUN_WRITTEN_NUMBERS; number < SIMRUN_NUMBERS; number++)
        are_finite &= isfinite(values[number * room]);
    return are_finite;
}
