// The reads, writes, copies and clearings of a squad's members, each by one group.
#define SIMRUN_SQUAD
#include <squad/tickets.h>
#include <squad/transfer.h>

kernel void simrun_transfer(global uchar *pool, global uchar *outbox SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    simrun_transfer_ticket own = *(global const simrun_transfer_ticket *)simrun_ticket;
    global uchar *to = (own.kind == SIMRUN_READ ? outbox : pool) + own.to;
    global const uchar *from =
        (own.kind == SIMRUN_WRITE ? (global const uchar *)simrun_tickets : pool) + own.from;
    size_t words = (own.to | own.from) % 4 ? 0 : own.bytes / 4;
    for (size_t i = get_global_id(0); i < words; i += get_global_size(0))
        ((global uint *)to)[i] = own.kind == SIMRUN_CLEAR ? 0 : ((global const uint *)from)[i];
    for (size_t i = 4 * words + get_global_id(0); i < own.bytes; i += get_global_size(0))
        to[i] = own.kind == SIMRUN_CLEAR ? 0 : from[i];
}
