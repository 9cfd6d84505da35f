// The types of number that models, data and results hold.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A model's `real` is SCALAR_FLOAT or SCALAR_DOUBLE, by the run's precision.
typedef enum {
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_CHAR,
    SCALAR_UCHAR,
    SCALAR_BOOL,
} ScalarType;

// What stands for a gap among ints: netCDF's fill value.
enum { MISSING_INT = -2147483647 };

size_t scalar_size(ScalarType type);

// The type's name in OpenCL C.
const char *scalar_name(ScalarType type);

static inline bool scalar_is_real(ScalarType type) {
    return type == SCALAR_FLOAT || type == SCALAR_DOUBLE;
}

double scalar_load(ScalarType type, const void *at);

// The caller has checked that an integer type can hold the value.
void scalar_store(ScalarType type, void *at, double value);

// The same for `count` floats or doubles, which lie `stride` of them apart.
void scalar_load_reals(ScalarType type, const void *at, size_t stride, size_t count,
                       double *values);
void scalar_store_reals(ScalarType type, void *at, size_t stride, size_t count,
                        const double *values);
