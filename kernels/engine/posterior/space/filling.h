// What prepare and predict need when a group shares their loops: see passes/distribute/filling.c.
#ifndef SIMRUN_FILLING_H
#define SIMRUN_FILLING_H

#include <engine/posterior/space/collectives.h>
#include <simrun/rng.h>

#define SIMRUN_OWN_WORK_AT(offset) (simrun_work + (offset))

// Follows code that work-items run apart. Whatever a failed check has left for the others to read,
// they then know of the failure, as one work-item alone would. An overrun goes before an invalid
// draw, since it ends the run.
#define SIMRUN_SHARE_FAULT(group) simrun_share_fault(group, simrun_faults)

SIMRUN_INLINE void simrun_share_fault(simrun_work_group *group, simrun_fault *fault) {
    int rank = fault->check == 0 ? 0 : (fault->check > 0 ? 2 : 1) * SIMRUN_GROUP - SIMRUN_MEMBER;
    int highest = simrun_group_max(group, rank);
    if (highest == 0)
        return;
    int trips = simrun_group_max(group, fault->trips);
    local uchar *bytes = (local uchar *)group->exchange;
    simrun_meet_group();
    for (uint k = 0; k < (rank == highest ? sizeof *fault : 0); k++)
        bytes[k] = ((uchar *)fault)[k];
    simrun_meet_group();
    for (uint k = 0; k < sizeof *fault; k++)
        ((uchar *)fault)[k] = bytes[k];
    fault->trips = trips;
}

// Each work-item has a stretch of the stream, and the leader's is where one alone would draw. Their
// branches start apart too, so that the stand-ins of neighbouring counts do not cancel.
SIMRUN_INLINE void simrun_take_stretch(Rng *rng) {
    rng->counter.v[0] = (uint)SIMRUN_MEMBER * (uint)(0x100000000UL / SIMRUN_GROUP);
    rng->counter.v[3] += SIMRUN_MEMBER;
}

// A scan runs its iterations twice, and they must draw alike.
typedef struct {
    Rng rng;
    simrun_fault fault;
} simrun_bookmark;

#define SIMRUN_BOOKMARK(context) ((simrun_bookmark){*(context)->rng, *simrun_faults})
#define SIMRUN_REWIND(context, mark) (*(context)->rng = (mark).rng, *simrun_faults = (mark).fault)

#endif
