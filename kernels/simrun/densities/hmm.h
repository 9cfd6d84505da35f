// The likelihood of a hidden Markov model, summed over its paths by the forward algorithm.
#ifndef SIMRUN_HMM_H
#define SIMRUN_HMM_H

#include <simrun/densities/categorical.h>
#include <simrun/room.h>

// The adjoint goes backwards, so it keeps the filter at so many checkpoints, and at so many times
// after one of them.
#define SIMRUN_HMM_KEPT 64

typedef struct {
    simrun_array log_omegas, gamma, rho;
    int states, n;
} simrun_hmm;

#define SIMRUN_HMM(log_omegas, gamma, rho, states, n) \
    ((simrun_hmm){SIMRUN_ARRAY(log_omegas), SIMRUN_ARRAY(gamma), SIMRUN_ARRAY(rho), states, n})

// log_omegas[k][t] is observation t's log density in state k. Row k of gamma has the chances of the
// state after k, and rho those of the first.
SIMRUN_SIGNATURE(real hmm_marginal(const real log_omegas[states * n],
                                   const real gamma[states * states], const real rho[states],
                                   int states, int n));
#define hmm_marginal(log_omegas, gamma, rho, states, n)                                 \
    SIMRUN_WITH_ROOM(gamma, states, 2,                                                  \
                     simrun_hmm_marginal(SIMRUN_HMM(log_omegas, gamma, rho, states, n), \
                                         simrun_room, simrun_side))
#define hmm_marginal_adjoint(log_omegas, gamma, rho, states, n, d_log_omegas, d_gamma, d_rho,      \
                             seed)                                                                 \
    SIMRUN_WITH_ROOM(gamma, states, 2 * SIMRUN_HMM_KEPT + 3,                                       \
                     simrun_hmm_adjoint(SIMRUN_HMM(log_omegas, gamma, rho, states, n),             \
                                        SIMRUN_HMM(d_log_omegas, d_gamma, d_rho, states, n), seed, \
                                        simrun_room, simrun_side))

// The chance of state j, given the filter at the time before.
SIMRUN_INLINE real simrun_hmm_forecast(simrun_hmm hmm, const real *filter, int j) {
    real chance = 0;
    for (int i = 0; i < hmm.states; i++)
        chance += filter[i] * simrun_get(hmm.gamma, i * hmm.states + j);
    return chance;
}

// Moves the filter on to time t, and returns that observation's log density given the earlier ones.
// In logarithms, a state that cannot be reached does not set the scale of the others.
SIMRUN_INLINE real simrun_hmm_observe(simrun_hmm hmm, real *filter, real *work, int t) {
    for (int j = 0; j < hmm.states; j++)
        work[j] =
            simrun_log(t == 0 ? simrun_get(hmm.rho, j) : simrun_hmm_forecast(hmm, filter, j)) +
            simrun_get(hmm.log_omegas, j * hmm.n + t);
    simrun_exp_sum sum = simrun_sum_exp(simrun_wrap(work), hmm.states);
    for (int j = 0; j < hmm.states; j++)
        filter[j] = simrun_share(work[j], sum);
    return sum.largest + simrun_log(sum.total);
}

SIMRUN_INLINE real simrun_hmm_marginal(simrun_hmm hmm, real *room, int side) {
    bool is_valid = hmm.states <= side && simrun_is_simplex(hmm.rho, hmm.states);
    for (int i = 0; is_valid && i < hmm.states; i++) {
        for (int j = 0; j < hmm.states; j++)
            room[j] = simrun_get(hmm.gamma, i * hmm.states + j);
        is_valid = simrun_is_simplex(simrun_wrap(room), hmm.states);
    }
    real total = 0, lost = 0;
    for (int t = 0; is_valid && t < hmm.n; t++)
        total = simrun_add_noting_loss(total, simrun_hmm_observe(hmm, room, room + side, t), &lost);
    return is_valid ? simrun_restore_loss(total, lost) : NAN;
}

SIMRUN_INLINE void simrun_copy_reals(real *to, const real *from, int n) {
    for (int i = 0; i < n; i++)
        to[i] = from[i];
}

// Takes `smoothed`, the chances given all observations times the seed, from time t + 1 back to t.
SIMRUN_INLINE void simrun_hmm_smooth(simrun_hmm hmm, simrun_hmm slopes, const real *filter,
                                     real *smoothed, real *work, int t, real seed) {
    bool is_last = t == hmm.n - 1;
    for (int j = 0; !is_last && j < hmm.states; j++)
        work[j] = simrun_over(smoothed[j], simrun_hmm_forecast(hmm, filter, j));
    for (int i = 0; i < hmm.states; i++) {
        real ahead = is_last ? seed : 0;
        for (int j = 0; !is_last && j < hmm.states; j++) {
            ahead += simrun_get(hmm.gamma, i * hmm.states + j) * work[j];
            simrun_add(slopes.gamma, i * hmm.states + j, filter[i] * work[j]);
        }
        smoothed[i] = filter[i] * ahead;
        simrun_add(slopes.log_omegas, i * hmm.n + t, smoothed[i]);
        if (t == 0)
            simrun_add(slopes.rho, i, simrun_over(smoothed[i], simrun_get(hmm.rho, i)));
    }
}

// A stretch is the times from one checkpoint to the next. One that is longer than the room is run
// again from its start for each roomful.
SIMRUN_INLINE void simrun_hmm_adjoint(simrun_hmm hmm, simrun_hmm slopes, real seed, real *room,
                                      int side) {
    if (hmm.states > side)
        return; // the value is NaN
    const int kept = SIMRUN_HMM_KEPT, states = hmm.states;
    int stretch = kept * (hmm.n / (kept * kept) + 1);
    real *filter = room, *work = room + side, *smoothed = room + 2 * side;
    real *checkpoints = room + 3 * side, *recent = checkpoints + kept * side;
    for (int t = 0; t < (hmm.n - 1) / stretch * stretch; t++) {
        simrun_hmm_observe(hmm, filter, work, t);
        if ((t + 1) % stretch == 0)
            simrun_copy_reals(checkpoints + (t + 1) / stretch * states, filter, states);
    }
    for (int t = hmm.n - 1; t >= 0; t--) {
        if (t == hmm.n - 1 || t % kept == kept - 1) {
            if (t >= stretch)
                simrun_copy_reals(filter, checkpoints + t / stretch * states, states);
            for (int again = t - t % stretch; again <= t; again++) {
                simrun_hmm_observe(hmm, filter, work, again);
                simrun_copy_reals(recent + again % kept * states, filter, states);
            }
        }
        simrun_hmm_smooth(hmm, slopes, recent + t % kept * states, smoothed, work, t, seed);
    }
}

#endif
