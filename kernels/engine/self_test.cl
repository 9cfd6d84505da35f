// For `simrun devices --test`.
#include <simrun/rng.h>

kernel void simrun_add_vectors(global float *vectors) {
    vectors[get_global_id(0)] += vectors[get_global_size(0) + get_global_id(0)];
}

// Reads a counter and a key as a stream's address, so that the bit layout is tested too.
kernel void simrun_run_philox(global uint *cases) {
    global uint *words = cases + 6 * get_global_id(0);
    Rng rng = simrun_stream(upsample(words[5], words[4]), words[3] >> 24,
                            upsample(words[3] & 0xfff, words[2]), words[3] >> 12 & 0xfff, words[1]);
    rng.counter.v[0] = words[0];
    for (int i = 0; i < 4; i++)
        words[i] = rng_bits(&rng);
}
