#include "device/natives.h"

#include <float.h>
#include <math.h>

#include "base/numbers.h"
#include "device/opencl.h"

enum { MOST_EDGES = 8 };

// The arguments that the library passes, for a share from 0 to 1.
static double any_exponent(double share) {
    return 87 * pow(2 * share - 1, 3); // most lie near 0
}

static double any_size(double share) {
    return copysign(exp2(400 * fabs(share - 0.5) - 100), share - 0.5);
}

static double any_uniform(double share) {
    return exp2(-33 * pow(share, 4)); // most lie near 1
}

static double any_angle(double share) {
    return M_PI * (2 * share - 1);
}

// Each tolerance is about twice NVIDIA's bound.
static double exp_tolerance(double x, double exact) {
    return (4 + 2.4 * fabs(x)) * FLT_EPSILON * exact;
}

static double reciprocal_tolerance(double x, double exact) {
    (void)x;
    return 2 * FLT_EPSILON * fabs(exact);
}

static double log2_tolerance(double x, double exact) {
    (void)x;
    return 0x1p-21 * fmax(fabs(exact), 1);
}

static double circle_tolerance(double x, double exact) {
    (void)x, (void)exact;
    return 0x1p-20;
}

static double reciprocal(double x) {
    return 1 / x;
}

typedef struct {
    const char *name;
    double (*exact)(double x), (*argument)(double share), (*tolerance)(double x, double exact);
    size_t edge_count;
    float edges[MOST_EDGES]; // by which samplers tell impossible points from broken ones
} Native;

static const Native natives[NATIVE_FUNCTIONS] = {
    {"native_exp",
     exp,
     any_exponent,
     exp_tolerance,
     8,
     {0, -200, 200, -1e30F, 1e30F, -INFINITY, INFINITY, NAN}},
    {"native_recip", reciprocal, any_size, reciprocal_tolerance, 4, {1, 0, INFINITY, NAN}},
    {"native_log2", log2, any_uniform, log2_tolerance, 2, {1, 0x1p-33F}},
    {"native_sin", sin, any_angle, circle_tolerance, 3, {0, -(float)M_PI, (float)M_PI}},
    {"native_cos", cos, any_angle, circle_tolerance, 3, {0, -(float)M_PI, (float)M_PI}},
};

// The golden ratio's sequence keeps clear of the round numbers at which a table would be exact.
static float argument_at(const Native *native, size_t point) {
    return point < native->edge_count
               ? native->edges[point]
               : (float)native->argument(fmod((double)point * 0.6180339887498949, 1));
}

void natives_write_arguments(NativeValues arguments) {
    for (size_t f = 0; f < NATIVE_FUNCTIONS; f++)
        for (size_t point = 0; point < NATIVE_POINTS; point++)
            arguments[f][point] = argument_at(&natives[f], point);
}

static bool is_near(const Native *native, double x, double result, double exact) {
    if (isnan(exact))
        return isnan(result);
    if (fabs(exact) > FLT_MAX)
        return result == copysign(INFINITY, exact);
    return result == (float)exact || fabs(result - exact) <= native->tolerance(x, exact);
}

NativeMiss natives_judge(NativeValues results) {
    for (size_t f = 0; f < NATIVE_FUNCTIONS; f++) {
        const Native *native = &natives[f];
        for (size_t point = 0; point < NATIVE_POINTS; point++) {
            double x = argument_at(native, point), exact = native->exact(x);
            if (!is_near(native, x, results[f][point], exact))
                return (NativeMiss){native->name, x, results[f][point], exact};
        }
    }
    return (NativeMiss){0};
}

bool natives_measure(Device *device, NativeMiss *miss, Error *err) {
    Program *program;
    float(*values)[NATIVE_POINTS];
    TRY(program_build_embedded(device, "engine/natives.cl", &program, err));
    TRY(NEW(device->arena, values, NATIVE_FUNCTIONS, err));
    natives_write_arguments(values);
    TRY(program_run_in_place(program, "simrun_try_natives", NATIVE_POINTS, values,
                             sizeof(NativeValues), err));
    *miss = natives_judge(values);
    return true;
}
