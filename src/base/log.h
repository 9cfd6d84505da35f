// Lines for the user on standard error.
#pragma once

#include "base/error.h"

// Quiet drops notes and progress. Warnings and facts always appear.
void log_set_quiet(bool quiet);
bool log_is_quiet(void);

// Drops everything, as for a rank whose root speaks for it. Returns the former setting.
bool log_set_muted(bool muted);

void log_fact(const char *format, ...) PRINTF_LIKE(1);
void log_note(const char *format, ...) PRINTF_LIKE(1);
void log_warning(Origin origin, const char *format, ...) PRINTF_LIKE(2);

// Draws a terminal line that the next line of any kind replaces. NULL only erases it.
void log_transient(const char *line);
