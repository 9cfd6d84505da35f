// The work-items that share a robot: a warp of an NVIDIA GPU, or elsewhere a single one. All lanes
// make the same calls, and a loop over items gives each lane its share.
#ifndef SIMRUN_ROBOT_JOINTS_LANES_H
#define SIMRUN_ROBOT_JOINTS_LANES_H

#include <simrun/core.h>

#if SIMRUN_ROBOT_LANES > 1

#define SIMRUN_IN_ROOM local
#define SIMRUN_ROBOT_LANE ((int)get_local_id(0) & (SIMRUN_ROBOT_LANES - 1))
#define SIMRUN_LANES_UNROLL _Pragma("unroll")

// What each lane has written before this, all may read after it.
SIMRUN_INLINE void simrun_join_lanes(void) {
    __asm__ volatile("bar.warp.sync -1;" ::: "memory");
}

// A bit for each lane.
SIMRUN_INLINE uint simrun_poll(bool answer) {
    uint bits;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(bits)
                     : "r"((uint)answer));
    return bits;
}

// Every lane gets the same bits, since the order of two terms does not matter.
SIMRUN_INLINE real simrun_sum_of_lanes(real term) {
    _Pragma("unroll") for (int distance = 1; distance < SIMRUN_ROBOT_LANES; distance *= 2) {
        union {
            real value;
            uint words[sizeof(real) / 4];
        } other = {term};
        _Pragma("unroll") for (int k = 0; k < sizeof(real) / 4; k++) {
            __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;"
                             : "+r"(other.words[k])
                             : "r"(distance));
        }
        term += other.value;
    }
    return term;
}

#else

#define SIMRUN_IN_ROOM private
#define SIMRUN_ROBOT_LANE 0
#define SIMRUN_LANES_UNROLL _Pragma("unroll 1")
#define simrun_join_lanes() (void)0
#define simrun_poll(answer) ((uint)(bool)(answer))
#define simrun_sum_of_lanes(term) (term)

#endif

#define SIMRUN_TURNS_FOR(n) (((n) + SIMRUN_ROBOT_LANES - 1) / SIMRUN_ROBOT_LANES)
#define SIMRUN_EACH_TURN(n) \
    SIMRUN_LANES_UNROLL for (int turn = 0; turn < SIMRUN_TURNS_FOR(n); turn++)
#define SIMRUN_ITEM_OF_TURN (turn * SIMRUN_ROBOT_LANES + SIMRUN_ROBOT_LANE)

// This lane's share of a number of items that is known only now.
#define SIMRUN_SHARE_OF(i, n) \
    _Pragma("unroll 1") for (int i = SIMRUN_ROBOT_LANE; i < (n); i += SIMRUN_ROBOT_LANES)

// Its item in this turn, of a constant number. Spare lanes repeat the last, which saves a branch.
#define SIMRUN_ITEM_AMONG(n) min(SIMRUN_ITEM_OF_TURN, (int)(n)-1)

// Returns this lane's place in a list that each lane joins or not, and lengthens the list.
SIMRUN_INLINE int simrun_enlist(bool joins, int *length) {
    uint bits = simrun_poll(joins);
    int place = *length + popcount(bits & ((1u << SIMRUN_ROBOT_LANE) - 1));
    *length += popcount(bits);
    return place;
}

#endif
