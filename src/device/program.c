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

static bool ask(const Device *device, cl_kernel kernel, cl_kernel_work_group_info what,
                size_t *value, size_t size, Error *err) {
    return opencl_ok(clGetKernelWorkGroupInfo(kernel, device->info->id, what, size, value, NULL),
                     "describing a kernel", err);
}

// Lowers `limit` to the kernel's own, if the kernel requires more than that.
static bool note_shortfall(const Device *device, cl_kernel kernel, size_t *limit, Error *err) {
    size_t allowed, required[3];
    TRY(ask(device, kernel, CL_KERNEL_WORK_GROUP_SIZE, &allowed, sizeof allowed, err));
    TRY(ask(device, kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required, sizeof required, err));
    if (required[0] > allowed)
        *limit = min_size(*limit, allowed);
    return true;
}

static bool check_required_groups(const Program *program, Error *err) {
    Device *device = program->device;
    cl_uint count;
    const char *doing = "listing the kernels";
    TRY(opencl_ok(clCreateKernelsInProgram(program->handle, 0, NULL, &count), doing, err));
    if (count == 0)
        return true;
    cl_kernel *kernels = arena_alloc(device->arena, count, sizeof(cl_kernel), err);
    TRY(kernels);
    TRY(opencl_ok(clCreateKernelsInProgram(program->handle, count, kernels, NULL), doing, err));
    size_t limit = SIZE_MAX;
    bool asked = true;
    for (size_t i = 0; i < count; i++) {
        asked = asked && note_shortfall(device, kernels[i], &limit, err);
        opencl_released(clReleaseKernel(kernels[i]));
    }
    if (!asked || limit == SIZE_MAX)
        return asked;
    device->group_limit = limit;
    return fail(err, "%s allows this model only %zu work-items in a group, which is too few",
                device->info->name, limit);
}

size_t device_take_group_limit(Device *device) {
    size_t limit = device->group_limit;
    device->group_limit = 0;
    return limit;
}

static bool compile(Program *program, const Source *source, const char *text, const char *options,
                    Error *err) {
    Device *device = program->device;
    cl_int code;
    program->handle = clCreateProgramWithSource(device->context, 1, &text, NULL, &code);
    TRY(opencl_ok(code, "loading the source", err));
    TRY(compile_silently(program, options, &code, err));
    if (code != CL_BUILD_PROGRAM_FAILURE)
        return opencl_ok(code, "compiling", err) && cache_keep_program(program, text, options, err);
    char *log;
    TRY(read_log(program, &log, err));
    return compiler_log_refuse(device->arena, log, source, err);
}

bool program_build(Device *device, const Source *source, const char *options, Program **built,
                   Error *err) {
    const char *text = source_finish(source, err);
    TRY(text);
    TRY(NEW(device->arena, *built, 1, err));
    Program *program = *built;
    TRY(LIST_PUSH(device->arena, &device->programs, program, err));
    program->device = device;
    TRY(cache_find_program(program, text, options, err));
    TRY(program->handle || compile(program, source, text, options, err));
    return check_required_groups(program, err);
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
    return ask(device, kernel->handle, CL_KERNEL_WORK_GROUP_SIZE, &kernel->max_group,
               sizeof kernel->max_group, err);
}

Grid kernel_grid(const Kernel *kernel, size_t items, size_t wanted) {
    return (Grid){items, min_size(wanted, kernel->max_group)};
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
