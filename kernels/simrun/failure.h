// For a kind whose Context, declared before this, has room for a failure.
#ifndef SIMRUN_FAILURE_H
#define SIMRUN_FAILURE_H

// Ends the run with this message, soon after the hook returns. The first call counts.
SIMRUN_INLINE void fail_run(Context *c, constant char *message) {
    if (!c->simrun_failure)
        c->simrun_failure = message;
}

#endif
