// The launches that a squad's members have asked for, and how they are merged.
#pragma once

#include <stdint.h>

#include "device/program.h"

typedef struct {
    Kernel *kernel;
    Grid grid;
    size_t ticket; // its place in the words
} Order;

typedef struct {
    LIST(Order) list;
    size_t next;
} OrderQueue;

typedef struct {
    Kernel *kernel;
    Grid grid;
    size_t members;
    uint32_t roll; // where the places of their tickets lie in the words
} Launch;

typedef struct {
    Arena *arena;
    OrderQueue *queues; // [members]
    size_t members;
    LIST(uint64_t) words; // all that the device needs to know of them
    LIST(Launch) launches;
} Orders;

MUST_USE bool orders_open(Arena *arena, size_t members, Orders *orders, Error *err);
MUST_USE bool orders_add(Orders *orders, size_t member, Kernel *kernel, Grid grid,
                         const Argument *arguments, size_t count, Error *err);

// Puts some bytes among the words. `place` is in bytes too.
MUST_USE bool orders_enclose(Orders *orders, const void *bytes, size_t count, size_t *place,
                             Error *err);

// Fills `launches`, which keep the order of each member's own.
MUST_USE bool orders_merge(Orders *orders, Error *err);
void orders_clear(Orders *orders);
