// For a kind whose Context, declared before this, has room for a failure.
#ifndef SIMRUN_FAILURE_H
#define SIMRUN_FAILURE_H

// Ends the run with this message, soon after the hook returns. The first call counts.
SIMRUN_INLINE void fail_run(Context *c, constant char *message) {
    if (!c->simrun_failure)
        c->simrun_failure = message;
}

// Whether the hook or one of its checks failed, and was the first to say so. The hook's message
// then fills the zeroed `room`.
SIMRUN_INLINE bool simrun_claim_failure(const Context *c, bool has_fault, global uint *has_failed,
                                        global char *message, uint room) {
    if (!(c->simrun_failure || has_fault) || *has_failed || atomic_xchg(has_failed, 1))
        return false;
    for (uint i = 0; !has_fault && c->simrun_failure[i] && i < room - 1; i++)
        message[i] = c->simrun_failure[i];
    return true;
}

#endif
