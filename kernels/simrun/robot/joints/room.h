// What the lanes of one robot share, and what each keeps of its own links.
//
// A struct is copied out before it is passed to a function. NVIDIA's compiler would otherwise read
// it byte by byte.
#ifndef SIMRUN_ROBOT_JOINTS_ROOM_H
#define SIMRUN_ROBOT_JOINTS_ROOM_H

#include <simrun/robot/joints/lanes.h>
#include <simrun/robot/joints/links.h>

// A number for each link, and one for the world. An odd multiple of four puts neighbouring columns
// in different banks.
typedef struct SIMRUN_WIDE {
    real at[((SIMRUN_NV / 4 + 1) | 1) * 4];
} simrun_column;

typedef struct SIMRUN_WIDE {
    simrun_spatial value;
    real unused[2];
} simrun_wide_spatial;

// Of a body, and then of all that it carries.
#define SIMRUN_LOAD_REALS 16
typedef union SIMRUN_WIDE {
    struct {
        simrun_inertia inertia;
        simrun_spatial force;
    } parts;
    real at[SIMRUN_LOAD_REALS + 4];
} simrun_load_of_body;

typedef struct {
#if SIMRUN_ROBOT_LANES > 1
    simrun_robot_tables tables; // constant memory would serve one lane at a time
#endif
    Robot robot; // as the step began
    RobotChanges changes;
    real ctrl[SIMRUN_NU + 1];
    real qpos[SIMRUN_NQ], qvel[SIMRUN_NV]; // where the dynamics are evaluated
    real travel[SIMRUN_NV];                // from the robot's pose to there
    real driven[SIMRUN_NV];                // the forces that act in the joints
    real origins[SIMRUN_ROBOT_TREES][3];   // the last is the world's

    simrun_frame frames[SIMRUN_NV + 1];
    simrun_column velocities[6], motions[6];
    simrun_load_of_body loads[SIMRUN_NBODY];
    simrun_wide_spatial axes[SIMRUN_NV], momenta[SIMRUN_NV];
    simrun_column mass[SIMRUN_NV]; // without the armature
    simrun_column scratch[3];

    simrun_outline shapes[SIMRUN_ROBOT_SHAPES + 1];
    simrun_contact contacts[SIMRUN_ROBOT_CONTACTS_IN_ROOM];
    global simrun_contact *more_contacts; // which are rare, and would cost a third of the warps
    ushort near[SIMRUN_ROBOT_SITES + 1];
    ushort touches[SIMRUN_ROBOT_CONTACTS];   // twice each contact's site, and 1 for its second
    uchar sides[2 * SIMRUN_ROBOT_SITES + 1]; // of the last solution, by touch
} simrun_robot_room;

typedef struct {
    simrun_link link;
    simrun_frame frame;
    simrun_spatial axis; // the motion of a unit of its velocity
    real force;          // all but the constraints'
    real qacc, rate;
    real mean_qvel, mean_qacc; // RK4's weighted sums

    simrun_limit limit;
    real limit_part;        // its entry in that row of the Jacobian
    simrun_triple ball_row; // and those of all its ball's parts
    uint side;

    // Its equation: (row + diagonal) step = unbalanced.
    simrun_column row;
    real diagonal, unbalanced, step;
} simrun_dof;

#define SIMRUN_EACH_DOF SIMRUN_EACH_TURN(SIMRUN_NV)
#define SIMRUN_DOF SIMRUN_ITEM_AMONG(SIMRUN_NV)
#define SIMRUN_IS_SPARE (SIMRUN_ITEM_OF_TURN >= SIMRUN_NV)

#if SIMRUN_ROBOT_LANES > 1

// OpenCL C lets only a kernel declare local memory, and the model's functions do not pass it on.
#define SIMRUN_QUOTED(text) #text
#define SIMRUN_DECLARE_ROOM(type, reals) \
    __asm__(".shared .align 16 " type " simrun_the_robot_room[" SIMRUN_QUOTED(reals) "];")
#if SIMRUN_DOUBLE
SIMRUN_DECLARE_ROOM(".b64", SIMRUN_ROBOT_ROOM_REALS);
#else
SIMRUN_DECLARE_ROOM(".b32", SIMRUN_ROBOT_ROOM_REALS);
#endif

SIMRUN_INLINE local simrun_robot_room *simrun_room_of_group(void) {
    local simrun_robot_room *room;
    __asm__("mov.u64 %0, simrun_the_robot_room;" : "=l"(room));
    return room;
}

#define SIMRUN_TABLES (room->tables)
#else
#define SIMRUN_TABLES simrun_tables
#endif

_Static_assert(sizeof(simrun_robot_room) <= SIMRUN_ROBOT_ROOM_REALS * sizeof(real) &&
                   sizeof(simrun_contact) <= SIMRUN_ROBOT_CONTACT_REALS * sizeof(real),
               "the host leaves too little room");

// Fills in what never changes.
SIMRUN_INLINE void simrun_open_room(SIMRUN_IN_ROOM simrun_robot_room *room,
                                    global uchar *workspace) {
#if SIMRUN_ROBOT_LANES > 1
    SIMRUN_SHARE_OF(i, (int)sizeof simrun_tables / 4) {
        ((local uint *)&room->tables)[i] = ((constant uint *)&simrun_tables)[i];
    }
#endif
    SIMRUN_SHARE_OF(i, SIMRUN_NV) {
        room->mass[i] = (simrun_column){0};
    }
    if (SIMRUN_ROBOT_LANE == 0) {
        room->frames[SIMRUN_NV] = (simrun_frame){.turn.w = 1};
        room->more_contacts = (global simrun_contact *)workspace;
    }
    simrun_join_lanes();
}

#define SIMRUN_IS_IN_ROOM(c) \
    (SIMRUN_ROBOT_CONTACTS_IN_ROOM == SIMRUN_ROBOT_CONTACTS || (c) < SIMRUN_ROBOT_CONTACTS_IN_ROOM)
#define SIMRUN_BEYOND_ROOM(c) room->more_contacts[(c)-SIMRUN_ROBOT_CONTACTS_IN_ROOM]

SIMRUN_INLINE simrun_contact simrun_fetch_contact(SIMRUN_IN_ROOM const simrun_robot_room *room,
                                                  int c) {
    if (SIMRUN_IS_IN_ROOM(c))
        return room->contacts[c];
    return SIMRUN_BEYOND_ROOM(c);
}

SIMRUN_INLINE void simrun_store_contact(SIMRUN_IN_ROOM simrun_robot_room *room, int c,
                                        simrun_contact contact) {
    if (SIMRUN_IS_IN_ROOM(c))
        room->contacts[c] = contact;
    else
        SIMRUN_BEYOND_ROOM(c) = contact;
}

SIMRUN_INLINE simrun_triple simrun_shared_triple(SIMRUN_IN_ROOM const real *numbers) {
    return (simrun_triple){numbers[0], numbers[1], numbers[2]};
}

SIMRUN_INLINE simrun_spatial simrun_motion_of(SIMRUN_IN_ROOM const simrun_column *motions,
                                              int link) {
    return (simrun_spatial){{motions[0].at[link], motions[1].at[link], motions[2].at[link]},
                            {motions[3].at[link], motions[4].at[link], motions[5].at[link]}};
}

SIMRUN_INLINE void simrun_put_motion(SIMRUN_IN_ROOM simrun_column *motions, int link,
                                     simrun_spatial motion) {
    SIMRUN_UNROLLED_FOR (k, 3) {
        motions[k].at[link] = simrun_part_of(motion.angular, k);
        motions[3 + k].at[link] = simrun_part_of(motion.linear, k);
    }
}

// Adds to each link's motion those of the links above it. A lane takes one of the six components.
SIMRUN_INLINE void simrun_sum_paths(SIMRUN_IN_ROOM simrun_column *motions) {
    simrun_join_lanes();
    SIMRUN_SHARE_OF(k, 6) {
        simrun_column sums = motions[k];
        sums.at[SIMRUN_NV] = 0;
        SIMRUN_UNROLLED_FOR (i, SIMRUN_NV)
            if (simrun_link_parents[i] != SIMRUN_NV)
                sums.at[i] += sums.at[simrun_link_parents[i]];
        motions[k] = sums;
    }
    simrun_join_lanes();
}

#endif
