#include "device/device.h"

#include <math.h>

#include "device/host_memory.h"
#include "device/natives.h"
#include "device/opencl.h"

static bool make_context(Device *device, Error *err) {
    cl_int code;
    device->context = clCreateContext(NULL, 1, &device->info->id, NULL, NULL, &code);
    return opencl_ok(code, "opening the device", err) && cache_keep_context(device, err);
}

// On a CPU the library has polynomials of its own, so only a GPU's start pays for this.
static bool try_natives(Device *device, Error *err) {
    if (!device->info->is_gpu || device->info->has_bounded_natives)
        return true;
    NativeMiss miss;
    TRY(natives_measure(device, &miss, err));
    device->natives_serve = !miss.name;
    return true;
}

bool device_open(Arena *arena, const DeviceInfo *info, DeviceCache *cache, Device **opened,
                 Error *err) {
    TRY(NEW(arena, *opened, 1, err));
    Device *device = *opened;
    *device = (Device){.arena = arena, .info = info, .cache = cache};
    TRY(cache_find_context(device, err) && (device->context || make_context(device, err)));
    TRY(queue_open(device, 0, err));
    return (!info->cuts_loops || loop_watch_open(device, err)) && try_natives(device, err);
}

bool device_natives_serve(const Device *device) {
    return device->natives_serve;
}

size_t device_buffer_count(const Device *device) {
    return device->buffers.count;
}

static void release(Buffer *buffer) {
    Device *device = buffer->device;
    opencl_released(clReleaseMemObject(buffer->memory));
    device->bytes_taken -= buffer->bytes;
    *buffer = (Buffer){.device = device};
}

void buffer_release(Buffer *buffer) {
    opencl_released(clFinish(buffer->device->queue));
    release(buffer);
}

void device_release_buffers(Device *device, size_t first) {
    if (squad_is_running(device))
        return;
    // A queue that a kernel has broken has reported its error, and fails all further work.
    bool works = device->queue && clFinish(device->queue) == CL_SUCCESS;
    for (size_t i = first; i < device->buffers.count; i++) {
        Buffer *buffer = device->buffers.items[i];
        if (!buffer->memory)
            continue;
        if (buffer->mapped && works) {
            opencl_released(clEnqueueUnmapMemObject(device->queue, buffer->memory, buffer->mapped,
                                                    0, NULL, NULL));
            opencl_released(clFinish(device->queue));
        }
        release(buffer);
    }
}

void device_close(Device *device) {
    if (!device || !device->context)
        return;
    device_release_buffers(device, 0);
    meter_close(device->meter);
    for (size_t i = 0; i < device->kernels.count; i++)
        if (device->kernels.items[i]->handle)
            opencl_released(clReleaseKernel(device->kernels.items[i]->handle));
    for (size_t i = 0; i < device->programs.count; i++)
        if (device->programs.items[i]->handle)
            opencl_released(clReleaseProgram(device->programs.items[i]->handle));
    if (device->queue)
        opencl_released(clReleaseCommandQueue(device->queue));
    opencl_released(clReleaseContext(device->context));
    device->context = NULL;
}

bool device_finish(Device *device, Error *err) {
    if (squad_is_running(device))
        return squad_wait(device->squad, err);
    TRY(queue_begin_wait(device, err));
    TRY(opencl_ok(clFinish(device->queue), "running a kernel", err));
    queue_end_wait(device);
    return true;
}

static bool make_buffer(Device *device, cl_mem_flags flags, size_t bytes, Buffer **buffer,
                        Error *err) {
    TRY(NEW(device->arena, *buffer, 1, err));
    TRY(LIST_PUSH(device->arena, &device->buffers, *buffer, err));
    cl_int code;
    (*buffer)->device = device;
    (*buffer)->memory = clCreateBuffer(device->context, flags, bytes, NULL, &code);
    return opencl_ok(code, "allocating memory", err);
}

// A CPU's buffers are this process's own memory.
static bool check_host_room(const Device *device, double bytes, const BufferRequest *largest,
                            Origin blame, Error *err) {
    HostRoom room = host_room();
    double taken = (double)device->bytes_taken;
    return device->info->is_gpu || bytes <= room.bytes ||
           refuse(err, blame,
                  "the run needs %s of device memory, %s of it for %s, but %s leaves room for %s. "
                  "Make the run smaller, or raise that limit",
                  bytes_text(taken + bytes).chars, bytes_text(largest->bytes).chars,
                  largest->purpose, room.limit, bytes_text(taken + room.bytes).chars);
}

static bool check_fit(const Device *device, const BufferRequest *requests, size_t count,
                      Origin blame, Error *err) {
    const DeviceInfo *info = device->info;
    const BufferRequest *largest = requests;
    double more = 0;
    for (size_t i = 0; i < count; i++) {
        more += requests[i].bytes;
        if (requests[i].bytes > largest->bytes)
            largest = &requests[i];
    }
    double total = (double)device->bytes_taken + more;
    if (total <= (double)info->memory && largest->bytes <= (double)info->max_buffer)
        return check_host_room(device, more, largest, blame, err);
    return refuse(err, blame,
                  "the run needs %s of device memory, %s of it for %s, but %s has %s and allows %s "
                  "in one piece. Make the run smaller, or use a larger device",
                  bytes_text(total).chars, bytes_text(largest->bytes).chars, largest->purpose,
                  info->name, bytes_text((double)info->memory).chars,
                  bytes_text((double)info->max_buffer).chars);
}

bool device_allocate(Device *device, const BufferRequest *requests, size_t count, Origin blame,
                     Error *err) {
    if (squad_is_running(device)) { // whose pool is fitted to the device as a whole
        for (size_t i = 0; i < count; i++)
            TRY(squad_allocate(device->squad,
                               (size_t)fmin(requests[i].bytes, (double)device->info->memory),
                               requests[i].buffer, err));
        return true;
    }
    TRY(check_fit(device, requests, count, blame, err));
    for (size_t i = 0; i < count; i++) {
        size_t bytes = (size_t)fmax(requests[i].bytes, 1); // OpenCL has no empty buffer
        TRY(make_buffer(device, CL_MEM_READ_WRITE, bytes, requests[i].buffer, err));
        TRY(buffer_clear(*requests[i].buffer, 0, bytes, err));
        (*requests[i].buffer)->bytes = bytes;
        device->bytes_taken += bytes;
    }
    return device_finish(device, err);
}

size_t device_bytes_taken(const Device *device) {
    return device->bytes_taken;
}

bool device_allocate_pinned(Device *device, size_t bytes, void **memory, Error *err) {
    Buffer *buffer;
    BufferRequest request = {&buffer, (double)bytes, "passing results to the host"};
    TRY(check_host_room(device, request.bytes, &request, (Origin){0}, err));
    TRY(make_buffer(device, CL_MEM_ALLOC_HOST_PTR, bytes, &buffer, err));
    cl_int code;
    buffer->mapped = clEnqueueMapBuffer(device->queue, buffer->memory, CL_TRUE,
                                        CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code);
    *memory = buffer->mapped;
    return opencl_ok(code, "pinning host memory", err);
}

bool buffer_read(Buffer *buffer, size_t offset, size_t bytes, void *to, Error *err) {
    Device *device = buffer->device;
    if (squad_is_running(device))
        return squad_read(device->squad, buffer->offset + offset, bytes, to, err);
    cl_event *event;
    TRY(queue_begin_wait(device, err));
    TRY(meter_event(device, "transfer from the device", bytes, &event, err));
    TRY(opencl_ok(clEnqueueReadBuffer(device->queue, buffer->memory, CL_TRUE, offset, bytes, to, 0,
                                      NULL, event),
                  "reading from the device", err));
    queue_end_wait(device);
    return true;
}

bool buffer_write(Buffer *buffer, size_t offset, size_t bytes, const void *from, Error *err) {
    Device *device = buffer->device;
    if (squad_is_running(device))
        return squad_write(device->squad, buffer->offset + offset, bytes, from, err);
    cl_event *event;
    TRY(queue_begin_wait(device, err));
    TRY(meter_event(device, "transfer to the device", bytes, &event, err));
    TRY(opencl_ok(clEnqueueWriteBuffer(device->queue, buffer->memory, CL_TRUE, offset, bytes, from,
                                       0, NULL, event),
                  "writing to the device", err));
    queue_end_wait(device);
    return true;
}

bool buffer_clear(Buffer *buffer, size_t offset, size_t bytes, Error *err) {
    const cl_uchar zero = 0;
    if (squad_is_running(buffer->device))
        return squad_transfer(
            buffer->device->squad,
            (simrun_transfer_ticket){SIMRUN_CLEAR, buffer->offset + offset, 0, bytes}, err);
    return opencl_ok(clEnqueueFillBuffer(buffer->device->queue, buffer->memory, &zero, sizeof zero,
                                         offset, bytes, 0, NULL, NULL),
                     "clearing device memory", err);
}

bool buffer_copy(Buffer *from, Buffer *to, size_t bytes, Error *err) {
    if (squad_is_running(from->device))
        return squad_transfer(
            from->device->squad,
            (simrun_transfer_ticket){SIMRUN_COPY, to->offset, from->offset, bytes}, err);
    return opencl_ok(clEnqueueCopyBuffer(from->device->queue, from->memory, to->memory, 0, 0, bytes,
                                         0, NULL, NULL),
                     "copying device memory", err);
}
