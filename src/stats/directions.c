#include "stats/directions.h"

#include "stats/linear_algebra.h"

static void apply(const Directions *directions, bool undoes, double *vector) {
    for (size_t j = 0; directions && j < directions->count; j++) {
        size_t n = directions->dimension;
        const double *along = directions->vectors + j * n;
        double stretch = undoes ? 1 / directions->stretches[j] : directions->stretches[j];
        vector_add_multiple(vector, (stretch - 1) * vector_dot(along, vector, n), along, n);
    }
}

void directions_stretch(const Directions *directions, double *vector) {
    apply(directions, false, vector);
}

void directions_undo(const Directions *directions, double *vector) {
    apply(directions, true, vector);
}

double directions_covariance(const Directions *directions, size_t i, size_t j) {
    double entry = i == j;
    for (size_t k = 0; directions && k < directions->count; k++) {
        const double *along = directions->vectors + k * directions->dimension;
        entry += (directions->stretches[k] * directions->stretches[k] - 1) * along[i] * along[j];
    }
    return entry;
}
