// The ticket of simrun_transfer. This is both C and OpenCL C.
#ifndef SIMRUN_TRANSFER_H
#define SIMRUN_TRANSFER_H

enum { SIMRUN_CLEAR, SIMRUN_COPY, SIMRUN_WRITE, SIMRUN_READ };

// The offsets are into the pool, but a write is from the tickets, and a read is to the outbox.
typedef struct {
    unsigned long kind, to, from, bytes;
} simrun_transfer_ticket;

#endif
