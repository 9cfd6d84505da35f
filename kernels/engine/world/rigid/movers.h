// What happens to one body at a time: its forces, the floor's friction, and its move.
#ifndef SIMRUN_RIGID_MOVERS_H
#define SIMRUN_RIGID_MOVERS_H

#include <engine/world/rigid/state.h>

SIMRUN_INLINE constant char *simrun_flaw_of(Body body, int i) {
    Shape shape = body.shape;
    if (body.mass < 0 || body.inertia < 0 || body.friction < 0 || body.grip < 0 ||
        body.spin_grip < 0 || shape.radius < 0 || shape.extent.x < 0 || shape.extent.y < 0)
        return "rigid_body gave a negative length, mass, inertia, friction or grip";
    if (body.restitution < 0 || body.restitution > 1)
        return "rigid_body gave a restitution that is not from 0 to 1";
    if (body.friction == INFINITY || body.grip == INFINITY)
        return "rigid_body gave an infinite friction or grip; give the most that it can hold";
    if (body.mass > 0 && i >= SIMRUN_AGENTS)
        return "rigid_body gave a fixture a mass; leave it out, or make that body an agent";
    if (body.mass > 0 && simrun_half_thickness(shape) == 0)
        return "rigid_body gave a mass to a shape without thickness; use a capsule or a box";
    if (body.grip == 0 && squared_length(body.drive) > 0)
        return "rigid_body gave a drive without a grip; give the most force that the wheels have";
    if (body.spin_grip == 0 && simrun_abs(body.drive_spin) > 0)
        return "rigid_body gave a drive_spin without a spin_grip; give the wheels' greatest torque";
    return 0;
}

// Comparisons would drop a NaN among these, so it moves to the position, where it shows.
SIMRUN_INLINE bool simrun_has_nan_Body(Body body) {
    real2 vectors = body.shape.axis + body.shape.extent + body.velocity + body.force + body.drive;
    return isnan(vectors.x + vectors.y + body.shape.radius + body.spin + body.mass + body.inertia +
                 body.restitution + body.friction + body.torque + body.grip + body.spin_grip +
                 body.drive_spin);
}

SIMRUN_INLINE simrun_mover simrun_new_mover(Body body, real2 gravity) {
    simrun_mover mover = {body, .size = INFINITY};
    if (simrun_has_nan_Body(body))
        mover.body.shape.centre = NAN;
    if (!(body.mass > 0 && body.mass < INFINITY))
        return mover;
    real inertia = body.inertia > 0 ? body.inertia : moment_of_inertia(body.shape, body.mass);
    mover.linear = 1 / body.mass, mover.angular = 1 / inertia;
    mover.acceleration = gravity + mover.linear * body.force;
    mover.size = simrun_half_thickness(body.shape);
    mover.effort = body.mass * sqrt(squared_length(mover.acceleration)) + body.grip +
                   simrun_abs(body.torque) / simrun_bound(body.shape);
    return mover;
}

// A body that the model has left in its place goes on from there unrounded, so that slow moves far
// from the origin add up.
SIMRUN_INLINE void simrun_recall_position(global simrun_mover *mover,
                                          global const simrun_loads *loads) {
    real2 centre = mover->body.shape.centre;
    mover->moved =
        (real2)(centre.x == loads->x ? loads->rest_x : 0, centre.y == loads->y ? loads->rest_y : 0);
}

SIMRUN_INLINE real2 simrun_round_position(global const simrun_mover *mover,
                                          global simrun_loads *loads) {
    real2 start = mover->body.shape.centre, end = start + mover->moved;
    real2 rest = mover->moved - (end - start);
    loads->x = end.x, loads->y = end.y, loads->rest_x = rest.x, loads->rest_y = rest.y;
    return end;
}

// The floor comes after the contacts in each pass, so what it can hold does not move at all.
SIMRUN_INLINE void simrun_grip_floor(const simrun_rigid *r, int i) {
    global const simrun_mover *mover = &r->work->movers[i];
    global const Body *body = &mover->body;
    SIMRUN_BUSY simrun_speed *speed = &r->busy->speeds[i];
    global simrun_loads *loads = &r->memory->loads[i];
    real yield = r->h * mover->linear, spin_yield = r->h * mover->angular;
    real2 old = (real2)(loads->hold_x, loads->hold_y);
    if (yield > 0 && (body->grip > 0 || old.x != 0 || old.y != 0)) {
        real2 free = speed->velocity - yield * old;
        real2 hold = (body->drive - free) / yield;
        real needed = sqrt(squared_length(hold));
        hold = needed <= body->grip ? hold : body->grip / needed * hold;
        speed->velocity = needed <= body->grip ? body->drive : free + yield * hold;
        loads->hold_x = hold.x, loads->hold_y = hold.y;
    }
    if (spin_yield > 0 && (body->spin_grip > 0 || loads->hold_spin != 0)) {
        real free = speed->spin - spin_yield * loads->hold_spin;
        real needed = (body->drive_spin - free) / spin_yield;
        real hold = loads->hold_spin = simrun_limited(needed, body->spin_grip);
        speed->spin = hold == needed ? body->drive_spin : free + spin_yield * hold;
    }
}

SIMRUN_OUT_OF_LINE void simrun_grip_floors(const simrun_rigid *r) {
    SIMRUN_SHARE(r, i, SIMRUN_AGENTS)
    simrun_grip_floor(r, i);
}

// Applies the bodies' own forces, and the floor's of the last substep.
SIMRUN_OUT_OF_LINE void simrun_kick(const simrun_rigid *r) {
    SIMRUN_SHARE(r, i, SIMRUN_BODIES) {
        global simrun_mover *mover = &r->work->movers[i];
        global const simrun_loads *loads = &r->memory->loads[i];
        SIMRUN_BUSY simrun_speed *speed = &r->busy->speeds[i];
        mover->velocity_before = speed->velocity, mover->spin_before = speed->spin;
        speed->is_pressed = false;
        speed->velocity +=
            r->h * (mover->acceleration + mover->linear * (real2)(loads->hold_x, loads->hold_y));
        speed->spin += r->h * mover->angular * (mover->body.torque + loads->hold_spin);
    }
}

// In m/s, of any point of this lane's bodies, by the end of the next substep.
SIMRUN_INLINE real simrun_fastest(const simrun_rigid *r) {
    real fastest = 0;
    SIMRUN_SHARE(r, i, SIMRUN_BODIES) {
        global const simrun_mover *mover = &r->work->movers[i];
        fastest =
            simrun_at_least(fastest, simrun_speed_of(r, i) + r->h * mover->linear * mover->effort);
    }
    return fastest;
}

// A body that touches nothing moves by its mean velocity, which is exact under a steady force.
// Returns simrun_fastest.
SIMRUN_OUT_OF_LINE real simrun_drift(const simrun_rigid *r) {
    SIMRUN_SHARE(r, i, SIMRUN_BODIES) {
        global simrun_mover *mover = &r->work->movers[i];
        global Body *body = &mover->body;
        SIMRUN_BUSY const simrun_speed *speed = &r->busy->speeds[i];
        simrun_grip_floor(r, i);
        real past = speed->is_pressed ? 0 : 0.5;
        real turn = r->h * (speed->spin + past * (mover->spin_before - speed->spin));
        mover->moved +=
            r->h * (speed->velocity + past * (mover->velocity_before - speed->velocity));
        mover->turned += turn;
        if (!body->shape.is_disc && turn != 0)
            body->shape.axis = turn_by(body->shape.axis, direction_of(turn));
    }
    return simrun_fastest(r);
}

#endif
