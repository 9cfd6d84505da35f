// The two methods of ode_solve, whose loops are in ode.h. See Hairer and Wanner, Solving Ordinary
// Differential Equations, I (II.5) and II (IV.9).
#ifndef SIMRUN_ODE_METHODS_H
#define SIMRUN_ODE_METHODS_H

#include <simrun/arrays.h>
#include <simrun/math/elementary.h>

// A value that the gradient takes for a constant.
SIMRUN_INLINE real simrun_detach_partials(real x, real *d_x) {
    *d_x = 0;
    return x;
}

SIMRUN_INLINE real simrun_detach(real x) {
    return x;
}

// Not SIMRUN_DOUBLE, so that the host's test of precision gets the solution that double would.
SIMRUN_INLINE bool simrun_ode_is_in_double(void) {
    return REAL_EPSILON < 1e-10;
}

// Dormand and Prince's explicit method of order 5.

enum { SIMRUN_ODE_STAGES = 7 };

constant real SIMRUN_ODE_NODES[SIMRUN_ODE_STAGES] = {0, 0.2, 0.3, 0.8, 8.0 / 9, 1, 1};
constant real SIMRUN_ODE_COUPLINGS[SIMRUN_ODE_STAGES][SIMRUN_ODE_STAGES] = {
    {0},
    {0.2},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
};
constant real SIMRUN_ODE_ERROR_WEIGHTS[SIMRUN_ODE_STAGES] = {
    71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

SIMRUN_INLINE real simrun_ode_node(int stage) {
    return SIMRUN_ODE_NODES[stage];
}

SIMRUN_INLINE real simrun_ode_coupling(int stage, int earlier) {
    return SIMRUN_ODE_COUPLINGS[stage][earlier];
}

SIMRUN_INLINE real simrun_ode_error_weight(int stage) {
    return SIMRUN_ODE_ERROR_WEIGHTS[stage];
}

// The last two stages are at the same time, so the gap between their states, and the push that it
// gives to their rates, show the Jacobian's size.
SIMRUN_INLINE real simrun_ode_gap_weight(int stage) {
    return SIMRUN_ODE_COUPLINGS[6][stage] - SIMRUN_ODE_COUPLINGS[5][stage];
}

SIMRUN_INLINE real simrun_ode_push_weight(int stage) {
    return (stage == 6) - (stage == 5);
}

// For stiff equations: runs of 1, 2, 3 and more steps of the linearly implicit Euler method,
// extrapolated to a step of 0. The order is the number of runs, however rough the Jacobian is.
// More runs would magnify single's rounding past its tolerance.

enum { SIMRUN_ODE_MOST_RUNS = 6 };

constant real SIMRUN_ODE_RUN_WEIGHTS[2][SIMRUN_ODE_MOST_RUNS] = {
    {-1.0 / 6, 4, -13.5, 32.0 / 3},
    {-1.0 / 120, 4.0 / 3, -20.25, 256.0 / 3, -3125.0 / 24, 64.8},
};

SIMRUN_INLINE int simrun_ode_runs(void) {
    return simrun_ode_is_in_double() ? SIMRUN_ODE_MOST_RUNS : 4;
}

// Over the count, it is the run's weight in the error of the next lower order.
SIMRUN_INLINE real simrun_ode_run_weight(int count) {
    return SIMRUN_ODE_RUN_WEIGHTS[simrun_ode_is_in_double()][count - 1];
}

// For differences, in time and in one state. `move` is what a step of Euler's would add to that.
SIMRUN_INLINE real simrun_ode_later(real t, real h) {
    return t + h * (simrun_ode_is_in_double() ? 1e-5 : 1e-2);
}

SIMRUN_INLINE real simrun_ode_nudged(real y, real move) {
    real size = simrun_abs(y != 0 ? y : move);
    return y + (simrun_ode_is_in_double() ? 1.5e-8 : 3.5e-4) * (size > 1e-30 ? size : 1e-30);
}

// Sets `inverse` to that of 1 - h jacobian, by Gauss and Jordan's method with pivoting.
SIMRUN_SIGNATURE(void simrun_ode_invert(real inverse[n * n], real work[n * n],
                                        const real jacobian[n * n], real h, int n));
#define simrun_ode_invert(inverse, work, jacobian, h, n)                                         \
    simrun_invert_euler(SIMRUN_WRITABLE(inverse), SIMRUN_WRITABLE(work), SIMRUN_ARRAY(jacobian), \
                        h, n)

// Swaps the pivot's row with row k, and divides it.
SIMRUN_INLINE void simrun_raise_row(simrun_array a, int n, int k, int row, real pivot) {
    for (int j = 0; j < n; j++) {
        real raised = simrun_get(a, row * n + j);
        simrun_set(a, row * n + j, simrun_get(a, k * n + j));
        simrun_set(a, k * n + j, raised / pivot);
    }
}

SIMRUN_INLINE void simrun_invert_euler(simrun_array inverse, simrun_array work,
                                       simrun_array jacobian, real h, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            simrun_set(inverse, i * n + j, i == j);
            simrun_set(work, i * n + j, (i == j) - h * simrun_get(jacobian, i * n + j));
        }
    for (int k = 0; k < n; k++) {
        int row = k;
        for (int i = k + 1; i < n; i++)
            if (simrun_abs(simrun_get(work, i * n + k)) > simrun_abs(simrun_get(work, row * n + k)))
                row = i;
        real pivot = simrun_get(work, row * n + k);
        simrun_raise_row(work, n, k, row, pivot);
        simrun_raise_row(inverse, n, k, row, pivot);
        for (int i = 0; i < n; i++) {
            real factor = i == k ? 0 : simrun_get(work, i * n + k);
            for (int j = 0; j < n; j++) {
                simrun_add(work, i * n + j, -factor * simrun_get(work, k * n + j));
                simrun_add(inverse, i * n + j, -factor * simrun_get(inverse, k * n + j));
            }
        }
    }
}

// High differences of the finest run's moves, which are large only if the rates jump. It overwrites
// the moves. Fast states settle in the first two, which is no jump. So one difference leaves those
// out, and the other is damped as three more steps would damp it. A jump's error is on average
// about a quarter of its differences.
SIMRUN_SIGNATURE(void simrun_ode_roughness(real out[n], real moves[rows * n],
                                           const real inverse[n * n], int rows, int n));
#define simrun_ode_roughness(out, moves, inverse, rows, n) \
    simrun_measure_roughness(SIMRUN_WRITABLE(out), SIMRUN_WRITABLE(moves), SIMRUN_ARRAY(inverse), n)

SIMRUN_INLINE void simrun_measure_roughness(simrun_array out, simrun_array moves,
                                            simrun_array inverse, int n) {
    // Row s becomes the highest difference of the moves from s on.
    for (int last = simrun_ode_runs(); last > 0; last--)
        for (int at = 0; at < last * n; at++)
            simrun_add(moves, at, -simrun_get(moves, at + n));
    for (int from = 0, round = 0; round < 3; round++, from = n - from)
        for (int i = 0; i < n; i++) {
            real damped = 0;
            for (int j = 0; j < n; j++)
                damped += simrun_get(inverse, i * n + j) * simrun_get(moves, from + j);
            simrun_set(moves, n - from + i, damped);
        }
    for (int i = 0; i < n; i++)
        simrun_set(
            out, i,
            (simrun_abs(simrun_get(moves, n + i)) + simrun_abs(simrun_get(moves, 2 * n + i))) / 4);
}

// About the size of the greatest eigenvalue, whatever the units of the states.
SIMRUN_SIGNATURE(real simrun_ode_fastest_rate(const real jacobian[n * n], int n));
#define simrun_ode_fastest_rate(jacobian, n) simrun_strongest_coupling(SIMRUN_ARRAY(jacobian), n)

SIMRUN_INLINE real simrun_strongest_coupling(simrun_array jacobian, int n) {
    real strongest = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++) {
            real both =
                simrun_abs(simrun_get(jacobian, i * n + j) * simrun_get(jacobian, j * n + i));
            strongest = both > strongest ? both : strongest;
        }
    return simrun_sqrt(strongest);
}

#endif
