// Offers each chain's rung launch.rung to change states with the rung above. `betas` are theirs.
#include <engine/chain/lane.h>

// All of a chain's work-items reach the same decision, and share the copying.
kernel void simrun_exchange(simrun_sweep_launch launch, real2 betas, uint has_turn,
                            global simrun_slot *upper, global const real *upper_scores,
                            global simrun_slot *lower, global const real *scores,
                            global real *rejections) {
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
    if (!has_turn || rng_uniform(&rng) >= acceptance)
        return;
    for (size_t k = part; k < SIMRUN_STATE_WORDS; k += SIMRUN_EXCHANGERS) {
        uint word = upper[chain].words[k];
        upper[chain].words[k] = lower[chain].words[k];
        lower[chain].words[k] = word;
    }
}
