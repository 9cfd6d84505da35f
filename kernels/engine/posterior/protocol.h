// What the host and the posterior's kernels agree on. This is both C and OpenCL C.
#ifndef SIMRUN_POSTERIOR_PROTOCOL_H
#define SIMRUN_POSTERIOR_PROTOCOL_H

#include <engine/fault.h>

// The purpose of the streams that the host draws from, as in simrun/rng.h.
enum { SIMRUN_PURPOSE_RESCALE = 127 };

// Rows of status[row][chain]. Each _LOW follows the high part of its two-real total.
enum {
    SIMRUN_LOG_DENSITY,
    SIMRUN_LOG_DENSITY_LOW,
    SIMRUN_LOG_LIKELIHOOD, // or, with a reference, the log of the model's density over it
    SIMRUN_LOG_LIKELIHOOD_LOW,
    SIMRUN_OWN_STEP,           // the step size of a chain that does not use the common one
    SIMRUN_LAGGING,            // 1 if adaptation ignores the chain, which then uses its own step
    SIMRUN_ACCEPTANCE,         // of the last transition
    SIMRUN_BLOCKED,            // 1 if the model itself rejected the last proposal
    SIMRUN_DIVERGED,           // 1 if the last transition did
    SIMRUN_WINDOW_LOG_DENSITY, // this and the next two: sums since the chains were last reviewed
    SIMRUN_WINDOW_ACCEPTANCE,
    SIMRUN_WINDOW_BLOCKED,
    SIMRUN_SWAP_REJECTION, // on a rung of a ladder: the sum of the chances, with the rung above
    SIMRUN_STATUS_ROWS
};

// The status goes on with these vectors, of the free coordinates since the last review.
enum {
    SIMRUN_WINDOW_MEAN,
    SIMRUN_WINDOW_SQUARES,  // the sum of squared deviations from that mean
    SIMRUN_WINDOW_DISTANCE, // the mean distance from the metric's centre
    SIMRUN_WINDOW_VECTORS
};

// Rows of the terms, which adaptation sums across chains. All are 0 for a lagging chain.
enum {
    SIMRUN_TERM_ONE,
    SIMRUN_TERM_ACCEPTANCE,
    SIMRUN_TERM_BLOCKED,
    SIMRUN_TERM_DIVERGED,
    SIMRUN_TERM_LENGTH_SLOPE, // of ChEES against the logarithm of the trajectory's length
    SIMRUN_TERM_VECTORS,      // the whitened position, then the whitened gradient
};

// Entries of tallies[chain][entry].
enum {
    SIMRUN_EVALUATIONS,
    SIMRUN_DIVERGENCES,
    SIMRUN_NON_FINITE,
    SIMRUN_AT_LIMIT,
    SIMRUN_DIVERGED_SINCE_DRAW, // 1 if a transition that thinning drops did
    SIMRUN_TALLIES
};

// A kept draw's rows; its position follows them.
enum {
    SIMRUN_DRAW_LOG_DENSITY,
    SIMRUN_DRAW_LOG_DENSITY_LOW,
    SIMRUN_DRAW_ENERGY,
    SIMRUN_DRAW_ENERGY_LOW,
    SIMRUN_DRAW_ACCEPTANCE,
    SIMRUN_DRAW_STEP_SIZE,
    SIMRUN_DRAW_STEPS,
    SIMRUN_DRAW_DIVERGED,
    SIMRUN_DRAW_POSITION
};

// What simrun_inspect finds at a point; the gradient follows.
enum {
    SIMRUN_FOUND_LOG_DENSITY,
    SIMRUN_FOUND_LOG_DENSITY_LOW,
    SIMRUN_FOUND_PLAIN_DENSITY, // from the hooks themselves, not their _grad forms
    SIMRUN_FOUND_LOG_PRIOR,
    SIMRUN_FOUND_BAD_OBSERVATION, // the first whose term is not finite, or -1
    SIMRUN_FOUND_BAD_TERM,
    SIMRUN_FOUND_GRADIENT
};

// The vectors of scratch that each sampler needs per chain.
enum {
    SIMRUN_CHEES_VECTORS = 4,
    SIMRUN_NUTS_VECTORS = 18,
    SIMRUN_NUTS_VECTORS_PER_LEVEL = 3,
};

// Observations are taken in runs. A run's terms are added plainly before they join the wide
// total, and four rows of any table start on a 16-byte boundary.
#define SIMRUN_RUN 4

// Tensor cores take the design matrix in square blocks, and each work-item needs a shelf in local
// memory.
#define SIMRUN_TILE_SIDE 16
enum { SIMRUN_DESIGN_BLOCK_BYTES = 2048, SIMRUN_SHELF_REALS = 20 };

// What follows the matrix, for each column.
typedef struct {
    float magnitude;        // the power of 2 at or below its largest entry
    unsigned zeros, coarse; // its entries that are 0, and the others that lose bits as halves
    unsigned middling;      // those that keep their bits, though they are under a 16th of it
} simrun_column;

// A number this many powers of 2 below the largest begins to lose bits.
enum { SIMRUN_HALVES_RANGE = 17 };

// A team takes the matrix in plain squares, with a further column, and in rounds of a tile for each
// warp. Each work-item needs a quad of local memory, or three in the imitation, and the team a few
// more.
enum { SIMRUN_MOST_IN_TEAM = 8, SIMRUN_SIZE_QUADS = 4 };
#define SIMRUN_WIDE_BLOCKS(columns) ((columns) / SIMRUN_TILE_SIDE + 1)
#define SIMRUN_ROUNDS_OF(rows, warps) (((rows)-1) / ((warps)*SIMRUN_TILE_SIDE) + 1)

// Rows of what one work-group finds, where a chain's observations span several.
enum { SIMRUN_PART_PRIOR = 0, SIMRUN_PART_LIKELIHOOD = 2, SIMRUN_PART_GRADIENT = 4 };

// The scratch and the scalars that such a chain needs besides.
#define SIMRUN_RELAY_ROWS(dimension, groups) \
    (2 * (dimension) + (groups) * (SIMRUN_PART_GRADIENT + (dimension)))
enum { SIMRUN_PAUSE_BYTES = 512 };

enum { SIMRUN_WANTS_NOTHING, SIMRUN_WANTS_GRADIENT, SIMRUN_WANTS_DENSITY };

// What a group of such chains needs next, and the evaluations that it has used.
typedef struct {
    unsigned wants, evaluations;
} simrun_request;

// The most dimensions for which loops are unrolled, so that vectors stay in a GPU's registers.
#define SIMRUN_MOST_UNROLLED 32

// Where a chain has a work-group: the sums that it takes at once, with and without NVIDIA's
// shuffles.
enum { SIMRUN_SHUFFLED_SUMS = 16, SIMRUN_EXCHANGED_SUMS = 6 };

// The reals that are taken from the metric at once. As many follow its end.
#define SIMRUN_PIECE 8

// Where entry (i, j) of a larger dense metric lies: after the centre, in square blocks by rows.
#define SIMRUN_BLOCKED_PLACE(dimension, i, j) \
    ((((dimension) + 7) / 8 + ((i) / 8 * ((i) / 8 + 1) / 2 + (j) / 8) * 8 + (i) % 8) * 8 + (j) % 8)

// A low-rank metric goes on after its diagonal with the number of its directions, their stretches,
// and each one's vector. The kernels take a bundle of them at once.
enum { SIMRUN_MOST_DIRECTIONS = 16, SIMRUN_BUNDLE = 4 };
#define SIMRUN_RANK_PLACE(dimension) (2 * (dimension))
#define SIMRUN_STRETCH_PLACE(dimension, j) (SIMRUN_RANK_PLACE(dimension) + 1 + (j))
#define SIMRUN_DIRECTION_PLACE(dimension, j) \
    (SIMRUN_STRETCH_PLACE(dimension, SIMRUN_MOST_DIRECTIONS) + (j) * (dimension))

// A reference is a mixture of Student distributions, which follows the metric in its buffer. Each
// component has these reals, its centre, and the inverse of its factor, packed by rows.
enum { SIMRUN_COMPONENT_SHARE, SIMRUN_COMPONENT_LOG_PEAK, SIMRUN_COMPONENT_CENTRE };

// Their degrees of freedom: heavy tails, but a bulk much like a normal's in any dimension.
#define SIMRUN_FREEDOM(dimension) ((dimension) + 4)

// The work-items that weigh the chains for resampling.
enum { SIMRUN_WEIGHERS = 64 };

typedef enum {
    SIMRUN_APPROACHING, // every chain finds its own way to the bulk
    SIMRUN_ADAPTING,
    SIMRUN_SAMPLING,
    SIMRUN_REFRESHING, // for one launch, in which the chains are evaluated where they stand
} simrun_phase;

// What the chains of one fit learn together from each transition.
typedef struct {
    float step_size, trajectory_length; // in whitened coordinates
    float target_rejection;             // 1 less the acceptance that the step size aims for
    float slope_size;                   // the running root mean square of the length's slope
    unsigned updates;                   // since the metric last changed
    unsigned has_jump;                  // the density does
    unsigned diverged, heeded;          // of the chains' transitions in this stretch
    struct {
        float log_step, log_length;
        unsigned count;
    } settling; // means over the transitions that give the final values
} simrun_tuning;

// How they learn from a transition.
typedef struct {
    unsigned blocks; // of chains
    unsigned learns_step, learns_length;
    unsigned is_stiff, has_ladder;
    unsigned heeds_divergences, settles;
    float dimension, most_steps;
    float normal_step; // the best for a standard normal
} simrun_tuning_rules;

// The best mean length of a trajectory for a standard normal.
#define SIMRUN_NORMAL_LENGTH 1.25f

typedef struct {
    unsigned long seed;
    unsigned long skip_rate;          // 2^64 / thin, rounded up, if thin is even; else 0
    unsigned chains;                  // on this device
    unsigned first_chain, all_chains; // in the whole job
    unsigned superchain_length;       // chains that share a starting point
    unsigned phase;
    unsigned first, count;   // transitions to make, or the draws of a batch to write out
    unsigned sampling_start; // the first transition towards draw 0
    unsigned batch_start;    // the first transition of the draws that wait on the device
    unsigned batch_room;     // the draws, over all chains, that the output has room for
    unsigned thin, draws;
    unsigned limit;                     // of steps, doublings or proposals in a transition
    unsigned moving_half;               // of an ensemble
    unsigned evaluations;               // made so far for these transitions, in a relay
    unsigned reset_steps;               // chains guess their own step sizes again
    unsigned observed;                  // transitions in the window's sums so far
    unsigned rung;                      // of a ladder, from 0 at the posterior
    unsigned components;                // of the reference; 0 for none
    unsigned staged;                    // draws that lie on the device before those written out
    float step_size, trajectory_length; // a worker has the tuning's: see simrun_tuned
    float reach;                        // of a trajectory, as a multiple of that tuning's length
    float beta;                         // the likelihood's power
    float model_power;                  // against the reference, which has the rest of 1
} simrun_launch;

#endif
