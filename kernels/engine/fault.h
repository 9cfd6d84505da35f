// What the host learns of a failed check. Both compilers read this.
#ifndef SIMRUN_FAULT_H
#define SIMRUN_FAULT_H

typedef struct {
    int check; // the first that failed, counting from 1; or 0
    int value,
        limit;    // the subscript and the length; or a real's whole part, and its fraction's bits
    int stand_in; // which element a failed subscript reads: the first (0), middle or last (2)
} simrun_fault;

// The first fault to arrive from a posterior's chains.
typedef struct {
    unsigned has_failed, chain;
    simrun_fault fault;
} simrun_chain_fault;

#endif
