// What the host learns of a failed check. Both compilers read this.
#ifndef SIMRUN_FAULT_H
#define SIMRUN_FAULT_H

enum {
    SIMRUN_DRAW_VALUES = 3,
    SIMRUN_DRAW_FLAG_WORDS = 64,
};

typedef struct {
    int check; // the first that failed, counting from 1, or from -1 down for a draw; or 0
    int value,
        limit;    // the subscript and the length; or a real's whole part, and its fraction's bits
    int stand_in; // which element a failed subscript reads: the first (0), middle or last (2)
    int trips;    // of loops that might not end, since the failure
    int is_of_solve;                         // ode_solve has failed, and `value` is its outcome
    unsigned long reals[SIMRUN_DRAW_VALUES]; // the bits of an invalid draw's arguments
} simrun_fault;

// The first fault to arrive from a posterior's chains.
typedef struct {
    unsigned has_failed, chain;
    simrun_fault fault;
    unsigned
        invalid_draws[SIMRUN_DRAW_FLAG_WORDS]; // a bit for each draw that has failed in predict
    // Before sampling, and during it: the greatest check * SIMRUN_ODE_OUTCOMES + outcome.
    unsigned failed_solves[2];
} simrun_chain_fault;

#endif
