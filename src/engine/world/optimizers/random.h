// The host's random streams, addressed as the device's are in simrun/rng.h.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t counter[4], key[2], words[4];
    int words_left;
} Random;

Random random_stream(uint64_t seed, uint32_t purpose, size_t world, uint32_t lane, size_t step);

// The stream from which an optimizer makes one member of a generation.
Random random_for_member(uint64_t seed, size_t generation, size_t member);

uint32_t random_bits(Random *random);

// Uniform between 0 and 1, both excluded.
double random_uniform(Random *random);
double random_normal(Random *random);

// The same numbers as so many calls of those, several times as fast.
enum { RANDOM_BATCH = 256 }; // a good count for a buffer
void random_uniforms(Random *random, double *values, size_t count);
void random_normals(Random *random, double *values, size_t count);

// From 0 to count - 1, with a bias below count / 2^32.
size_t random_index(Random *random, size_t count);

// Random genome `number`: `count` uniform positions.
void random_genome(uint64_t seed, size_t number, double *positions, size_t count);
