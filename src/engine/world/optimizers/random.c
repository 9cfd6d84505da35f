#include "engine/world/optimizers/random.h"

#include <Random123/philox.h>
#include <string.h>

#include "engine/world/protocol.h"
#include "stats/normal.h"

static Random random_stream(uint64_t seed, uint32_t purpose, size_t world, size_t step) {
    return (Random){{0, (uint32_t)step, (uint32_t)world, purpose << 24},
                    {(uint32_t)seed, (uint32_t)(seed >> 32)},
                    .words_left = 0};
}

Random random_for_member(uint64_t seed, size_t generation, size_t member) {
    return random_stream(seed, SIMRUN_PURPOSE_SEARCH, member, generation);
}

static uint32_t random_bits(Random *random) {
    if (random->words_left == 0) {
        philox4x32_ctr_t counter;
        memcpy(counter.v, random->counter, sizeof counter.v);
        philox4x32_key_t key = {{random->key[0], random->key[1]}};
        philox4x32_ctr_t block = philox4x32(counter, key);
        memcpy(random->words, block.v, sizeof block.v);
        random->counter[0]++;
        random->words_left = 4;
    }
    return random->words[4 - random->words_left--];
}

double random_uniform(Random *random) {
    return (random_bits(random) + 0.5) * 0x1p-32;
}

double random_normal(Random *random) {
    return normal_quantile(random_uniform(random));
}

size_t random_index(Random *random, size_t count) {
    return (size_t)((uint64_t)random_bits(random) * count >> 32);
}

void random_genome(uint64_t seed, size_t number, double *positions, size_t count) {
    Random random = random_stream(seed, SIMRUN_PURPOSE_RANDOM_GENOME, number, 0);
    for (size_t k = 0; k < count; k++)
        positions[k] = random_uniform(&random);
}
