#include "device/host_memory.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

// What the compiler and the result's writer take later on.
static const double RESERVE_BYTES = 400e6;

// From a line such as "VmSize:  1024 kB". Without /proc, nothing counts as used.
static double bytes_used(const char *label) {
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return 0;
    char line[256];
    double bytes = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            bytes = 1024 * strtod(line + strlen(label), NULL);
    fclose(status);
    return bytes;
}

static double resource_limit(int resource) {
    struct rlimit limit;
    bool has_limit = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return has_limit ? (double)limit.rlim_cur : INFINITY;
}

// Without a limit the file says "max".
static double limit_in_file(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    char line[64];
    double bytes = fgets(line, sizeof line, file) ? strtod(line, NULL) : 0;
    fclose(file);
    return bytes > 0 ? bytes : INFINITY;
}

// Shortens `group` as it climbs.
static double least_limit_above(const char *root, const char *tree, char *group, const char *name) {
    double least = INFINITY;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s%s/%s", root, tree, group, name);
        least = fmin(least, limit_in_file(path));
    }
    return least;
}

// Version 2 has a line "0::/GROUP", and version 1 a line "4:memory:/GROUP".
double cgroup_memory_limit(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return INFINITY;
    double least = INFINITY;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *memory = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0)
            least = fmin(least, least_limit_above(root, "", line + 3, "memory.max"));
        else if (memory)
            least = fmin(least, least_limit_above(root, "/memory", memory + strlen(":memory:"),
                                                  "memory.limit_in_bytes"));
    }
    fclose(file);
    return least;
}

static HostRoom room_under(double limit, const char *label, const char *name) {
    double left = isinf(limit) ? limit : fmax(limit - bytes_used(label), 0);
    return (HostRoom){left - fmin(RESERVE_BYTES, left / 2), name};
}

static HostRoom tighter(HostRoom first, HostRoom second) {
    return first.bytes <= second.bytes ? first : second;
}

HostRoom host_room(void) {
    HostRoom space = room_under(resource_limit(RLIMIT_AS), "VmSize:", "ulimit -v");
    HostRoom data = room_under(resource_limit(RLIMIT_DATA), "VmData:", "ulimit -d");
    HostRoom job = room_under(cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"),
                              "RssAnon:", "the memory limit of the job or container");
    return tighter(tighter(space, data), job);
}
