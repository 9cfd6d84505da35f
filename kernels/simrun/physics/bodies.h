// What a world model tells the engine about its rigid bodies, and what it learns of their motion.
#ifndef SIMRUN_BODIES_H
#define SIMRUN_BODIES_H

#include <simrun/physics/motion.h>
#include <simrun/physics/shapes.h>

typedef struct {
    Shape shape;      // its centre is the centre of mass
    real2 velocity;   // m/s
    real spin;        // rad/s
    real mass;        // kg; 0 for a body that nothing moves
    real inertia;     // kg m^2; 0 for mass spread evenly, INFINITY for a body that nothing turns
    real restitution; // 0 to 1; a contact has the larger of its two
    real friction;    // Coulomb's coefficient; a contact has the geometric mean of its two
    real2 force;      // N, at the centre
    real torque;      // N m

    // Dry friction with the floor that the plane lies on, which pulls the body's velocity towards
    // that of its wheels.
    real grip, spin_grip; // N and N m: the most that it pulls with
    real2 drive;          // m/s
    real drive_spin;      // rad/s
} Body;

typedef struct {
    real dt;       // s in a step
    real2 gravity; // m/s^2, within the plane
    int substeps;  // the fewest in a step
} Scene;

// A body at the end of a step.
typedef struct {
    real2 position; // m
    real turn;      // rad, in this step
    real2 velocity; // m/s
    real spin;      // rad/s
    int contacts;   // how many bodies it touched in this step
} Motion;

#ifdef SIMRUN_HOST
// The pilot that chooses the precision has no contacts, so its bodies do not fall either.
SIMRUN_INLINE void simrun_coast(Motion *motion, const Body *body, real dt) {
    real yield = body->mass > 0 ? dt / body->mass : 0;
    real2 velocity =
        floor_grip(body->velocity + yield * body->force, body->drive, yield * body->grip);
    *motion = (Motion){body->shape.centre + dt * velocity, dt * body->spin, velocity, body->spin};
}

// How many times its own size a body that moves lies from the origin.
SIMRUN_INLINE real simrun_remoteness(const Body *body) {
    Shape shape = body->shape;
    real size = simrun_half_thickness(shape);
    return body->mass > 0 && size > 0 ? sqrt(squared_length(shape.centre)) / size : 0;
}

SIMRUN_INLINE real simrun_step_of(const Scene *scene) {
    return scene->dt;
}
#endif

#endif
