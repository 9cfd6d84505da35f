// OpenCL's native_ functions have no error bound, and only NVIDIA documents one. Elsewhere they
// are measured, at fixed points, against what the library assumes of them.
#pragma once

#include "device/device.h"

enum { NATIVE_FUNCTIONS = 5, NATIVE_POINTS = 4096 };

typedef float NativeValues[NATIVE_FUNCTIONS][NATIVE_POINTS];

typedef struct {
    const char *name; // of the first function that does not serve, or NULL if all do
    double x, result, exact;
} NativeMiss;

void natives_write_arguments(NativeValues arguments);
NativeMiss natives_judge(NativeValues results);

// Runs the functions on the device, and judges them.
MUST_USE bool natives_measure(Device *device, NativeMiss *miss, Error *err);
