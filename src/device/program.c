#include "device/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"
#include "device/compiler_log.h"
#include "device/opencl.h"

// The relaxed-maths flags stay off: they destroy compensated sums and defeat isnan.
void program_write_options(const DeviceInfo *info, Dialect dialect, Text *options) {
    static const char *const spaces[] = {[SPACE_AUTO] = "private",
                                         [SPACE_PRIVATE] = "private",
                                         [SPACE_LOCAL] = "local",
                                         [SPACE_GLOBAL] = "global"};
    bool is_double = dialect.real == SCALAR_DOUBLE;
    text_printf(options, "-cl-std=CL1.2 -cl-mad-enable%s -DSIMRUN_DOUBLE=%d -DSIMRUN_GPU=%d",
                is_double ? "" : " -cl-single-precision-constant", is_double, info->is_gpu);
    // A GPU spends three more instructions on each root, quotient and exponential to serve
    // subnormal floats.
    if (info->is_gpu && !is_double)
        text_printf(options, " -cl-denorms-are-zero");
    text_printf(options, " -DSIMRUN_SHARED=%s -DSIMRUN_SHARED_IS_%s", spaces[dialect.shared],
                spaces[dialect.shared]);
}

// Compilers print "2 errors generated." by themselves, beside the log that we report.
static bool compile_silently(const Program *program, const char *options, cl_int *code,
                             Error *err) {
    int saved = dup(STDERR_FILENO), sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    bool silenced = saved >= 0 && sink >= 0 && dup2(sink, STDERR_FILENO) >= 0;
    *code = clBuildProgram(program->handle, 1, &program->device->info->id, options, NULL, NULL);
    bool restored = !silenced || dup2(saved, STDERR_FILENO) >= 0;
    if (sink >= 0)
        close(sink);
    if (saved >= 0)
        close(saved);
    return restored || fail(err, "cannot restore standard error after compiling");
}

static bool read_log(const Program *program, char **log, Error *err) {
    cl_device_id id = program->device->info->id;
    const char *doing = "reading the compiler's messages";
    size_t size;
    TRY(opencl_ok(clGetProgramBuildInfo(program->handle, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size),
                  doing, err));
    TRY(NEW(program->device->arena, *log, size + 1, err));
    return opencl_ok(
        clGetProgramBuildInfo(program->handle, id, CL_PROGRAM_BUILD_LOG, size, *log, NULL), doing,
        err);
}

bool program_build(Device *device, const Source *source, const char *options, Program **built,
                   Error *err) {
    const char *text = source_finish(source, err);
    TRY(text);
    TRY(NEW(device->arena, *built, 1, err));
    Program *program = *built;
    TRY(LIST_PUSH(device->arena, &device->programs, program, err));
    cl_int code;
    program->device = device;
    TRY(cache_find_program(program, text, options, err));
    if (program->handle)
        return true;
    program->handle = clCreateProgramWithSource(device->context, 1, &text, NULL, &code);
    TRY(opencl_ok(code, "loading the source", err));
    TRY(compile_silently(program, options, &code, err));
    if (code != CL_BUILD_PROGRAM_FAILURE)
        return opencl_ok(code, "compiling", err) && cache_keep_program(program, text, options, err);
    char *log;
    TRY(read_log(program, &log, err));
    return compiler_log_refuse(device->arena, log, source, err);
}

bool program_kernel(Program *program, const char *name, Kernel **made, Error *err) {
    Device *device = program->device;
    TRY(NEW(device->arena, *made, 1, err));
    Kernel *kernel = *made;
    TRY(LIST_PUSH(device->arena, &device->kernels, kernel, err));
    cl_int code;
    *kernel = (Kernel){
        .device = device, .name = name, .handle = clCreateKernel(program->handle, name, &code)};
    TRY(opencl_ok(code, "finding a kernel", err));
    return opencl_ok(clGetKernelWorkGroupInfo(kernel->handle, device->info->id,
                                              CL_KERNEL_WORK_GROUP_SIZE, sizeof kernel->max_group,
                                              &kernel->max_group, NULL),
                     "describing a kernel", err);
}

size_t kernel_max_group(const Kernel *kernel) {
    return kernel->max_group;
}

bool kernel_launch(Kernel *kernel, Grid grid, const Argument *arguments, size_t count, Error *err) {
    if (grid.group > kernel->max_group)
        return fail(err, "%s needs groups of %zu work-items, but %s can run it with only %zu",
                    kernel->name, grid.group, kernel->device->info->name, kernel->max_group);
    for (cl_uint i = 0; i < count; i++) {
        const Argument *argument = &arguments[i];
        cl_int code =
            argument->buffer
                ? clSetKernelArg(kernel->handle, i, sizeof(cl_mem), &argument->buffer->memory)
                : clSetKernelArg(kernel->handle, i, argument->size, argument->value);
        TRY(opencl_ok(code, "passing a kernel's argument", err));
    }
    size_t items = round_up(grid.items, grid.group);
    cl_event *event;
    TRY(meter_event(kernel->device, kernel->name, 0, &event, err));
    kernel->device->last_launched = kernel;
    return opencl_ok(clEnqueueNDRangeKernel(kernel->device->queue, kernel->handle, 1, NULL, &items,
                                            &grid.group, 0, NULL, event),
                     "launching a kernel", err);
}
