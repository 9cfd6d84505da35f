// The map x = centre + L z under which a posterior looks most like a standard normal in z.
// L is a factor, times the map of any directions.
#pragma once

#include "stats/directions.h"

typedef struct {
    size_t dimension;
    bool dense;
    bool may_leap; // an update may go far past the points, since they have met no wall
    double *centre;
    double *factor;         // its lower triangle by rows if dense, else its diagonal
    double growth;          // the most that the last update has stretched a coordinate of z
    Directions *directions; // or NULL; only with a diagonal factor
} Metric;

// Sums over `count` points of a vector in the current z, and of its products, packed like the
// factor.
typedef struct {
    double count;
    const double *sums, *products;
} PointSums;

size_t metric_entries(size_t dimension, bool dense);

// The identity.
MUST_USE bool metric_new(Arena *arena, size_t dimension, bool dense, Metric *metric, Error *err);

// Makes room for directions, of which there are none yet.
MUST_USE bool metric_allow_directions(Arena *arena, Metric *metric, Error *err);

// The standard deviation of coordinate k of x.
double metric_scale(const Metric *metric, size_t k);

// The mean change in x, where coordinate k grows by its standard deviation.
void metric_direction(const Metric *metric, size_t k, double *change);

// Between two whose factors have the same form. They then share their directions.
void metric_copy(const Metric *from, Metric *to);

// Adds v v' to the covariance, or its diagonal if the factor is not dense. Overwrites v.
void metric_widen(Metric *metric, double *v);

// The logarithm of the factor's determinant.
double metric_log_volume(const Metric *metric);

// Solves L z = offset. The two may be one array.
void metric_whiten(const Metric *metric, const double *offset, double *z);

// Turns a gradient in z into the one in x.
void metric_unwhiten_force(const Metric *metric, double *force);

// Moves the centre to where a normal distribution of this shape would have its peak, given the mean
// `force` around the centre, unless that is over `farthest` standard deviations away. `force` is
// whitened by `before`, and is overwritten.
void metric_seek_peak(Metric *metric, const Metric *before, double *force, double farthest);

// The factor's inverse, packed like it.
void metric_invert(const Metric *metric, double *inverse);

// Learns the centre and the factor from positions and, unless NULL, the gradients there. Sums that
// give no usable covariance leave the factor as it is.
MUST_USE bool metric_update(Metric *metric, const PointSums *positions, const PointSums *gradients,
                            Error *err);
