// The reversal declares one variable in several scopes, which may be nested.
#pragma once

#include "lang/tree.h"

// Gives each such declaration a variable of its own, for a pass that may treat them differently.
void declare_each_once(Block body);
