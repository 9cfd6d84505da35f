// Draws from the reference, and swaps between the rungs of a ladder.
#include <engine/posterior/samplers/chain.h>

// Lanes of the streams of SIMRUN_PURPOSE_RESAMPLE. A swap adds its rung.
enum { SIMRUN_REFERENCE_LANE = 1, SIMRUN_SWAP_LANE };

// Gives each chain a new position, for transition launch.first.
SIMRUN_KERNEL(simrun_draw_reference) {
    SIMRUN_WORKER(w);
    if (!w->leads || !SIMRUN_RECORDS)
        return;
    Rng rng = simrun_stream(launch.seed, SIMRUN_PURPOSE_RESAMPLE, simrun_world(w),
                            SIMRUN_REFERENCE_LANE, launch.first);
    real rest = rng_uniform(&rng), chi_square = 0;
    uint number = 0;
    while (number + 1 < launch.components &&
           (rest -= simrun_component(w, number)[SIMRUN_COMPONENT_SHARE]) > 0)
        number++;
    global const real *component = simrun_component(w, number);
    for (int k = 0; k < SIMRUN_DEGREES; k++) {
        real z = rng_normal(&rng);
        chi_square += z * z;
    }
    real radius = sqrt(SIMRUN_DEGREES / chi_square);
    for (int i = 0; i < SIMRUN_DIMENSION; i++) {
        real offset = radius * rng_normal(&rng);
        for (int j = SIMRUN_DENSE ? 0 : i; j < i; j++)
            offset -= SIMRUN_ROOT(component, i, j) * SIMRUN_ROW(w->position, j);
        SIMRUN_ROW(w->position, i) = offset / SIMRUN_ROOT(component, i, i);
    }
    for (int i = 0; i < SIMRUN_DIMENSION; i++)
        SIMRUN_ROW(w->position, i) += component[SIMRUN_COMPONENT_CENTRE + i];
}

// The log of the model's density over the reference's.
SIMRUN_INLINE simrun_wide simrun_excess(simrun_launch launch, global const real *status) {
    size_t padded = simrun_padded_chains(launch);
    return (simrun_wide){status[SIMRUN_LOG_LIKELIHOOD * padded],
                         status[SIMRUN_LOG_LIKELIHOOD_LOW * padded]};
}

// Between rung launch.rung and the one above it, whose model_power is greater by `rise`. The chance
// of a rejection is counted even where the pair does not have its turn.
kernel void simrun_swap(simrun_launch launch, float rise, uint has_turn, global real *upper_states,
                        global const real *upper_status, global real *states,
                        global real *status SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    SIMRUN_TAKE_VALUE(simrun_launch, launch);
    SIMRUN_TAKE_VALUE(float, rise);
    SIMRUN_TAKE_VALUE(uint, has_turn);
    SIMRUN_TAKE_BUFFER(upper_states);
    SIMRUN_TAKE_BUFFER(upper_status);
    SIMRUN_TAKE_BUFFER(states);
    SIMRUN_TAKE_BUFFER(status);
    size_t chain = get_global_id(0);
    if (chain >= launch.chains)
        return;
    real gain = rise * simrun_wide_difference(simrun_excess(launch, status + chain),
                                              simrun_excess(launch, upper_status + chain));
    real acceptance = isfinite(gain) ? simrun_acceptance(-gain) : 0;
    status[(size_t)SIMRUN_SWAP_REJECTION * simrun_padded_chains(launch) + chain] += 1 - acceptance;
    Rng rng = simrun_stream(launch.seed, SIMRUN_PURPOSE_RESAMPLE, launch.first_chain + chain,
                            SIMRUN_SWAP_LANE + launch.rung, launch.first);
    if (!has_turn || rng_uniform(&rng) >= acceptance)
        return;
    // Volatile for the same reason as in simrun_exchange_with.
    volatile global real *upper = simrun_rows_of(upper_states, chain, 2 * SIMRUN_DIMENSION);
    volatile global real *lower = simrun_rows_of(states, chain, 2 * SIMRUN_DIMENSION);
    for (int k = 0; k < SIMRUN_DIMENSION; k++) {
        real other = SIMRUN_ROW(upper, k);
        SIMRUN_ROW(upper, k) = SIMRUN_ROW(lower, k);
        SIMRUN_ROW(lower, k) = other;
    }
}
