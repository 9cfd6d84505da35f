#include "device/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "device/compiler_log.h"
#include "device/opencl.h"
#include "device/pocl.h"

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
    if (dialect.natives_serve)
        text_printf(options, " -DSIMRUN_NATIVES_SERVE");
    // PoCL's cache ignores the variable that pocl.c sets, and may hold builds made without it.
    if (pocl_version(info) >= 7)
        text_printf(options, " -DSIMRUN_NO_REMAT");
    if (info->cuts_loops)
        text_printf(options, " -cl-kernel-arg-info");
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

// `required` is 0 if the kernel takes any size.
static bool ask_group_sizes(const Device *device, cl_kernel kernel, size_t *allowed,
                            size_t *required, Error *err) {
    size_t sizes[3];
    TRY(ask(device, kernel, CL_KERNEL_WORK_GROUP_SIZE, allowed, sizeof *allowed, err));
    TRY(ask(device, kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizes, sizeof sizes, err));
    *required = sizes[0];
    if (device->info->fits_required_groups)
        *allowed = max_size(*allowed, min_size(*required, device->info->max_group));
    return true;
}

// Lowers `limit` to the kernel's own if the kernel requires more, and writes any wrapper.
static bool survey_kernel(const Device *device, cl_kernel kernel, size_t *limit, Text *wrappers,
                          Error *err) {
    size_t allowed, required;
    TRY(ask_group_sizes(device, kernel, &allowed, &required, err));
    if (required > allowed)
        *limit = min_size(*limit, allowed);
    return !wrappers || loop_watch_write_wrapper(kernel, required, wrappers, err);
}

// Fails if a kernel cannot have the group that it requires. `wrappers` may be NULL.
static bool survey_kernels(const Program *program, Text *wrappers, Error *err) {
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
    bool surveyed = true;
    for (size_t i = 0; i < count; i++) {
        surveyed = surveyed && survey_kernel(device, kernels[i], &limit, wrappers, err);
        opencl_released(clReleaseKernel(kernels[i]));
    }
    if (!surveyed || limit == SIZE_MAX)
        return surveyed;
    device->group_limit = limit;
    return fail(err, "%s allows this model only %zu work-items in a group, which is too few",
                device->info->name, limit);
}

size_t device_take_group_limit(Device *device) {
    size_t limit = device->group_limit;
    device->group_limit = 0;
    return limit;
}

// Processes that fill PoCL's cache together can take a file from under each other. That build fails
// with no error in its log.
static bool compile(Program *program, const Source *source, const char *text, const char *options,
                    Error *err) {
    enum { ATTEMPTS = 3 };
    Device *device = program->device;
    for (int attempt = 1;; attempt++) {
        cl_int code;
        char *log;
        program->handle = clCreateProgramWithSource(device->context, 1, &text, NULL, &code);
        TRY(opencl_ok(code, "loading the source", err));
        TRY(compile_silently(program, options, &code, err));
        if (code != CL_BUILD_PROGRAM_FAILURE)
            return opencl_ok(code, "compiling", err) &&
                   cache_keep_program(program, text, options, err);
        TRY(read_log(program, &log, err));
        if (attempt == ATTEMPTS || strcasestr(log, "error"))
            return compiler_log_refuse(device->arena, log, source, err);
        opencl_released(clReleaseProgram(program->handle));
    }
}

// `text` is that of `source`, perhaps with more after it.
static bool find_or_compile(Device *device, const Source *source, const char *text,
                            const char *options, Program **built, Error *err) {
    TRY(NEW(device->arena, *built, 1, err));
    Program *program = *built;
    TRY(LIST_PUSH(device->arena, &device->programs, program, err));
    program->device = device;
    TRY(cache_find_program(program, text, options, err));
    return program->handle || compile(program, source, text, options, err);
}

static bool build(Device *device, const Source *source, const char *text, const char *options,
                  Program **built, Error *err) {
    TRY(find_or_compile(device, source, text, options, built, err));
    if (!device->loop_watch)
        return survey_kernels(*built, NULL, err);
    Text watched = {.arena = device->arena};
    text_printf(&watched, "%s\n", text);
    TRY(survey_kernels(*built, &watched, err) && text_finish(&watched, err));
    return find_or_compile(device, source, watched.chars, options, built, err);
}

bool program_build(Device *device, const Source *source, const char *options, Program **built,
                   Error *err) {
    const char *text = source_finish(source, err);
    TRY(text);
    if (device->squad && (*built = squad_find_program(device->squad, text, options)))
        return true;
    return build(device, source, text, options, built, err) &&
           (!device->squad || squad_keep_program(device->squad, text, options, *built, err));
}

bool program_build_embedded(Device *device, const char *name, Program **program, Error *err) {
    Source source = source_new(device->arena);
    source_include(&source, name);
    Text text = {.arena = device->arena};
    program_write_options(device->info, (Dialect){SCALAR_FLOAT, SPACE_PRIVATE, false}, &text);
    const char *options = text_finish(&text, err);
    return options && program_build(device, &source, options, program, err);
}

bool program_kernel(Program *program, const char *name, Kernel **made, Error *err) {
    Device *device = program->device;
    for (size_t i = 0; i < program->kernels.count; i++)
        if (strcmp((*made = program->kernels.items[i])->name, name) == 0)
            return true;
    TRY(NEW(device->arena, *made, 1, err));
    Kernel *kernel = *made;
    TRY(LIST_PUSH(device->arena, &device->kernels, kernel, err));
    const char *entry =
        device->loop_watch ? arena_printf(device->arena, err, "%s" WATCHED_ENDING, name) : name;
    TRY(entry);
    cl_int code;
    *kernel = (Kernel){
        .device = device, .name = name, .handle = clCreateKernel(program->handle, entry, &code)};
    TRY(opencl_ok(code, "finding a kernel", err));
    size_t required;
    return ask_group_sizes(device, kernel->handle, &kernel->max_group, &required, err) &&
           LIST_PUSH(device->arena, &program->kernels, kernel, err);
}

Grid kernel_grid(const Kernel *kernel, size_t items, size_t wanted) {
    return (Grid){items, min_size(wanted, kernel->max_group)};
}

size_t kernel_max_group(const Kernel *kernel) {
    return kernel->max_group;
}

static bool pass(const Kernel *kernel, size_t number, Argument argument, Error *err) {
    cl_uint index = (cl_uint)number;
    cl_int code =
        argument.buffer
            ? clSetKernelArg(kernel->handle, index, sizeof(cl_mem), &argument.buffer->memory)
            : clSetKernelArg(kernel->handle, index, argument.size, argument.value);
    // Mesa 22 leaves a struct's final padding out of its size. Ours hold words of 4 and 8 bytes.
    if (code == CL_INVALID_ARG_SIZE && argument.size > sizeof(cl_ulong))
        code =
            clSetKernelArg(kernel->handle, index, argument.size - sizeof(cl_uint), argument.value);
    return opencl_ok(code, "passing a kernel's argument", err);
}

bool kernel_launch(Kernel *kernel, Grid grid, const Argument *arguments, size_t count, Error *err) {
    Device *device = kernel->device;
    if (grid.group > kernel->max_group)
        return fail(err, "%s needs groups of %zu work-items, but %s can run it with only %zu",
                    kernel->name, grid.group, device->info->name, kernel->max_group);
    return squad_is_running(device) ? squad_launch(kernel, grid, arguments, count, err)
                                    : kernel_enqueue(kernel, grid, 0, arguments, count, err);
}

bool kernel_enqueue(Kernel *kernel, Grid grid, size_t height, const Argument *arguments,
                    size_t count, Error *err) {
    Device *device = kernel->device;
    for (size_t i = 0; i < count; i++)
        TRY(pass(kernel, i, arguments[i], err));
    TRY(!device->loop_watch || pass(kernel, count, BUFFER_ARGUMENT(device->loop_watch), err));
    size_t items[] = {round_up(grid.items, grid.group), height}, group[] = {grid.group, 1};
    cl_event *event;
    TRY(meter_event(device, kernel->name, 0, &event, err));
    device->last_launched = kernel;
    TRY(opencl_ok(clEnqueueNDRangeKernel(device->queue, kernel->handle, height ? 2 : 1, NULL, items,
                                         group, 0, NULL, event),
                  "launching a kernel", err));
    return !device->loop_watch || loop_watch_check(device, err);
}

bool program_run_in_place(Program *program, const char *name, size_t items, void *values,
                          size_t bytes, Error *err) {
    Device *device = program->device;
    size_t buffers = device_buffer_count(device);
    Kernel *kernel;
    Buffer *buffer;
    BufferRequest request = {&buffer, (double)bytes, "testing the device"};
    TRY(program_kernel(program, name, &kernel, err));
    TRY(device_allocate(device, &request, 1, (Origin){0}, err));
    TRY(buffer_write(buffer, 0, bytes, values, err));
    TRY(kernel_launch(kernel, (Grid){items, 1}, &BUFFER_ARGUMENT(buffer), 1, err));
    TRY(buffer_read(buffer, 0, bytes, values, err));
    device_release_buffers(device, buffers);
    return true;
}
