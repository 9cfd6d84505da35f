#include "engine/trial/keys.h"

#include <float.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(long) == sizeof(int64_t), "a key is an OpenCL long");

double key_value(ScalarType type, long key) {
    if (!scalar_is_real(type))
        return (double)key;
    uint64_t bits = (uint64_t)labs(key);
    uint32_t float_bits = (uint32_t)bits;
    double size = scalar_load(type, type == SCALAR_DOUBLE ? (void *)&bits : (void *)&float_bits);
    return key < 0 ? -size : size;
}

static long real_key(ScalarType type, double value) {
    double size = fabs(value);
    float float_size = (float)fmin(size, FLT_MAX);
    int64_t bits;
    int32_t float_bits;
    memcpy(&bits, &size, sizeof bits);
    memcpy(&float_bits, &float_size, sizeof float_bits);
    long key = type == SCALAR_DOUBLE ? bits : float_bits;
    return value < 0 ? -key : key;
}

simrun_keys keys_within(ScalarType type, Span span) {
    if (!scalar_is_real(type)) {
        span = span_of_whole_numbers(span_intersection(span, (Span){INT32_MIN, UINT32_MAX}));
        return (simrun_keys){(long)span.low, (long)span.high};
    }
    simrun_keys keys = {real_key(type, span.low), real_key(type, span.high)};
    keys.low += key_value(type, keys.low) < span.low;
    keys.high -= key_value(type, keys.high) > span.high;
    return keys;
}
