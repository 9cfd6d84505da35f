// The limits that a shell or a batch system puts on this process's memory. A CPU runtime reports
// the whole machine's memory whatever they are, and aborts or is killed when it meets one.
#pragma once

typedef struct {
    double bytes;      // that may still be taken; infinite without a limit
    const char *limit; // the tightest one: "ulimit -v"
} HostRoom;

HostRoom host_room(void);

// The least limit of the control groups that `membership` lists (/proc/self/cgroup) and of those
// above them, in the file system at `root` (/sys/fs/cgroup). Infinite if none can be read.
double cgroup_memory_limit(const char *membership, const char *root);
