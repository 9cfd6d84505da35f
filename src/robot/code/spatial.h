// Vectors, rotations and spatial algebra (Featherstone, Rigid Body Dynamics Algorithms, 2008) over
// terms. Zeroed, each is zero.
#pragma once

#include "robot/code/terms.h"

typedef struct {
    Term at[3];
} Triple;

typedef struct {
    Triple columns[3];
} Matrix;

typedef struct {
    Term w;
    Triple v;
} Quaternion;

// A motion, with the velocity of the point at the origin; or a force, with the torque about it.
typedef struct {
    Triple angular, linear;
} Spatial;

// About the origin.
typedef struct {
    Term mass;
    Triple moment; // the mass times its centre
    Matrix rotational;
} Inertia;

// Parts that are only the rounding of the others become 0.
Triple triple_of(const double numbers[3]);
Quaternion quaternion_of(const double numbers[4]);

// Three elements of a C array, from `first` on.
Triple triple_read(Listing *listing, const char *array, size_t first);
void triple_store(Listing *listing, Triple a, const char *array, size_t row, size_t first);

Triple triple_add(Triple a, Triple b);
Triple triple_subtract(Triple a, Triple b);
Triple triple_scale(Triple a, Term factor);
Triple triple_cross(Triple a, Triple b);
Term triple_dot(Triple a, Triple b);

// sum + a . b
Term triple_add_dot(Term sum, Triple a, Triple b);

Triple matrix_apply(const Matrix *m, Triple a);
Triple matrix_apply_transpose(const Matrix *m, Triple a);
Matrix matrix_product(const Matrix *a, const Matrix *b);

// The turn about a unit axis, by an angle with this cosine and sine.
Matrix matrix_of_turn(Triple axis, Term cosine, Term sine);
Matrix matrix_of_quaternion(Quaternion q);

Quaternion quaternion_multiply(Quaternion a, Quaternion b);

// Four elements of qpos, made a unit.
Quaternion quaternion_read(Listing *listing, size_t first);

// The axis times the angle, which is at most pi.
Triple quaternion_rotation_vector(Listing *listing, Quaternion q);

Spatial spatial_add(Spatial a, Spatial b);
Spatial spatial_scale(Spatial a, Term factor);
Term spatial_dot(Spatial motion, Spatial force);
Spatial spatial_cross_motion(Spatial velocity, Spatial motion);
Spatial spatial_cross_force(Spatial velocity, Spatial force);

// The velocity of a point.
Triple spatial_at(Spatial motion, Triple point);

// A force that acts at a point, with a torque.
Spatial spatial_force_at(Triple point, Triple force, Triple torque);

// `axes` are the principal ones, and `moments` the inertias about them.
Inertia inertia_of(double mass, const double moments[3], const Matrix *axes, Triple centre);
Inertia inertia_scale(Inertia a, Term factor);
void inertia_add(Inertia *sum, const Inertia *a);
Spatial inertia_apply(const Inertia *inertia, Spatial motion);
