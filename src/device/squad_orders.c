#include "device/squad_orders.h"

#include <string.h>

#include "base/numbers.h"
#include "device/opencl.h"

// Kinds of order that are told apart at once. Any others wait their turn.
enum { MOST_KINDS = 32 };

bool orders_open(Arena *arena, size_t members, Orders *orders, Error *err) {
    *orders = (Orders){arena, .members = members};
    return NEW(arena, orders->queues, members, err);
}

// Room for more words, which the caller fills and counts.
static uint64_t *reserve(Orders *orders, size_t count, Error *err) {
    while (orders->words.count + count >= orders->words.capacity)
        if (!list_make_room(orders->arena, &orders->words.items, orders->words.capacity,
                            &orders->words.capacity, sizeof(uint64_t), err))
            return NULL;
    return orders->words.items + orders->words.count;
}

bool orders_enclose(Orders *orders, const void *bytes, size_t count, size_t *place, Error *err) {
    size_t words = divide_up(count, sizeof(uint64_t));
    uint64_t *room = reserve(orders, words, err);
    TRY(room);
    memcpy(room, bytes, count);
    *place = orders->words.count * sizeof(uint64_t);
    orders->words.count += words;
    return true;
}

bool orders_add(Orders *orders, size_t member, Kernel *kernel, Grid grid, const Argument *arguments,
                size_t count, Error *err) {
    size_t words = 0;
    TRY(count <= MOST_ARGUMENTS ||
        fail(err, "%s has too many arguments for a squad", kernel->name));
    kernel->argument_count = count;
    for (size_t i = 0; i < count; i++) {
        kernel->value_sizes[i] = arguments[i].size;
        words += arguments[i].buffer ? 1 : divide_up(arguments[i].size, sizeof(uint64_t));
    }
    uint64_t *ticket = reserve(orders, words, err);
    TRY(ticket && LIST_PUSH(orders->arena, &orders->queues[member].list,
                            ((Order){kernel, grid, orders->words.count}), err));
    orders->words.count += words;
    for (const Argument *one = arguments; one < arguments + count; one++) {
        if (one->buffer) {
            *ticket++ = one->buffer->offset;
        } else {
            memcpy(ticket, one->value, one->size);
            ticket += divide_up(one->size, sizeof(uint64_t));
        }
    }
    return true;
}

// NULL if there is none.
static const Order *next_order(const OrderQueue *queue) {
    return queue->next < queue->list.count ? &queue->list.items[queue->next] : NULL;
}

static bool serves(const Launch *launch, const Order *order) {
    return launch->kernel == order->kernel && launch->grid.items == order->grid.items &&
           launch->grid.group == order->grid.group;
}

// The order that the fewest members have next. Those who are out of step so catch up with the rest,
// and share their launches from there on. Without any order, it has no members.
static Launch choose_launch(const Orders *orders) {
    Launch kinds[MOST_KINDS], rarest = {0};
    size_t count = 0;
    for (size_t i = 0; i < orders->members; i++) {
        const Order *order = next_order(&orders->queues[i]);
        size_t kind = 0;
        if (!order)
            continue;
        while (kind < count && !serves(&kinds[kind], order))
            kind++;
        if (kind == count && count < MOST_KINDS)
            kinds[count++] = (Launch){order->kernel, .grid = order->grid};
        if (kind < count)
            kinds[kind].members++;
    }
    for (size_t kind = 0; kind < count; kind++)
        if (kind == 0 || kinds[kind].members < rarest.members)
            rarest = kinds[kind];
    return rarest;
}

bool orders_merge(Orders *orders, Error *err) {
    for (Launch launch; (launch = choose_launch(orders)).members > 0;) {
        uint64_t *roll = reserve(orders, launch.members, err);
        launch.roll = (uint32_t)orders->words.count;
        TRY(roll && LIST_PUSH(orders->arena, &orders->launches, launch, err));
        orders->words.count += launch.members;
        for (OrderQueue *queue = orders->queues; queue < orders->queues + orders->members; queue++)
            if (next_order(queue) && serves(&launch, next_order(queue)))
                *roll++ = queue->list.items[queue->next++].ticket;
    }
    return orders->words.count <= UINT32_MAX ||
           fail(err, "the fits have too many orders for the device at once");
}

void orders_clear(Orders *orders) {
    for (OrderQueue *queue = orders->queues; queue < orders->queues + orders->members; queue++)
        queue->list.count = queue->next = 0;
    orders->words.count = orders->launches.count = 0;
}
