kernel void simrun_prepare(global Data *data, global simrun_fault *report) {
    simrun_fault fault = {0};
    prepare(data, &fault);
    *report = fault;
}
