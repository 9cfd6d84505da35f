// SIGTERM, SIGINT, SIGUSR1 and SIGUSR2 ask a run to stop at a checkpoint.
#pragma once

#include "base/error.h"

// Call before OpenCL or MPI starts any thread.
MUST_USE bool signals_listen(Error *err);
