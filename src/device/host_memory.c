#include "device/host_memory.h"

#include <math.h>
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

static double room_under(int resource, const char *label) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    double left = fmax((double)limit.rlim_cur - bytes_used(label), 0);
    return left - fmin(RESERVE_BYTES, left / 2);
}

HostRoom host_room(void) {
    HostRoom space = {room_under(RLIMIT_AS, "VmSize:"), "ulimit -v"};
    HostRoom data = {room_under(RLIMIT_DATA, "VmData:"), "ulimit -d"};
    return space.bytes <= data.bytes ? space : data;
}
