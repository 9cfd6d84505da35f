#include "device/meter.h"

#include <string.h>

#include "device/opencl.h"

enum { MOST_PENDING = 256 };

struct Meter {
    MeterReadings readings;
    size_t begun, ended; // commands; those in between are pending
    struct {
        cl_event event; // NULL if the command could not be queued
        size_t reading;
    } pending[MOST_PENDING];
};

bool meter_start(Device *device, Error *err) {
    TRY(NEW(device->arena, device->meter, 1, err));
    opencl_released(clReleaseCommandQueue(device->queue));
    return queue_open(device, CL_QUEUE_PROFILING_ENABLE, err);
}

static bool event_seconds(cl_event event, double *seconds, Error *err) {
    const char *doing = "timing the device";
    cl_ulong start, end;
    TRY(opencl_ok(clWaitForEvents(1, &event), "running a kernel", err));
    TRY(opencl_ok(
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL),
        doing, err));
    TRY(opencl_ok(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL),
                  doing, err));
    *seconds += 1e-9 * (double)(end - start);
    return true;
}

static bool end_oldest(Meter *meter, Error *err) {
    size_t at = meter->ended++ % MOST_PENDING;
    cl_event event = meter->pending[at].event;
    if (!event)
        return true;
    bool timed =
        event_seconds(event, &meter->readings.items[meter->pending[at].reading].seconds, err);
    opencl_released(clReleaseEvent(event));
    return timed;
}

bool meter_event(Device *device, const char *name, size_t bytes, cl_event **event, Error *err) {
    Meter *meter = device->meter;
    *event = NULL;
    if (!meter)
        return true;
    TRY(meter->begun - meter->ended < MOST_PENDING || end_oldest(meter, err));
    MeterReadings *readings = &meter->readings;
    size_t found = 0;
    while (found < readings->count && strcmp(readings->items[found].name, name) != 0)
        found++;
    TRY(found < readings->count ||
        LIST_PUSH(device->arena, readings, ((MeterReading){.name = name}), err));
    readings->items[found].calls++;
    readings->items[found].bytes += (double)bytes;
    size_t at = meter->begun++ % MOST_PENDING;
    meter->pending[at].event = NULL;
    meter->pending[at].reading = found;
    *event = &meter->pending[at].event;
    return true;
}

bool meter_read(Device *device, MeterReadings *readings, Error *err) {
    Meter *meter = device->meter;
    while (meter->ended < meter->begun)
        TRY(end_oldest(meter, err));
    *readings = meter->readings;
    return true;
}

void meter_close(Meter *meter) {
    for (; meter && meter->ended < meter->begun; meter->ended++)
        if (meter->pending[meter->ended % MOST_PENDING].event)
            opencl_released(clReleaseEvent(meter->pending[meter->ended % MOST_PENDING].event));
}
