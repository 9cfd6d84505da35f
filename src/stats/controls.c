#include "stats/controls.h"

#include <math.h>

#include "stats/linear_algebra.h"

// Of a control's variance. Sums of products in single precision resolve no less.
static const double LEAST_OWN_SHARE = 1e-6;

void controls_factor(const Controls *controls, double samples, ControlFit *fit) {
    fit->count = controls->count;
    for (size_t i = 0; i < fit->count; i++) {
        double *row = fit->factor[i];
        for (size_t j = 0; j < i; j++) {
            const double *earlier = fit->factor[j];
            row[j] = earlier[j] > 0 ? (row[j] - vector_dot(row, earlier, j)) / earlier[j] : 0;
        }
        double own = row[i] - vector_dot(row, row, i);
        double least = fmax(LEAST_OWN_SHARE * row[i], samples * pow(controls->resolutions[i], 2));
        row[i] = own > least ? sqrt(own) : 0;
    }
}

void controls_solve(const ControlFit *fit, double *products) {
    for (size_t i = 0; i < fit->count; i++) {
        const double *row = fit->factor[i];
        products[i] = row[i] > 0 ? (products[i] - vector_dot(row, products, i)) / row[i] : 0;
    }
    for (size_t i = fit->count; i-- > 0;) {
        const double *row = fit->factor[i];
        products[i] = row[i] > 0 ? products[i] / row[i] : 0;
        vector_add_multiple(products, -products[i], row, i);
    }
}
