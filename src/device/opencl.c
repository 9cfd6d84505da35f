#include "device/opencl.h"

#include "base/log.h"

static const char *meaning(cl_int code) {
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available; another process may hold it";
    case CL_COMPILER_NOT_AVAILABLE:
        return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
        return "the device is out of memory; free it, or make the run smaller";
    case CL_OUT_OF_HOST_MEMORY:
        return "the host is out of memory";
    case CL_OUT_OF_RESOURCES:
    case CL_INVALID_COMMAND_QUEUE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return "the device ran out of resources, or the model indexed outside an array";
    default:
        return "CL/cl.h names the code";
    }
}

bool opencl_ok(cl_int code, const char *doing, Error *err) {
    return code == CL_SUCCESS ||
           fail(err, "OpenCL failed while %s (error %d): %s", doing, code, meaning(code));
}

void opencl_released(cl_int code) {
    Error err;
    if (!opencl_ok(code, "closing the device", &err))
        log_warning((Origin){0}, "%s", err.message);
}
