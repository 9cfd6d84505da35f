// What the rigid bodies of one world keep, and how its lanes agree. With several lanes, a world has
// a work-group to itself. docs/internals/contacts.md describes the method.
#ifndef SIMRUN_RIGID_STATE_H
#define SIMRUN_RIGID_STATE_H

#include <engine/world/protocol.h>

#define SIMRUN_SLOTS (SIMRUN_BODIES * SIMRUN_PAIRS_EACH)
#define SIMRUN_COLOURS 64

// A lane's share of some items.
#define SIMRUN_SHARE(r, i, end) for (int i = (r)->lane; i < (end); i += SIMRUN_LANES)

// Two bodies that are close. The smaller, a, keeps the pair in one of its slots. Loads are forces,
// in N, so that they outlast a change of the substep.
typedef struct {
    int other;     // b
    int touched;   // the last step in which they touched, from 1
    real along[2]; // m from a's centre to each point of contact, along the tangent
    real push[2];  // at each point
    real rub;      // along the tangent, which both points share
} simrun_pair;

// What a body takes from one step to the next.
typedef struct {
    int pair_count;
    real hold_x, hold_y, hold_spin; // the floor's force and torque
    real x, y, rest_x, rest_y; // m: the position that the model got, and what rounding took from it
    simrun_pair pairs[SIMRUN_PAIRS_EACH];
} simrun_loads;

// This follows the World, on the device and in checkpoints.
typedef struct {
    real substeps; // that the last step called for
    simrun_loads loads[SIMRUN_BODIES];
} simrun_memory;

// The pairs that are being solved lie side by side in bundles, so that a warp's loads join.
#if SIMRUN_LANES > 1
#define SIMRUN_BUNDLE SIMRUN_WIDEST_BUNDLE
#else
#define SIMRUN_BUNDLE 1
#endif
typedef real simrun_reals[SIMRUN_BUNDLE];
typedef int simrun_ints[SIMRUN_BUNDLE];

#define SIMRUN_FACTS(ints, reals)                                                               \
    /* The simrun_pair, from one listing to the next. */                                        \
    ints slot, other, touched;                                                                  \
    reals along[2], push[2], rub;                                                               \
    /* What its bodies make of it. */                                                           \
    reals linear_a, linear_b, angular_a, angular_b;                                             \
    reals friction, restitution, size;                                                          \
    reals grip;             /* m/s^2: the most that the floor does to close it */               \
    reals own_acceleration; /* m/s^2: the most that its own forces do to either body */         \
    /* Where it touches, or will. */                                                            \
    ints points;      /* 0 to 2 */                                                              \
    reals normal[2];  /* in which a leaves b; the tangent is a quarter turn to its left */      \
    reals offset[2];  /* m from a's centre to b's, along the normal and the tangent */          \
    reals height;     /* m from a's centre to the points, along the normal */                   \
    reals gap[2];     /* m */                                                                   \
    reals pull;       /* m/s^2: the most that the bodies' own forces do to close it */          \
    reals parting[2]; /* m/s after a wave of impacts; -INFINITY for a point that has no part */ \
    reals blow[3];    /* N s in that wave: at each point, and along the tangent */

typedef struct {
    SIMRUN_FACTS(simrun_ints, simrun_reals)
} simrun_bundle;

// Of one pair.
typedef struct {
    SIMRUN_FACTS(int, real)
} simrun_facts;

// What a pair changes in a body. One load fetches it.
typedef struct __attribute__((aligned(16))) {
    real2 velocity;
    real spin;
    int is_pressed; // in this substep
} simrun_speed;

typedef struct {
    Body body; // as the step began; its centre stays there, so that small moves keep their digits
    real2 moved, acceleration;
    real2 velocity_before; // this substep's forces
    real turned, spin_before;
    real linear, angular; // 1 / kg and 1 / (kg m^2); 0 if nothing moves or turns it
    real size;            // m: half its thickness; INFINITY if nothing moves it
    real effort;          // N: the most that gravity, its force and the floor do to it
    ulong colours;        // that its pairs have taken
    uint contacts;
} simrun_mover;

// What a substep of the loads along the normals does to a body, and to the island that it leads.
typedef struct {
    real2 velocity;
    real spin, work; // rad/s; J, of the pairs that it answers for
    uint parent;     // 1 + a body nearer to its island's root, or 0
    uint island;     // that root
    uint largest;    // the bits of a float
    int bodies, all_work, all_energy;
} simrun_burden;

// What each stage waits for, or changes by atomics. It is in local memory if there is room.
typedef struct {
    simrun_speed speeds[SIMRUN_BODIES];
    simrun_burden burdens[SIMRUN_AGENTS];
    uint claims[SIMRUN_BODIES]; // the highest priority among its pairs that have no colour yet
    uint ends[SIMRUN_COLOURS];  // of each colour among the pairs
} simrun_busy;

#if SIMRUN_BUSY_IS_LOCAL
#define SIMRUN_BUSY local
#else
#define SIMRUN_BUSY global
#endif

// This lasts for a launch at most.
typedef struct {
    simrun_bundle bundles[(SIMRUN_SLOTS - 1) / SIMRUN_BUNDLE + 1]; // colour by colour
    simrun_busy busy;
    simrun_mover movers[SIMRUN_BODIES];
    char slot_colours[SIMRUN_SLOTS];
    simrun_grid grid;
    simrun_place places[SIMRUN_BODIES]; // room for the grid's
} simrun_workspace;

_Static_assert(sizeof(simrun_memory) == SIMRUN_MEMORY_BYTES(SIMRUN_BODIES, sizeof(real)),
               "checkpoints need this layout");
_Static_assert(sizeof(simrun_workspace) <= SIMRUN_WORKSPACE_BYTES(SIMRUN_BODIES, sizeof(real)),
               "the host leaves too little room");
_Static_assert(sizeof(simrun_busy) <= SIMRUN_BUSY_BYTES(SIMRUN_BODIES, sizeof(real)),
               "the host leaves too little local memory");

// One lane's view. All but `lane` and `failure` is the same in every lane.
typedef struct {
    global simrun_memory *memory;
    global simrun_workspace *work;
    SIMRUN_BUSY simrun_busy *busy;
    int lane, step;
    constant char *failure;
    real h;             // s in a substep
    real size;          // m: the least of any body
    real effort;        // N: at least the sum over all bodies
    real impact;        // m/s: the fastest in this substep
    real haste;         // the share of its error that a pass of a wave takes back
    bool has_piston;    // a body that moves, and that nothing stops
    int colours, pairs; // these last until the launch ends
#if SIMRUN_LANES > 1
    local uint *ballots; // [3]
    int round;
#endif
} simrun_rigid;

#if SIMRUN_LANES > 1

#define simrun_regroup() SIMRUN_BARRIER(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define simrun_raise atomic_max
#define simrun_count_up atomic_inc
#define simrun_add_whole atomic_add
#define simrun_exchange atomic_xchg
#define simrun_set_bits atomic_or
#define simrun_replace atomic_cmpxchg

// The greatest of the lanes' values. Three ballots take turns, so that one barrier is enough.
SIMRUN_INLINE uint simrun_agree(simrun_rigid *r, uint value) {
    int round = r->round;
    r->round = round == 2 ? 0 : round + 1;
    if (r->lane == 0)
        r->ballots[r->round] = 0;
    if (value)
        atomic_max(&r->ballots[round], value);
    simrun_regroup();
    return r->ballots[round];
}

#else

#define simrun_regroup() (void)0
#define simrun_count_up(place) ((*(place))++)
#define simrun_add_whole(place, value) (*(place) += (value))
#define simrun_set_bits(place, bits) (*(place) |= (bits))
#define simrun_agree(r, value) ((uint)(value))

SIMRUN_INLINE void simrun_raise(global uint *place, uint value) {
    *place = value > *place ? value : *place;
}

SIMRUN_INLINE int simrun_exchange(global int *place, int value) {
    int old = *place;
    *place = value;
    return old;
}

SIMRUN_INLINE uint simrun_replace(global uint *place, uint expected, uint value) {
    uint old = *place;
    *place = old == expected ? value : old;
    return old;
}

#endif

// Floats that are not negative have the order of their bits.
SIMRUN_INLINE real simrun_greatest(simrun_rigid *r, real value) {
    return as_float(simrun_agree(r, as_uint((float)value)));
}

// The greater, where `value` is a number.
SIMRUN_INLINE real simrun_at_least(real most, real value) {
    return value > most ? value : most;
}

// A macro for the reason that simrun_place_of is.
#define simrun_pair_at(r, slot) \
    (&(r)->memory->loads[(uint)(slot) / SIMRUN_PAIRS_EACH].pairs[(uint)(slot) % SIMRUN_PAIRS_EACH])

// A body's shape as it lies now, seen from where `origin` lies now.
SIMRUN_INLINE Shape simrun_shape_from(global const simrun_mover *origin,
                                      global const simrun_mover *mover) {
    Shape shape = mover->body.shape;
    shape.centre = (shape.centre - origin->body.shape.centre) + (mover->moved - origin->moved);
    return shape;
}

// In m/s, of the body's fastest point, but for the turning of a disc.
SIMRUN_INLINE real simrun_speed_of(const simrun_rigid *r, int body) {
    simrun_speed speed = r->busy->speeds[body];
    return sqrt(squared_length(speed.velocity)) +
           simrun_abs(speed.spin) * sqrt(squared_length(r->work->movers[body].body.shape.extent));
}

#endif
