// The robot as tables, which src/robot/code/links.c fills.
//
// A *link* is a degree of freedom with a frame of its own. The frame has its origin at the joint's
// anchor, and lies along the world's axes in the file's pose. Link SIMRUN_NV is the world.
#ifndef SIMRUN_ROBOT_JOINTS_LINKS_H
#define SIMRUN_ROBOT_JOINTS_LINKS_H

#include <simrun/robot/joints/algebra.h>

// A track is a slide that moves its tree's origin. A free joint is three tracks and a ball.
enum { SIMRUN_TRACK, SIMRUN_SLIDE, SIMRUN_HINGE, SIMRUN_BALL };

typedef struct {
    int kind, part; // a ball has the parts 0 to 2, of which the first turns the frame
    int qpos, tree;
    int body, last_body;               // it moves these, and those between
    int carrier;                       // the link in which its joint's axes are fixed
    int jumps[SIMRUN_ROBOT_JUMPS + 1]; // the 1st, 2nd, 4th... frame above it that moves
    simrun_triple offset, axis;        // in the first of those
    real rest, armature, damping;      // the last is for Euler's step, times its length
} simrun_link;

typedef struct {
    real low, high, margin;
    real stiffness, damping, shallow, deep, steepness, midpoint, power, mobility;
} simrun_joint_range;

typedef struct SIMRUN_WIDE {
    simrun_frame principal; // in the link's frame
    int link;
    real mass;
    simrun_triple moments;
#if SIMRUN_ROBOT_FLUID
    real viscous[2]; // against moving, and against turning
    simrun_triple quadratic[2];
#endif
} simrun_solid;

// A plane has a radius of -1. A box's corner has none, and its axis is from the box's middle.
typedef struct SIMRUN_WIDE {
    simrun_triple centre;
    real radius;
    simrun_triple axis;
    real half_length;
} simrun_outline;

typedef struct {
    simrun_outline outline; // in the link's frame
    int link, tree;
} simrun_fixed_outline;

typedef struct __attribute__((aligned(4))) {
    ushort first, second;
} simrun_two;

typedef struct {
    simrun_link links[SIMRUN_NV];
    simrun_joint_range ranges[SIMRUN_NV];
    simrun_solid solids[SIMRUN_NBODY];
    simrun_fixed_outline shapes[SIMRUN_ROBOT_SHAPES + 1];
    simrun_two sites[SIMRUN_ROBOT_SITES + 1]; // their shapes
    simrun_two entries[SIMRUN_ROBOT_ENTRIES]; // of the mass matrix: a link, and one above or itself
} simrun_robot_tables;

#endif
