// Numbers as users write them. Each function takes the whole text, with no space around it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

// In UTF-8. Text copied from a web page has them, and they look like spaces.
#define NO_BREAK_SPACE "\xC2\xA0"

// A decimal number that a double can hold, or Inf, Infinity or NaN in any case.
bool parse_number(const char *text, double *value);

// Short text that parse_number reads back to the same bits.
ShortText number_text(double value);

// A whole number from 0 to 2^64 - 1, read exactly: 1000000, 1e6, 2.5e3 or 8.0. Refuses 1.000,
// which is a thousand in much of the world.
bool parse_count(const char *text, uint64_t *count);

// Seconds from "45", "90m", "1.5 hours", "HH:MM:SS" or Slurm's "D-HH:MM:SS"; infinite for "none".
// Refuses "10:00", which is minutes to Slurm and hours to most people.
bool parse_duration(const char *text, double *seconds);

// 1 for yes, true or on and 0 for no, false or off, in any case.
bool parse_truth(const char *text, bool *truth);
