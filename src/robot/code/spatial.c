#include "robot/code/spatial.h"

#include <math.h>

static const double ROUNDING = 1e-14;

static Term unless_rounding(double number, double size) {
    return term_of(fabs(number) < ROUNDING * size ? 0 : number);
}

Triple triple_of(const double numbers[3]) {
    double size = fabs(numbers[0]) + fabs(numbers[1]) + fabs(numbers[2]);
    Triple a;
    for (size_t k = 0; k < 3; k++)
        a.at[k] = unless_rounding(numbers[k], size);
    return a;
}

Quaternion quaternion_of(const double numbers[4]) {
    Quaternion q = {.w = unless_rounding(numbers[0], 1)};
    for (size_t k = 0; k < 3; k++)
        q.v.at[k] = unless_rounding(numbers[k + 1], 1);
    return q;
}

Triple triple_read(Listing *listing, const char *array, size_t first) {
    Triple a;
    for (size_t k = 0; k < 3; k++)
        a.at[k] = term_read(listing, "%s[%zu]", array, first + k);
    return a;
}

void triple_store(Listing *listing, Triple a, const char *array, size_t row, size_t first) {
    for (size_t k = 0; k < 3; k++)
        term_store(listing, a.at[k], "%s[%zu][%zu]", array, row, first + k);
}

Triple triple_add(Triple a, Triple b) {
    for (size_t k = 0; k < 3; k++)
        a.at[k] = term_add(a.at[k], b.at[k]);
    return a;
}

Triple triple_subtract(Triple a, Triple b) {
    return triple_add(a, triple_scale(b, term_of(-1)));
}

Triple triple_scale(Triple a, Term factor) {
    for (size_t k = 0; k < 3; k++)
        a.at[k] = term_multiply(a.at[k], factor);
    return a;
}

// sum + a x b
static Triple add_cross(Triple sum, Triple a, Triple b) {
    for (size_t k = 0; k < 3; k++) {
        size_t i = (k + 1) % 3, j = (k + 2) % 3;
        sum.at[k] = term_add_product(sum.at[k], a.at[i], b.at[j]);
        sum.at[k] = term_add_product(sum.at[k], term_scale(a.at[j], -1), b.at[i]);
    }
    return sum;
}

Triple triple_cross(Triple a, Triple b) {
    return add_cross((Triple){0}, a, b);
}

Term triple_add_dot(Term sum, Triple a, Triple b) {
    for (size_t k = 0; k < 3; k++)
        sum = term_add_product(sum, a.at[k], b.at[k]);
    return sum;
}

Term triple_dot(Triple a, Triple b) {
    return triple_add_dot(term_of(0), a, b);
}

Triple matrix_apply(const Matrix *m, Triple a) {
    Triple sum = {0};
    for (size_t k = 0; k < 3; k++)
        sum = triple_add(sum, triple_scale(m->columns[k], a.at[k]));
    return sum;
}

Triple matrix_apply_transpose(const Matrix *m, Triple a) {
    Triple product;
    for (size_t k = 0; k < 3; k++)
        product.at[k] = triple_dot(m->columns[k], a);
    return product;
}

Matrix matrix_product(const Matrix *a, const Matrix *b) {
    Matrix product;
    for (size_t k = 0; k < 3; k++)
        product.columns[k] = matrix_apply(a, b->columns[k]);
    return product;
}

static Triple unit_vector(size_t k) {
    Triple unit = {0};
    unit.at[k] = term_of(1);
    return unit;
}

// Rodrigues: the part along the axis stays, and the rest turns.
Matrix matrix_of_turn(Triple axis, Term cosine, Term sine) {
    Matrix turn;
    for (size_t k = 0; k < 3; k++) {
        Triple along = triple_scale(axis, axis.at[k]);
        Triple across = triple_subtract(unit_vector(k), along);
        along = triple_add(along, triple_scale(across, cosine));
        turn.columns[k] = triple_add(along, triple_scale(triple_cross(axis, unit_vector(k)), sine));
    }
    return turn;
}

// e + 2 v x (v x e + w e)
Matrix matrix_of_quaternion(Quaternion q) {
    Matrix turn;
    for (size_t k = 0; k < 3; k++) {
        Triple inner = add_cross(triple_scale(unit_vector(k), q.w), q.v, unit_vector(k));
        turn.columns[k] =
            triple_add(unit_vector(k), triple_scale(triple_cross(q.v, inner), term_of(2)));
    }
    return turn;
}

Quaternion quaternion_multiply(Quaternion a, Quaternion b) {
    Term w = term_multiply(a.w, b.w);
    Triple v = triple_scale(b.v, a.w);
    v = triple_add(v, triple_scale(a.v, b.w));
    w = term_subtract(w, triple_dot(a.v, b.v));
    return (Quaternion){w, add_cross(v, a.v, b.v)};
}

Quaternion quaternion_read(Listing *listing, size_t first) {
    Quaternion q = {.w = term_read(listing, "qpos[%zu]", first)};
    q.v = triple_read(listing, "qpos", first + 1);
    Term square = triple_add_dot(term_multiply(q.w, q.w), q.v, q.v);
    Term shrink = term_apply(listing, square, term_of(0), "rsqrt($)");
    q.w = term_multiply(q.w, shrink);
    q.v = triple_scale(q.v, shrink);
    return q;
}

Triple quaternion_rotation_vector(Listing *listing, Quaternion q) {
    Term square = triple_dot(q.v, q.v);
    return triple_scale(q.v, term_apply(listing, q.w, square, "simrun_angle_over_sine($, $)"));
}

Spatial spatial_add(Spatial a, Spatial b) {
    a.angular = triple_add(a.angular, b.angular);
    a.linear = triple_add(a.linear, b.linear);
    return a;
}

Spatial spatial_scale(Spatial a, Term factor) {
    a.angular = triple_scale(a.angular, factor);
    a.linear = triple_scale(a.linear, factor);
    return a;
}

Term spatial_dot(Spatial motion, Spatial force) {
    return triple_add_dot(triple_dot(motion.angular, force.angular), motion.linear, force.linear);
}

Spatial spatial_cross_motion(Spatial velocity, Spatial motion) {
    Spatial rate = {.angular = triple_cross(velocity.angular, motion.angular)};
    rate.linear =
        add_cross(triple_cross(velocity.angular, motion.linear), velocity.linear, motion.angular);
    return rate;
}

Spatial spatial_cross_force(Spatial velocity, Spatial force) {
    Spatial rate = {.linear = triple_cross(velocity.angular, force.linear)};
    rate.angular =
        add_cross(triple_cross(velocity.angular, force.angular), velocity.linear, force.linear);
    return rate;
}

Triple spatial_at(Spatial motion, Triple point) {
    return add_cross(motion.linear, motion.angular, point);
}

Spatial spatial_force_at(Triple point, Triple force, Triple torque) {
    return (Spatial){add_cross(torque, point, force), force};
}

// Adds factor a b', which must leave the matrix symmetric.
static void add_outer(Matrix *m, Triple a, Triple b, double factor) {
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j <= i; j++)
            m->columns[i].at[j] = m->columns[j].at[i] =
                term_add(m->columns[i].at[j], term_scale(term_multiply(a.at[i], b.at[j]), factor));
}

// Starting from a moment that occurs twice, as a capsule's does, only one axis adds anything.
Inertia inertia_of(double mass, const double moments[3], const Matrix *axes, Triple centre) {
    double base = moments[fabs(moments[1] - moments[2]) < fabs(moments[0] - moments[2])];
    Inertia inertia = {term_of(mass), .moment = triple_scale(centre, term_of(mass))};
    for (size_t k = 0; k < 3; k++) {
        Triple across = centre;
        across.at[k] = term_of(0);
        inertia.rotational.columns[k].at[k] =
            term_add(term_of(base), term_scale(triple_dot(across, across), mass));
        for (size_t j = 0; j < k; j++)
            inertia.rotational.columns[k].at[j] = inertia.rotational.columns[j].at[k] =
                term_scale(term_multiply(centre.at[k], centre.at[j]), -mass);
    }
    for (size_t k = 0; k < 3; k++)
        add_outer(&inertia.rotational, axes->columns[k], axes->columns[k],
                  unless_rounding(moments[k] - base, base).factor);
    return inertia;
}

Inertia inertia_scale(Inertia a, Term factor) {
    a.mass = term_multiply(a.mass, factor);
    a.moment = triple_scale(a.moment, factor);
    for (size_t k = 0; k < 3; k++)
        a.rotational.columns[k] = triple_scale(a.rotational.columns[k], factor);
    return a;
}

void inertia_add(Inertia *sum, const Inertia *a) {
    sum->mass = term_add(sum->mass, a->mass);
    sum->moment = triple_add(sum->moment, a->moment);
    for (size_t k = 0; k < 3; k++)
        sum->rotational.columns[k] =
            triple_add(sum->rotational.columns[k], a->rotational.columns[k]);
}

Spatial inertia_apply(const Inertia *inertia, Spatial motion) {
    Spatial force;
    force.angular = add_cross(matrix_apply(&inertia->rotational, motion.angular), inertia->moment,
                              motion.linear);
    force.linear =
        add_cross(triple_scale(motion.linear, inertia->mass), motion.angular, inertia->moment);
    return force;
}
