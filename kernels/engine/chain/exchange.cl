// Offers each chain's rung launch.rung to change states with the rung above. `betas` are theirs.
#include <engine/chain/lane.h>
#include <engine/wide.h>

SIMRUN_INLINE void simrun_tally(global real *sum, real factor, real term) {
    simrun_wide total =
        simrun_wide_add(simrun_wide_times((simrun_wide){sum[0], sum[1]}, factor), term);
    sum[0] = total.high;
    sum[1] = total.low;
}

SIMRUN_INLINE void simrun_tally_exponential(global real *tally, real exponent) {
    if (exponent == -INFINITY)
        return;
    real largest = tally[1] == 0 ? exponent : fmax(tally[0], exponent);
    simrun_tally(tally + 1, tally[1] == 0 || largest == tally[0] ? 1 : exp(tally[0] - largest),
                 exp(exponent - largest));
    tally[0] = largest;
}

// `scores` are the lower rung's and the upper's, and `gap` is their difference in beta.
SIMRUN_INLINE void simrun_tally_pair(global real *tally, real2 scores, real gap, real acceptance) {
    simrun_tally(tally + SIMRUN_TALLY_SCORES, 1, scores.x);
    simrun_tally(tally + SIMRUN_TALLY_UPPER_SCORES, 1, scores.y);
    simrun_tally(tally + SIMRUN_TALLY_SWAPS, 1, acceptance);
    simrun_tally_exponential(tally + SIMRUN_TALLY_RISING, gap / 2 * scores.x);
    simrun_tally_exponential(tally + SIMRUN_TALLY_FALLING, -gap / 2 * scores.y);
}

// A round trip goes from the hottest rung to the coldest, and back.
SIMRUN_INLINE void simrun_follow_trips(simrun_sweep_launch launch, global real *upper,
                                       global real *lower, bool swaps) {
    real above = (swaps ? lower : upper)[SIMRUN_TALLY_HEADING];
    real below = (swaps ? upper : lower)[SIMRUN_TALLY_HEADING];
    if (launch.rung == launch.bottom) {
        simrun_tally(lower + SIMRUN_TALLY_TRIPS, 1, below == SIMRUN_HEATING);
        below = SIMRUN_COOLING;
    }
    upper[SIMRUN_TALLY_HEADING] =
        launch.rung == 1 && above == SIMRUN_COOLING ? SIMRUN_HEATING : above;
    lower[SIMRUN_TALLY_HEADING] = below;
}

// All of a chain's work-items reach the same decision, and share the copying.
kernel void simrun_exchange(simrun_sweep_launch launch, real2 betas, uint has_turn,
                            global simrun_slot *upper, global const real *upper_scores,
                            global simrun_slot *lower, global const real *scores,
                            global real *rejections, global real *upper_tallies,
                            global real *tallies) {
    size_t chain = get_global_id(0) / SIMRUN_EXCHANGERS,
           part = get_global_id(0) % SIMRUN_EXCHANGERS;
    if (chain >= launch.chains)
        return;
    real gain = (betas.y - betas.x) * (scores[chain] - upper_scores[chain]);
    real acceptance = isfinite(gain) ? exp(fmin(gain, (real)0)) : 0;
    if (part == 0)
        rejections[chain] += 1 - acceptance;
    Rng rng = simrun_stream(launch.seed, SIMRUN_PURPOSE_RESAMPLE, launch.first_chain + chain,
                            launch.rung, launch.first);
    bool swaps = has_turn && rng_uniform(&rng) < acceptance;
    if (part == 0 && launch.first >= launch.warmup) {
        global real *tally = tallies + chain * SIMRUN_TALLY_REALS;
        simrun_tally_pair(tally, (real2)(scores[chain], upper_scores[chain]), betas.y - betas.x,
                          acceptance);
        simrun_follow_trips(launch, upper_tallies + chain * SIMRUN_TALLY_REALS, tally, swaps);
    }
    if (!swaps)
        return;
    for (size_t k = part; k < SIMRUN_STATE_WORDS; k += SIMRUN_EXCHANGERS) {
        uint word = upper[chain].words[k];
        upper[chain].words[k] = lower[chain].words[k];
        lower[chain].words[k] = word;
    }
}
