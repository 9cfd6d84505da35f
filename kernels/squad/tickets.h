// How a kernel serves all members of a squad in one launch: see src/device/squad.h. Its parameters
// end with SIMRUN_TICKETS, and it starts by taking each of the others, in order, from its member's
// ticket. Outside a squad these macros are empty.
#ifndef SIMRUN_TICKETS_H
#define SIMRUN_TICKETS_H

#ifdef SIMRUN_SQUAD
#define SIMRUN_TICKETS , global const ulong *restrict simrun_tickets, uint simrun_roll
#define SIMRUN_OPEN_TICKET              \
    global const ulong *simrun_ticket = \
        simrun_tickets + simrun_tickets[simrun_roll + get_global_id(1)]
#define SIMRUN_TAKE_BUFFER(name) name = (global void *)((global uchar *)name + *simrun_ticket++)
#define SIMRUN_TAKE_VALUE(Type, name) \
    name = *(global const Type *)simrun_ticket, simrun_ticket += (sizeof(Type) + 7) / 8
#else
#define SIMRUN_TICKETS
#define SIMRUN_OPEN_TICKET
#define SIMRUN_TAKE_BUFFER(name)
#define SIMRUN_TAKE_VALUE(Type, name)
#endif

#endif
