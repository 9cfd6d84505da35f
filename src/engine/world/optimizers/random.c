#include "engine/world/optimizers/random.h"

#include <Random123/philox.h>
#include <string.h>

#include "base/numbers.h"
#include "engine/world/protocol.h"
#include "stats/lanes.h"
#include "stats/normal.h"

Random random_stream(uint64_t seed, uint32_t purpose, size_t world, uint32_t lane, size_t step) {
    return (Random){{0, (uint32_t)step, (uint32_t)world, purpose << 24 | lane << 12},
                    {(uint32_t)seed, (uint32_t)(seed >> 32)},
                    .words_left = 0};
}

Random random_for_member(uint64_t seed, size_t generation, size_t member) {
    return random_stream(seed, SIMRUN_PURPOSE_SEARCH, member, 0, generation);
}

uint32_t random_bits(Random *random) {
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

enum { BLOCKS = 16, BLOCKS_WORDS = 4 * BLOCKS };

// Philox4x32-10 for consecutive counters side by side, which the compiler vectorises.
IN_WHOLE_OCTETS static void fill_blocks(const Random *random, double *restrict uniforms) {
    uint32_t words[4][BLOCKS], key[2] = {random->key[0], random->key[1]};
    for (int k = 0; k < 4; k++)
        for (uint32_t i = 0; i < BLOCKS; i++)
            words[k][i] = random->counter[k] + (k == 0 ? i : 0);
    for (int round = 0; round < 10; round++, key[0] += PHILOX_W32_0, key[1] += PHILOX_W32_1) {
        for (int i = 0; i < BLOCKS; i++) {
            uint64_t first = (uint64_t)PHILOX_M4x32_0 * words[0][i];
            uint64_t second = (uint64_t)PHILOX_M4x32_1 * words[2][i];
            words[0][i] = (uint32_t)(second >> 32) ^ words[1][i] ^ key[0];
            words[2][i] = (uint32_t)(first >> 32) ^ words[3][i] ^ key[1];
            words[1][i] = (uint32_t)second;
            words[3][i] = (uint32_t)first;
        }
    }
    // Processors convert only signed words in vectors.
    for (int i = 0; i < BLOCKS; i++)
        for (int k = 0; k < 4; k++)
            uniforms[4 * i + k] = ((int32_t)(words[k][i] ^ 1u << 31) + (0x1p31 + 0.5)) * 0x1p-32;
}

void random_uniforms(Random *random, double *values, size_t count) {
    for (size_t i = 0; i < count;) {
        if (random->words_left > 0 || count - i < 4) {
            values[i++] = random_uniform(random);
            continue;
        }
        double uniforms[BLOCKS_WORDS];
        size_t blocks = min_size((count - i) / 4, BLOCKS);
        fill_blocks(random, uniforms);
        memcpy(values + i, uniforms, 4 * blocks * sizeof *values);
        random->counter[0] += (uint32_t)blocks;
        i += 4 * blocks;
    }
}

void random_normals(Random *random, double *values, size_t count) {
    for (size_t first = 0; first < count; first += RANDOM_BATCH) {
        double uniforms[RANDOM_BATCH];
        size_t length = min_size(count - first, RANDOM_BATCH);
        random_uniforms(random, uniforms, length);
        normal_quantiles(uniforms, values + first, length);
    }
}

size_t random_index(Random *random, size_t count) {
    return (size_t)((uint64_t)random_bits(random) * count >> 32);
}

void random_genome(uint64_t seed, size_t number, double *positions, size_t count) {
    Random random = random_stream(seed, SIMRUN_PURPOSE_RANDOM_GENOME, number, 0, 0);
    random_uniforms(&random, positions, count);
}
