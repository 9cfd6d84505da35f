// Soft constraints. Each row has a residual: its acceleration, less the one that its spring and
// damper ask for. While that is negative, the row pushes with its weight times as much.
#ifndef SIMRUN_ROBOT_ROWS_H
#define SIMRUN_ROBOT_ROWS_H

#include <simrun/core.h>

// For a loop whose body is long, and which runs few times.
#define SIMRUN_STAYS_A_LOOP _Pragma("unroll 1")

#define SIMRUN_UNROLLED_FOR(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)

// Three reals. PoCL calls a function for each of its own vectors' products.
typedef struct {
    real x, y, z;
} simrun_triple;

SIMRUN_INLINE simrun_triple simrun_triple_at(const real *numbers) {
    return (simrun_triple){numbers[0], numbers[1], numbers[2]};
}

SIMRUN_INLINE void simrun_put_triple(real *numbers, simrun_triple a) {
    numbers[0] = a.x, numbers[1] = a.y, numbers[2] = a.z;
}

SIMRUN_INLINE simrun_triple simrun_scaled(real factor, simrun_triple a) {
    return (simrun_triple){factor * a.x, factor * a.y, factor * a.z};
}

// a + factor b
SIMRUN_INLINE simrun_triple simrun_along(simrun_triple a, real factor, simrun_triple b) {
    return (simrun_triple){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

SIMRUN_INLINE real simrun_inner(simrun_triple a, simrun_triple b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SIMRUN_INLINE simrun_triple simrun_outer(simrun_triple a, simrun_triple b) {
    return (simrun_triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Unlike clamp, this keeps a NaN.
SIMRUN_INLINE real simrun_confine(real x, real low, real high) {
    return x < low ? low : x > high ? high : x;
}

// `slope` is what the step under way adds to the residual. A limit that is not met has no weight,
// and the weight of one that is taken to be slack is negated.
typedef struct {
    real weight, residual, slope;
} simrun_limit;

// The frame holds the normal, and the two tangents times their coefficients of friction. The rows
// are the edges of a pyramid: the normal plus or minus a tangent. Without friction they coincide.
typedef struct __attribute__((aligned(16))) {
    real point[3], frame[3][3];
    real weight, residual[3], slope[3]; // along the frame
    int site, welds[2];                 // the force acts from the first body on the second
    uint pushing;                       // a bit for each edge that is taken to push
} simrun_contact;

// Of a contact's residuals or slopes.
SIMRUN_INLINE real simrun_along_edge(const real *along_frame, int edge) {
    return along_frame[0] + (edge % 2 ? -1 : 1) * along_frame[1 + edge / 2];
}

// Two arcs of a power, which meet at the midpoint, lead from `shallow` to `deep`.
SIMRUN_INLINE real simrun_impedance(real gap, real shallow, real deep, real steepness,
                                    real midpoint, real power) {
    if (shallow == deep)
        return deep;
    real x = simrun_confine(-gap * steepness, 0, 1);
    bool is_late = x > midpoint;
    real span = is_late ? 1 - midpoint : midpoint;
    real part = is_late ? (1 - x) * (1 / (1 - midpoint)) : x * (1 / midpoint);
    real arc = span * (power == 2 ? part * part : power == 1 ? part : pow(part, power));
    return shallow + (is_late ? 1 - arc : arc) * (deep - shallow);
}

// `mobility` is about the acceleration that a unit of the row's force gives it.
SIMRUN_INLINE real simrun_row_weight(real impedance, real mobility) {
    real yielding = (1 - impedance) * mobility;
    return yielding > 1e-15 * impedance ? impedance / yielding : 1e15;
}

// Sums over the edges that push, along the frame: of their forces, and of their weights times the
// square of each direction, and times its product with the normal.
typedef struct {
    real forces[3], squares[3], mixed[3];
} simrun_edges;

SIMRUN_INLINE simrun_edges simrun_edges_of(const simrun_contact *contact) {
    simrun_edges sums = {0};
#pragma unroll
    for (int edge = 0; edge < 4; edge++) {
        int k = 1 + edge / 2;
        real side = edge % 2 ? -1 : 1, residual = simrun_along_edge(contact->residual, edge);
        real weight = contact->pushing >> edge & 1 ? contact->weight : 0;
        sums.forces[0] -= weight * residual, sums.forces[k] -= side * weight * residual;
        sums.squares[0] += weight, sums.squares[k] += weight, sums.mixed[k] += side * weight;
    }
    return sums;
}

// A contact's force, and how fast that falls as its bodies accelerate apart.
typedef struct {
    real force[3], stiffness[9];
    real normal_force, normal_stiffness;
} simrun_push;

SIMRUN_INLINE simrun_push simrun_push_of(const simrun_contact *contact) {
    const simrun_edges sums = simrun_edges_of(contact);
    const real *forces = sums.forces, *squares = sums.squares, *mixed = sums.mixed;
    simrun_push load = {.normal_force = forces[0], .normal_stiffness = squares[0]};
#pragma unroll
    for (int i = 0; i < 3; i++) {
        real n = contact->frame[0][i], s = contact->frame[1][i], t = contact->frame[2][i];
        load.force[i] = forces[0] * n + forces[1] * s + forces[2] * t;
#pragma unroll
        for (int j = 0; j <= i; j++)
            load.stiffness[3 * i + j] = load.stiffness[3 * j + i] =
                (squares[0] * n + mixed[1] * s + mixed[2] * t) * contact->frame[0][j] +
                (mixed[1] * n + squares[1] * s) * contact->frame[1][j] +
                (mixed[2] * n + squares[2] * t) * contact->frame[2][j];
    }
    return load;
}

#endif
