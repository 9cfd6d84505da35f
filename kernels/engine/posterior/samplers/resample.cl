// Systematic resampling. Weights are integers, so their running sums are exact in any order.
#include <engine/posterior/space/worker.h>
#include <simrun/rng.h>

// One group of up to SIMRUN_WEIGHERS, given the whole job's chains as its own. Weighs each chain by
// its likelihood, against the best, to the power launch.beta.
kernel void simrun_weigh(simrun_launch launch, global const real *status, uint best,
                         global ulong *running SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    SIMRUN_TAKE_VALUE(simrun_launch, launch);
    SIMRUN_TAKE_BUFFER(status);
    SIMRUN_TAKE_VALUE(uint, best);
    SIMRUN_TAKE_BUFFER(running);
    local ulong totals[SIMRUN_WEIGHERS];
    size_t padded = simrun_padded_chains(launch), own = get_local_id(0);
    global const real *high = status + SIMRUN_LOG_LIKELIHOOD * padded, *low = high + padded;
    size_t share = (launch.chains + get_local_size(0) - 1) / get_local_size(0);
    size_t first = own * share, end = min(first + share, (size_t)launch.chains);

    ulong sum = 0;
    for (size_t chain = first; chain < end; chain++) {
        real gap = (high[chain] - high[best]) + (low[chain] - low[best]);
        running[chain] = sum += isfinite(gap) ? (ulong)(exp(launch.beta * gap) * 0x1p31f) : 0;
    }
    totals[own] = sum;
    SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE);
    ulong before = 0;
    for (size_t other = 0; other < own; other++)
        before += totals[other];
    for (size_t chain = first; chain < end; chain++)
        running[chain] += before;
}

// Lays an evenly spaced comb, with one random shift, over the running weights.
kernel void simrun_choose_parents(simrun_launch launch, global const ulong *running,
                                  global uint *parents SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    SIMRUN_TAKE_VALUE(simrun_launch, launch);
    SIMRUN_TAKE_BUFFER(running);
    SIMRUN_TAKE_BUFFER(parents);
    size_t chain = get_global_id(0);
    if (chain >= launch.chains)
        return;
    Rng rng = simrun_stream(launch.seed, SIMRUN_PURPOSE_RESAMPLE, 0, 0, launch.first);
    ulong spacing = running[launch.all_chains - 1] / launch.all_chains;
    ulong tooth = (launch.first_chain + chain) * spacing + (spacing * rng_bits(&rng) >> 32);
    uint low = 0, high = launch.all_chains - 1;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        if (running[middle] > tooth)
            high = middle;
        else
            low = middle + 1;
    }
    parents[chain] = low;
}
