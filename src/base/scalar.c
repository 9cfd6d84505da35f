#include "base/scalar.h"

#include <stdint.h>

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [SCALAR_FLOAT] = {"float", 4}, [SCALAR_DOUBLE] = {"double", 8}, [SCALAR_INT] = {"int", 4},
    [SCALAR_UINT] = {"uint", 4},   [SCALAR_CHAR] = {"char", 1},     [SCALAR_UCHAR] = {"uchar", 1},
    [SCALAR_BOOL] = {"bool", 1},
};

size_t scalar_size(ScalarType type) {
    return types[type].size;
}

const char *scalar_name(ScalarType type) {
    return types[type].name;
}

double scalar_load(ScalarType type, const void *at) {
    switch (type) {
    case SCALAR_FLOAT:
        return *(const float *)at;
    case SCALAR_DOUBLE:
        return *(const double *)at;
    case SCALAR_INT:
        return *(const int32_t *)at;
    case SCALAR_UINT:
        return *(const uint32_t *)at;
    case SCALAR_CHAR:
        return *(const int8_t *)at;
    default:
        return *(const uint8_t *)at;
    }
}

void scalar_store(ScalarType type, void *at, double value) {
    switch (type) {
    case SCALAR_FLOAT:
        *(float *)at = (float)value;
        break;
    case SCALAR_DOUBLE:
        *(double *)at = value;
        break;
    case SCALAR_INT:
        *(int32_t *)at = (int32_t)value;
        break;
    case SCALAR_UINT:
        *(uint32_t *)at = (uint32_t)value;
        break;
    case SCALAR_CHAR:
        *(int8_t *)at = (int8_t)value;
        break;
    default:
        *(uint8_t *)at = (uint8_t)value;
    }
}

void scalar_load_reals(ScalarType type, const void *at, size_t stride, size_t count,
                       double *values) {
    if (type == SCALAR_FLOAT)
        for (size_t i = 0; i < count; i++)
            values[i] = ((const float *)at)[i * stride];
    else
        for (size_t i = 0; i < count; i++)
            values[i] = ((const double *)at)[i * stride];
}

void scalar_store_reals(ScalarType type, void *at, size_t stride, size_t count,
                        const double *values) {
    if (type == SCALAR_FLOAT)
        for (size_t i = 0; i < count; i++)
            ((float *)at)[i * stride] = (float)values[i];
    else
        for (size_t i = 0; i < count; i++)
            ((double *)at)[i * stride] = values[i];
}
