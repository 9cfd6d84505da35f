// What the host and the chain kind's kernels agree on. This is both C and OpenCL C.
#ifndef SIMRUN_CHAIN_PROTOCOL_H
#define SIMRUN_CHAIN_PROTOCOL_H

#include <engine/fault.h>

// What is known of a chain's best state besides its score.
typedef struct {
    unsigned sweeps;     // made when the chain first reached it; 0 for the start
    unsigned non_finite; // scores that were passed over
} simrun_record;

// The work-items that exchange two states.
enum { SIMRUN_EXCHANGERS = 8 };

// The reals that each chain keeps for each rung, over the sweeps that follow warm-up. With d the
// gap in beta between a rung and the one above, the upper's partition function over the lower's is
// the mean of exp(d score / 2) below over that of exp(-d score / 2) above.
enum {
    SIMRUN_TALLY_SCORES,           // their sum, in two reals
    SIMRUN_TALLY_UPPER_SCORES = 2, // likewise
    SIMRUN_TALLY_SWAPS = 4,        // the chances of a swap with the rung above, likewise
    SIMRUN_TALLY_RISING = 6,   // exponentials: the largest exponent, then their sum over its own
    SIMRUN_TALLY_FALLING = 9,  // likewise
    SIMRUN_TALLY_TRIPS = 12,   // round trips that ended here, in two reals
    SIMRUN_TALLY_HEADING = 14, // of the state that is here
    SIMRUN_TALLY_REALS,
};

// A state has yet to reach the hottest rung, is on its way from there, or is on its way back.
enum { SIMRUN_UNSEEN, SIMRUN_COOLING, SIMRUN_HEATING };

// The first call of fail_run to arrive.
typedef struct {
    unsigned has_failed;
    unsigned chain, sweep;
    simrun_fault fault;
    char message[240];
} simrun_chain_failure;

typedef struct {
    unsigned long seed;
    unsigned chains, first_chain;  // on this device, and the first one's number in the job
    unsigned warmup, thin, sweeps; // of the whole run
    unsigned anneal_sweeps;        // 0 without annealing
    unsigned is_geometric;
    unsigned bottom;                   // the ladder's last rung
    unsigned rung;                     // of a ladder of replicas, from 0 for the chain itself
    unsigned first, count;             // the sweeps to make
    unsigned batch_first, batch_count; // the draws of the batch being filled
    unsigned batch_room;               // the draws, over all chains, that it has room for
} simrun_sweep_launch;

#endif
