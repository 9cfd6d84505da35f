// Runs one trial in each work-item.
#include <engine/trial/protocol.h>

// A launch of one trial has no rival for the message, so the host repeats a failed trial alone.
SIMRUN_INLINE void simrun_report(global simrun_failure *failure, constant char *message, uint place,
                                 bool is_alone) {
    atomic_max(&failure->mark, ~place);
    for (uint i = 0; is_alone && message[i] && i < sizeof failure->message - 1; i++)
        failure->message[i] = message[i];
}

// The pilot's trials are the same for every seed, and none of the run's.
SIMRUN_INLINE Rng simrun_trial_stream(ulong seed, ulong world, global const uint4 *sobol,
                                      bool is_pilot) {
    ulong unit = world >> SIMRUN_ANTITHETIC;
    Rng rng =
        simrun_stream(is_pilot ? 0 : seed, is_pilot ? SIMRUN_PURPOSE_PILOT : SIMRUN_PURPOSE_TRIAL,
                      is_pilot ? world : unit << SIMRUN_ANTITHETIC, 0, 0);
#if SIMRUN_ANTITHETIC
    rng.is_mirrored = world & 1;
#endif
#if SIMRUN_SOBOL_DIMENSIONS
    rng.point = simrun_sobol_point(sobol, unit);
    rng.point.dimension = is_pilot ? SIMRUN_SOBOL_DIMENSIONS : 0;
#endif
    return rng;
}

// Fills places `begin` to `end` - 1 of the batch that starts at trial `first`. Those below `saved`
// also go to `samples`. With `is_strict`, an outcome that is not finite is a failure.
kernel void simrun_run_trials(global const Data *restrict data, global real *restrict values,
                              uint room, ulong seed, ulong first, uint begin, uint end,
                              global simrun_failure *failure, global uchar *samples,
                              uint sample_room, uint saved, uint is_strict,
                              global const uint4 *restrict sobol,
                              global const Data *restrict variants,
                              global const real *restrict weights, int piloted) {
    uint place = begin + get_global_id(0);
    if (place >= end)
        return;
    ulong world = first + place;
    Rng rng = simrun_trial_stream(seed, world, sobol, SIMRUN_INPUTS && piloted >= 0);
    Context context = {.rng = &rng, .world = world, .step = 0, .steps = 1, .simrun_failure = 0};
    Outcome outcome;
    simrun_clear_Outcome(&outcome);
    simrun_fault fault = {0};
#if SIMRUN_INPUTS
    if (!simrun_differentiate(&outcome, data, &context, &fault, variants, weights, piloted,
                              values + place, room) &&
        !context.simrun_failure)
        context.simrun_failure = "";
#else
    trial(&outcome, data, &context, &fault);
#endif
    if (fault.check)
        context.simrun_failure = "";
    if (fault.check && end - begin == 1)
        failure->fault = fault;
    bool is_sound = simrun_stage(&outcome, values + place, room) || !is_strict;
    if (place < saved)
        simrun_emit_Outcome(&outcome, samples, sample_room, place);
#if SIMRUN_RATIO >= 0
    // A trial whose ratio is 0 could not have happened, so its other numbers do not matter.
    real ratio = values[(size_t)SIMRUN_RATIO * room + place];
    is_sound = ratio == 0 || (is_sound && ratio > 0 && ratio <= SIMRUN_GREATEST_RATIO);
#endif
    if (!context.simrun_failure && !is_sound)
        context.simrun_failure = ""; // the host finds the words
    if (context.simrun_failure)
        simrun_report(failure, context.simrun_failure, place, end - begin == 1);
}
