// After each transition of adaptation: the step size and the length, from the sums of the
// chains' terms. The tuning is in float whatever the model's precision.
#include <engine/posterior/protocol.h>
#include <simrun/core.h>
#include <squad/tickets.h>

#define SIMRUN_LONGEST_JITTER 1.5f // as a multiple of the mean length
#define SIMRUN_LENGTH_RATE 0.05f
#define SIMRUN_SLOPE_MEMORY 0.95f
#define SIMRUN_STIFF_STEPS 4 // times the root of the dimension

// Where every step is accepted, the size must still stay finite, or it could never fall again.
#define SIMRUN_LONGEST_STEP 1e30f

// Robbins and Monro, with a gain that starts again when the metric changes. Rejections grow about
// as the square of the step, so it is their relative miss that counts.
SIMRUN_INLINE void simrun_learn_step(simrun_tuning *tuning, const float *totals) {
    float counted = totals[SIMRUN_TERM_ONE] - (tuning->has_jump ? 0 : totals[SIMRUN_TERM_BLOCKED]);
    if (counted <= 0)
        return;
    float target = tuning->target_rejection;
    float miss = (target - 1 + totals[SIMRUN_TERM_ACCEPTANCE] / counted) / (target * (1 - target));
    float gain = fmax(0.3f / sqrt(tuning->updates + 3.0f), 0.03f);
    tuning->step_size =
        fmin(tuning->step_size * exp(fmax(miss * gain, -0.5f)), SIMRUN_LONGEST_STEP);
}

// Divergences at an otherwise sound step size show a stiff region.
SIMRUN_INLINE void simrun_count_divergences(simrun_tuning *tuning, const float *totals) {
    if (totals[SIMRUN_TERM_ACCEPTANCE] < totals[SIMRUN_TERM_ONE] / 2)
        return;
    tuning->diverged += (uint)totals[SIMRUN_TERM_DIVERGED];
    tuning->heeded += (uint)totals[SIMRUN_TERM_ONE];
}

// Climbs ChEES with steps scaled by the slope's running size. The slope's square may not fit a
// float.
SIMRUN_INLINE float simrun_climb(simrun_tuning *tuning, float slope) {
    float share = sqrt(1 - SIMRUN_SLOPE_MEMORY) * slope;
    if (!isnormal(share))
        return 0;
    tuning->slope_size = hypot(sqrt(SIMRUN_SLOPE_MEMORY) * tuning->slope_size, share);
    float weight = 1 - exp(tuning->updates * log(SIMRUN_SLOPE_MEMORY));
    return SIMRUN_LENGTH_RATE * sqrt(weight) * (slope / tuning->slope_size);
}

// In a stiff posterior, the chains in its widest part would have trajectories grow without end,
// while those of the others are retried at great cost. So would particles in separate modes.
SIMRUN_INLINE float simrun_longest_length(simrun_tuning_rules rules, float step_size) {
    float longest = 2 * rules.most_steps * step_size;
    float least = rules.has_ladder ? 0 : 2 * SIMRUN_NORMAL_LENGTH; // swaps do the rest
    float stiff = fmax(least, SIMRUN_STIFF_STEPS * sqrt(rules.dimension) * step_size);
    return rules.is_stiff ? fmin(longest, stiff) : longest;
}

// The slope cannot see a model's walls, so the length shrinks when most trajectories end in one.
SIMRUN_INLINE void simrun_learn_length(simrun_tuning_rules rules, simrun_tuning *tuning,
                                       const float *totals) {
    float length = tuning->trajectory_length, chains = totals[SIMRUN_TERM_ONE];
    if (2 * totals[SIMRUN_TERM_BLOCKED] > chains)
        length *= exp(-2 * SIMRUN_LENGTH_RATE);
    else if (rules.has_ladder) // its regions share no centre, so the slope misleads
        length = fmin(length * exp(SIMRUN_LENGTH_RATE), SIMRUN_NORMAL_LENGTH);
    else
        length *= exp(simrun_climb(tuning, totals[SIMRUN_TERM_LENGTH_SLOPE] / chains));
    tuning->trajectory_length = fmin(length, simrun_longest_length(rules, tuning->step_size));
    tuning->step_size = fmin(tuning->step_size, SIMRUN_LONGEST_JITTER * tuning->trajectory_length);
}

// No step is small enough for a jump, so only a shorter trajectory is accepted more often. It keeps
// the number of steps that the smooth part needs.
SIMRUN_INLINE void simrun_fit_jumps(simrun_tuning_rules rules, simrun_tuning *tuning) {
    tuning->step_size = fmin(tuning->step_size, rules.normal_step / 2);
    tuning->trajectory_length = 2 * SIMRUN_NORMAL_LENGTH * tuning->step_size / rules.normal_step;
}

// Running means, since a long sum in float would lose its later terms.
SIMRUN_INLINE void simrun_settle(simrun_tuning *tuning) {
    float count = ++tuning->settling.count;
    tuning->settling.log_step += (log(tuning->step_size) - tuning->settling.log_step) / count;
    tuning->settling.log_length +=
        (log(tuning->trajectory_length) - tuning->settling.log_length) / count;
}

// Across jumps, a tree of nuts weighs its points, and needs no shorter steps.
SIMRUN_INLINE void simrun_learn(simrun_tuning_rules rules, simrun_tuning *tuning,
                                const float *totals) {
    tuning->updates++;
    if (rules.heeds_divergences)
        simrun_count_divergences(tuning, totals);
    if (tuning->has_jump ? rules.learns_length : rules.learns_step)
        simrun_learn_step(tuning, totals);
    if (tuning->has_jump)
        simrun_fit_jumps(rules, tuning);
    else if (rules.learns_length)
        simrun_learn_length(rules, tuning, totals);
    if (rules.settles)
        simrun_settle(tuning);
}

SIMRUN_OUT_OF_LINE void simrun_tune_from(simrun_tuning_rules rules, global const real *sums,
                                         global simrun_tuning *stored) {
    float totals[SIMRUN_TERM_VECTORS] = {0};
    SIMRUN_GPU_UNROLL_PARTLY
    for (uint block = 0; block < rules.blocks; block++) {
        SIMRUN_GPU_UNROLL
        for (int term = 0; term < SIMRUN_TERM_VECTORS; term++)
            totals[term] += (float)*sums++;
    }
    simrun_tuning tuning = *stored;
    simrun_learn(rules, &tuning, totals);
    *stored = tuning;
}

// One work-item runs it. sums[block][term] has the blocks of all ranks.
kernel void simrun_tune(simrun_tuning_rules rules, global const real *restrict sums,
                        global simrun_tuning *restrict tunings SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    SIMRUN_TAKE_VALUE(simrun_tuning_rules, rules);
    SIMRUN_TAKE_BUFFER(sums);
    SIMRUN_TAKE_BUFFER(tunings);
    simrun_tune_from(rules, sums, tunings);
}
