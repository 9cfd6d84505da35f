// The host's side of the keys by which the device counts values; protocol.h defines them. Their
// type is the run's real, or any type of whole number.
#pragma once

#include "base/scalar.h"
#include "engine/trial/protocol.h"
#include "stats/span.h"

double key_value(ScalarType type, long key);

// The keys of the values of this type in a span that holds some.
simrun_keys keys_within(ScalarType type, Span span);
