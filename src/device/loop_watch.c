// Mesa's llvmpipe lets the loops of one work-item make 65,535 turns in all. After that each loop
// silently ends at its first turn. So every kernel gets a wrapper, which calls it and then tries
// whether a loop can still make two turns.
#include <stdint.h>

#include "device/opencl.h"

enum { NAME_BYTES = 256 };

// The buffer holds the number of turns, which the compiler must not know, and the verdict.
static const char *const LAST_LINES = "    uint x = 1;\n"
                                      "    for (uint i = 0; i < simrun_watch[0]; i++)\n"
                                      "        x = x * x + 1;\n"
                                      "    if (x != 5)\n"
                                      "        simrun_watch[1] = 1;\n"
                                      "}\n";

static const char *const DOING = "describing a kernel";

bool loop_watch_open(Device *device, Error *err) {
    const uint32_t words[] = {2, 0};
    BufferRequest request = {&device->loop_watch, sizeof words, "watching loops"};
    return device_allocate(device, &request, 1, (Origin){0}, err) &&
           buffer_write(device->loop_watch, 0, sizeof words, words, err);
}

static bool write_parameter(cl_kernel kernel, cl_uint number, Text *text, Error *err) {
    cl_kernel_arg_address_qualifier space;
    char type[NAME_BYTES];
    TRY(opencl_ok(clGetKernelArgInfo(kernel, number, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                                     &space, NULL),
                  DOING, err));
    TRY(opencl_ok(
        clGetKernelArgInfo(kernel, number, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL), DOING,
        err));
    text_printf(text, "%s simrun_%u, ",
                space == CL_KERNEL_ARG_ADDRESS_GLOBAL ? "global void *" : type, number);
    return true;
}

bool loop_watch_write_wrapper(cl_kernel kernel, size_t required_group, Text *text, Error *err) {
    char name[NAME_BYTES];
    cl_uint count;
    TRY(opencl_ok(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL), DOING,
                  err));
    TRY(opencl_ok(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL), DOING,
                  err));
    if (required_group)
        text_printf(text, "__attribute__((reqd_work_group_size(%zu, 1, 1)))\n", required_group);
    text_printf(text, "kernel void %s" WATCHED_ENDING "(", name);
    for (cl_uint i = 0; i < count; i++)
        TRY(write_parameter(kernel, i, text, err));
    text_printf(text, "global uint *simrun_watch) {\n    %s(", name);
    for (cl_uint i = 0; i < count; i++)
        text_printf(text, "%ssimrun_%u", i ? ", " : "", i);
    text_printf(text, ");\n%s", LAST_LINES);
    return true;
}

bool loop_watch_check(const Device *device, Error *err) {
    uint32_t was_cut;
    TRY(buffer_read(device->loop_watch, sizeof(uint32_t), sizeof was_cut, &was_cut, err));
    return !was_cut ||
           fail(err,
                "%s cuts loops short after 65,535 turns in one launch, and this run needs more. "
                "To run on the CPU, install PoCL and set [device] platform = pocl",
                device->info->name);
}
