// Ways round PoCL's faults. They are environment variables, which it reads as it compiles.
#pragma once

#include "device/catalog.h"

// The major version, or 0 for another platform.
long pocl_version(const DeviceInfo *info);

// A part of drivers_prepare.
MUST_USE bool pocl_avoid_faults(Error *err);

// Before version 4, PoCL's time to compile doubles with each barrier that depends on a condition.
bool pocl_bears_conditional_barriers(const DeviceInfo *info);

// For the rest of this job, whose kernels have barriers that depend on a condition.
MUST_USE bool pocl_allow_conditional_barriers(const DeviceInfo *info, Error *err);
