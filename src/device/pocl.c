#include "device/pocl.h"

#include <stdlib.h>

static const char *const METHOD = "POCL_WORK_GROUP_METHOD";

static bool has_changed_method;

long pocl_version(const DeviceInfo *info) {
    return info->platform && platform_is_pocl(info->platform) ? strtol(info->driver, NULL, 10) : 0;
}

bool pocl_avoid_faults(Error *err) {
    // For groups of two, PoCL copies the kernel instead of looping, and aborts on some barriers.
    bool is_set = setenv("POCL_FULL_REPLICATION_THRESHOLD", "1", 0) == 0;
    // Rather than keep a loaded value across a barrier, PoCL 7 loads it again afterwards, when
    // another work-item may have overwritten it. Any kernel with a barrier can suffer from that.
    is_set = is_set && setenv("POCL_PREGION_VALUE_REMAT", "0", 1) == 0;
    // PoCL sets this as it loads. A new name would move the environment under another thread.
    is_set = is_set && setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1) == 0;
    is_set = is_set && (!has_changed_method || unsetenv(METHOD) == 0);
    has_changed_method = false;
    return is_set || fail(err, "out of memory");
}

bool pocl_bears_conditional_barriers(const DeviceInfo *info) {
    return pocl_version(info) == 0 || pocl_version(info) >= 4;
}

// The usual method copies the code that follows each such barrier. In PoCL 5 to 7 that gives wrong
// numbers, even for unoptimised code. Continuation-based synchronisation, from PoCL 4 on, copies
// nothing.
bool pocl_allow_conditional_barriers(const DeviceInfo *info, Error *err) {
    if (pocl_version(info) < 4)
        return true;
    has_changed_method = true;
    return setenv(METHOD, "cbs", 1) == 0 || fail(err, "out of memory");
}
