// Many small jobs that share a device's launches. Each member runs ordinary host code on a fiber.
// While it runs, the calls of device.h and program.h only note its orders, and a read waits. When
// all members wait, their orders for the same kernel go out as one launch, with a member for each
// position along its second dimension.
//
// A member's buffers are parts of one pool. Its kernels must be built with SQUAD_OPTION, and take
// their arguments as kernels/squad/tickets.h describes. No member's numbers depend on the others.
#pragma once

#include "device/device.h"

#define SQUAD_OPTION " -DSIMRUN_SQUAD"

typedef struct Squad Squad;

// The caller closes the squad even if this fails. Until then, equal sources give the same Program.
MUST_USE bool squad_open(Device *device, size_t members, Squad **squad, Error *err);
void squad_close(Squad *squad);
bool squad_is_open(const Device *device);

typedef struct {
    void (*work)(void *context, size_t member);
    bool (*should_stop)(void *context); // is asked between launches
    void *context;
} Mission;

// Runs the work of the first `count` members to its end. If the device fails, or the mission stops
// with STATUS_STOPPED, every member's next wait fails too.
MUST_USE bool squad_run(Squad *squad, size_t count, Mission mission, Error *err);

// Releases the buffers of all members.
MUST_USE bool squad_dismiss(Squad *squad, Error *err);
