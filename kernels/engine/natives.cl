// The native_ functions that the library would use. Each row of `values` belongs to one of them, in
// the order of src/device/natives.c, and receives its results.
kernel void simrun_try_natives(global float *values) {
    const size_t row = get_global_size(0);
    global float *x = values + get_global_id(0);
    x[0] = native_exp(x[0]);
    x[row] = native_recip(x[row]);
    x[2 * row] = native_log2(x[2 * row]);
    x[3 * row] = native_sin(x[3 * row]);
    x[4 * row] = native_cos(x[4 * row]);
}
