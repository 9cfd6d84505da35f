// Runs once. A posterior whose chains each have a work-group gives it one too.
#include <squad/tickets.h>
#if SIMRUN_BY_GROUP
kernel __attribute__((reqd_work_group_size(SIMRUN_GROUP, 1, 1))) void
simrun_prepare(global Data *data, global simrun_fault *report, global uchar *work) {
    local real exchange[SIMRUN_EXCHANGE_REALS];
    simrun_work_group group = {exchange};
    simrun_fault fault = {0};
    simrun_group_prepare(data, &group, work, &fault);
    if (SIMRUN_IS_LEADER)
        *report = fault;
}
#else
kernel void simrun_prepare(global Data *data, global simrun_fault *report,
                           global uchar *work SIMRUN_TICKETS) {
    SIMRUN_OPEN_TICKET;
    SIMRUN_TAKE_BUFFER(data);
    SIMRUN_TAKE_BUFFER(report);
    SIMRUN_TAKE_BUFFER(work);
    simrun_fault fault = {0};
    prepare(data, &fault);
    *report = fault;
}
#endif
