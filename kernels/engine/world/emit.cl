// Copies each world, as it stands, into step `at` of a batch that is `length` steps long.
kernel void simrun_emit(global simrun_world *worlds, global uchar *batch, uint count, uint room,
                        uint length, uint at) {
    size_t world = get_global_id(0);
    if (world < count)
        simrun_emit_World(&simrun_world_at(worlds, world)->fields, batch, room,
                          world * length + at);
}
