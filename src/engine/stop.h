// Requests from outside to stop a run early. Any thread may make one.
#pragma once

#include <stdbool.h>

// Starts the clock of [run] time_limit, which covers all the jobs of a process.
void stop_start_clock(void);

// By clock_seconds; NaN if it was never started.
double stop_clock_started(void);

void stop_request(int signal_number);

// The signal that asked first, or 0.
int stop_requested(void);

// While a checkpoint or the result is being written, the stop is worth waiting for.
void stop_set_saving(bool is_saving);
bool stop_is_saving(void);
