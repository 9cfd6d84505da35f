// Waiting for the device. A GPU's driver waits by spinning, which is quickest but takes a whole
// core. So after a kernel that has lately been slow, we sleep and look in on the queue instead.
#include <math.h>
#include <time.h>

#include "base/clock.h"
#include "device/opencl.h"

static const double SLOW_SECONDS = 2e-3;

// A nap lasts this share of the wait so far, which bounds the time that the device stands idle.
static const double NAP_SHARE = 1.0 / 128, LONGEST_NAP = 2e-3;

// Slow and quick launches of a kernel often alternate, so it stays slow for this many waits.
enum { SLOW_WAITS = 8 };

bool queue_open(Device *device, cl_command_queue_properties properties, Error *err) {
    cl_int code;
    device->queue = clCreateCommandQueue(device->context, device->info->id, properties, &code);
    return opencl_ok(code, "making the device's queue", err);
}

// An event's status is negative if its work failed.
static cl_int nap_until(cl_event event, double start) {
    for (;;) {
        cl_int status;
        cl_int code =
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
        if (code != CL_SUCCESS || status <= CL_COMPLETE)
            return code != CL_SUCCESS ? code : status;
        double nap = fmin(NAP_SHARE * (clock_seconds() - start), LONGEST_NAP);
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * nap)}, NULL);
    }
}

bool queue_begin_wait(Device *device, Error *err) {
    device->wait_began = clock_seconds();
    if (!device->info->is_gpu || !device->last_launched || device->last_launched->slow_waits == 0)
        return true;
    cl_event marker;
    TRY(opencl_ok(clEnqueueMarkerWithWaitList(device->queue, 0, NULL, &marker),
                  "waiting for the device", err));
    cl_int code = clFlush(device->queue);
    if (code == CL_SUCCESS)
        code = nap_until(marker, device->wait_began);
    opencl_released(clReleaseEvent(marker));
    return opencl_ok(code, "running a kernel", err);
}

void queue_end_wait(Device *device) {
    Kernel *kernel = device->last_launched;
    device->last_launched = NULL;
    if (kernel && clock_seconds() - device->wait_began > SLOW_SECONDS)
        kernel->slow_waits = SLOW_WAITS;
    else if (kernel && kernel->slow_waits > 0)
        kernel->slow_waits--;
}
