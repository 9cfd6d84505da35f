// Arrays that a shared loop only adds to, and of which each work-item keeps a copy meanwhile.
#ifndef SIMRUN_COPIES_H
#define SIMRUN_COPIES_H

#include <engine/posterior/space/collectives.h>
#include <simrun/arrays.h>

// For a copy that has been summed over the group.
#define simrun_add_reals(to, from, count) simrun_add_array(simrun_wrap(to), (real *)(from), count)

SIMRUN_INLINE void simrun_add_array(simrun_array to, const real *from, int count) {
    for (int k = 0; k < count; k++)
        simrun_add(to, k, from[k]);
}

// Adds all the copies to an array in the group's memory, and meets before and after.
#define simrun_add_shares(group, to, own, count) \
    simrun_add_copies(group, simrun_wrap(to), (real *)(own), count)

#if SIMRUN_HAS_SHUFFLES

// Gives lane k the warp's sum of own[k]. At each stage a lane keeps half of its sums, and passes
// the other half on, so 32 sums take 31 shuffles and not 160.
SIMRUN_INLINE real simrun_sum_for_lane(const real *own, int count) {
    real sums[32];
    SIMRUN_EACH_BELOW(k, 32) sums[k] = k < count ? own[k] : 0;
    SIMRUN_EACH_BELOW(stage, 5) {
        const int kept = 16 >> stage;
        const bool is_upper = SIMRUN_MEMBER & kept;
        SIMRUN_EACH_BELOW(k, 16) if (k < kept) {
            const real lower = sums[k], upper = sums[k + kept];
            sums[k] = (is_upper ? upper : lower) + simrun_shuffle(is_upper ? lower : upper, kept);
        }
    }
    return sums[0];
}

SIMRUN_INLINE void simrun_add_copies(simrun_work_group *group, simrun_array to, real *own,
                                     int count) {
#pragma unroll 4
    for (int first = 0; first < count; first += 32) {
        const real part = simrun_sum_for_lane(own + first, count - first);
        simrun_meet_group();
        group->exchange[SIMRUN_MEMBER] = part;
        simrun_meet_group();
        if (SIMRUN_MEMBER < min(count - first, 32)) {
            real sum = part;
            for (int warp = 1; warp < SIMRUN_WARPS; warp++)
                sum += group->exchange[32 * warp + SIMRUN_MEMBER];
            simrun_add(to, first + SIMRUN_MEMBER, sum);
        }
    }
    simrun_meet_group();
}

#else

SIMRUN_INLINE void simrun_add_copies(simrun_work_group *group, simrun_array to, real *own,
                                     int count) {
    simrun_sum_group(group, own, count);
    simrun_add_array(to, own, SIMRUN_IS_LEADER ? count : 0);
    simrun_meet_group();
}

#endif

#endif
