kernel void simrun_prepare(global Data *data) {
    prepare(data);
}
