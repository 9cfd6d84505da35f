#include "device/squad.h"

#include <string.h>

#include "base/fiber.h"
#include "base/numbers.h"
#include "device/opencl.h"
#include "device/squad_orders.h"

enum {
    ALIGNMENT = 128,     // of a buffer in the pool, as OpenCL has its own
    LONG_READ = 1 << 16, // bytes, which go straight to their place
    GPU_TRANSFER_GROUP = 128,
};

typedef struct {
    Squad *squad;
    Fiber *fiber;
    bool is_working;
    struct {
        void *to;
        size_t bytes, from; // in the outbox, or for a long read in the pool
    } read;
} Member;

typedef struct {
    const char *text, *options;
    Program *program;
} Built;

struct Squad {
    Device *device;
    Arena arena, buffers;
    Member *members, *running;
    size_t room;
    Orders orders;
    Mission mission;
    bool has_failed;
    Kernel *transfer;
    Buffer *pool, *outbox, *tickets; // each NULL until it is needed
    size_t pool_used, outbox_used;
    char *fetched; // the outbox, on the host
    size_t fetched_room;
    LIST(Built) built;
};

bool squad_open(Device *device, size_t members, Squad **opened, Error *err) {
    TRY(NEW(device->arena, *opened, 1, err));
    Squad *squad = *opened;
    *squad = (Squad){device, .room = members};
    TRY(NEW(&squad->arena, squad->members, members, err) &&
        orders_open(&squad->arena, members, &squad->orders, err));
    for (Member *member = squad->members; member < squad->members + members; member++) {
        member->squad = squad;
        TRY(fiber_new(&squad->arena, &member->fiber, err));
    }

    device->squad = squad;
    return true;
}

void squad_close(Squad *squad) {
    if (!squad)
        return;
    for (size_t i = 0; squad->members && i < squad->room; i++)
        fiber_free(squad->members[i].fiber);
    squad->device->squad = NULL;
    arena_free(&squad->buffers);
    arena_free(&squad->arena);
}

bool squad_is_open(const Device *device) {
    return device->squad;
}

// What a member calls

bool squad_is_running(const Device *device) {
    return device->squad && device->squad->running;
}

static size_t running_number(const Squad *squad) {
    return (size_t)(squad->running - squad->members);
}

bool squad_allocate(Squad *squad, size_t bytes, Buffer **buffer, Error *err) {
    TRY(NEW(&squad->buffers, *buffer, 1, err));
    **buffer = (Buffer){squad->device, .offset = squad->pool_used};
    squad->pool_used += round_up(bytes, ALIGNMENT);
    return true;
}

bool squad_launch(Kernel *kernel, Grid grid, const Argument *arguments, size_t count, Error *err) {
    Squad *squad = kernel->device->squad;
    return orders_add(&squad->orders, running_number(squad), kernel, grid, arguments, count, err);
}

bool squad_wait(Squad *squad, Error *err) {
    TRY(squad->has_failed || fiber_yield(squad->running->fiber, err));
    return !squad->has_failed || fail(err, "the fits beside this one have stopped");
}

bool squad_transfer(Squad *squad, simrun_transfer_ticket ticket, Error *err) {
    Grid grid =
        kernel_grid(squad->transfer, 1, squad->device->info->is_gpu ? GPU_TRANSFER_GROUP : 1);
    return squad_launch(squad->transfer, grid, &VALUE_ARGUMENT(ticket), 1, err);
}

bool squad_write(Squad *squad, size_t to, size_t bytes, const void *from, Error *err) {
    size_t place;
    return orders_enclose(&squad->orders, from, bytes, &place, err) &&
           squad_transfer(squad, (simrun_transfer_ticket){SIMRUN_WRITE, to, place, bytes}, err);
}

bool squad_read(Squad *squad, size_t from, size_t bytes, void *to, Error *err) {
    Member *member = squad->running;
    if (bytes < LONG_READ) {
        TRY(squad_transfer(
            squad, (simrun_transfer_ticket){SIMRUN_READ, squad->outbox_used, from, bytes}, err));
        from = squad->outbox_used;
        squad->outbox_used += round_up(bytes, sizeof(uint64_t));
    }
    member->read.to = to;
    member->read.from = from;
    member->read.bytes = bytes;
    bool ok = squad_wait(squad, err);
    member->read.bytes = 0;
    return ok;
}

Program *squad_find_program(const Squad *squad, const char *text, const char *options) {
    for (const Built *one = squad->built.items; one != LIST_END(squad->built); one++)
        if (strcmp(one->options, options) == 0 && strcmp(one->text, text) == 0)
            return one->program;
    return NULL;
}

bool squad_keep_program(Squad *squad, const char *text, const char *options, Program *program,
                        Error *err) {
    Built built = {arena_printf(&squad->arena, err, "%s", text),
                   arena_printf(&squad->arena, err, "%s", options), program};
    return built.text && built.options && LIST_PUSH(&squad->arena, &squad->built, built, err);
}

// Carrying out their orders

// The buffer keeps its contents.
static bool make_room(Squad *squad, Buffer **buffer, size_t bytes, Error *err) {
    Buffer *old = *buffer;
    if (old && old->bytes >= bytes)
        return true;
    BufferRequest request = {buffer, 1.25 * (double)bytes, "the fits that run side by side"};
    TRY(device_allocate(squad->device, &request, 1, (Origin){0}, err));
    if (!old)
        return true;
    TRY(buffer_copy(old, *buffer, old->bytes, err));
    buffer_release(old);
    return true;
}

// Every buffer is the pool, and no value counts, until the kernel has read its ticket.
static bool launch(Squad *squad, const Launch *planned, Error *err) {
    Argument arguments[MOST_ARGUMENTS + 2] = {BUFFER_ARGUMENT(squad->pool),
                                              BUFFER_ARGUMENT(squad->outbox)};
    const Kernel *kernel = planned->kernel;
    size_t count = kernel == squad->transfer ? 2 : kernel->argument_count;
    for (size_t i = 0; kernel != squad->transfer && i < count; i++)
        arguments[i] = kernel->value_sizes[i] ? (Argument){.value = squad->orders.words.items,
                                                           .size = kernel->value_sizes[i]}
                                              : BUFFER_ARGUMENT(squad->pool);
    arguments[count++] = BUFFER_ARGUMENT(squad->tickets);
    arguments[count++] = VALUE_ARGUMENT(planned->roll);
    return kernel_enqueue(planned->kernel, planned->grid, planned->members, arguments, count, err);
}

static bool deliver_reads(Squad *squad, Error *err) {
    if (squad->outbox_used > squad->fetched_room)
        TRY(NEW(&squad->arena, squad->fetched, squad->fetched_room = 2 * squad->outbox_used, err));
    TRY(squad->outbox_used ? buffer_read(squad->outbox, 0, squad->outbox_used, squad->fetched, err)
                           : device_finish(squad->device, err));
    squad->outbox_used = 0;
    for (const Member *member = squad->members; member < squad->members + squad->room; member++) {
        if (member->read.bytes >= LONG_READ)
            TRY(buffer_read(squad->pool, member->read.from, member->read.bytes, member->read.to,
                            err));
        else if (member->read.bytes > 0)
            memcpy(member->read.to, squad->fetched + member->read.from, member->read.bytes);
    }
    return true;
}

static bool carry_out(Squad *squad, Error *err) {
    Orders *orders = &squad->orders;
    if (squad->mission.should_stop(squad->mission.context))
        return stop_here(err, "the fits were stopped");
    TRY(orders_merge(orders, err));
    size_t bytes = orders->words.count * sizeof(uint64_t);
    TRY(make_room(squad, &squad->pool, squad->pool_used, err) &&
        make_room(squad, &squad->outbox, squad->outbox_used, err) &&
        make_room(squad, &squad->tickets, bytes, err));
    TRY(bytes == 0 || buffer_write(squad->tickets, 0, bytes, orders->words.items, err));
    for (size_t i = 0; i < orders->launches.count; i++)
        TRY(launch(squad, &orders->launches.items[i], err));
    orders_clear(orders);
    return deliver_reads(squad, err);
}

static void work(void *context) {
    Member *member = context;
    const Squad *squad = member->squad;
    squad->mission.work(squad->mission.context, running_number(squad));
    member->is_working = false;
}

bool squad_run(Squad *squad, size_t count, Mission mission, Error *err) {
    Program *program;
    TRY(squad->transfer ||
        (program_build_embedded(squad->device, "squad/transfer.cl", &program, err) &&
         program_kernel(program, "simrun_transfer", &squad->transfer, err)));
    squad->mission = mission;
    for (Member *member = squad->members; member < squad->members + count; member++)
        TRY(member->is_working = fiber_begin(member->fiber, work, member, err));
    for (bool is_any_working = count > 0; is_any_working;) {
        is_any_working = false;
        for (Member *member = squad->members; member < squad->members + count; member++) {
            squad->running = member;
            bool resumed = !member->is_working || fiber_resume(member->fiber, err);
            squad->running = NULL;
            TRY(resumed);
            is_any_working |= member->is_working;
        }
        squad->has_failed = squad->has_failed || !carry_out(squad, err);
    }
    return !squad->has_failed;
}

bool squad_dismiss(Squad *squad, Error *err) {
    size_t used = squad->pool_used;
    squad->pool_used = 0;
    arena_free(&squad->buffers);
    squad->buffers = (Arena){0};
    return used == 0 || buffer_clear(squad->pool, 0, used, err);
}
