// The most arithmetic, or the most random words, that a device gives.
#include <simrun/trial.h>

#define SUMS 8 // independent, so that none waits for its last result

typedef struct {
    int arithmetic_rounds DEFAULT(0); // of SUMS x 8 multiply-adds
    int random_rounds DEFAULT(0);     // of 16 words
    real retention DEFAULT(0.5);      // read at run time, so that nothing is folded
} Data;

typedef struct {
    real sum;  // tends to SUMS x 8 / (1 - retention)
    real bits; // uniform between 0 and 1
} Outcome;

void trial(Outcome *out, global const Data *d, Context *c) {
    float8 sums[SUMS], total = 0;
    float retention = d->retention, start = c->world;
#pragma unroll
    for (int k = 0; k < SUMS; k++)
        sums[k] = start + 8 * k + (float8)(0, 1, 2, 3, 4, 5, 6, 7);
#pragma unroll 8
    for (int turn = 0; turn < d->arithmetic_rounds; turn++)
#pragma unroll
        for (int k = 0; k < SUMS; k++)
            sums[k] = sums[k] * retention + 1;
#pragma unroll
    for (int k = 0; k < SUMS; k++)
        total += sums[k];
    out->sum = dot(total.lo + total.hi, (float4)(1));

    uint bits = 0;
    for (int turn = 0; turn < d->random_rounds; turn++)
#pragma unroll
        for (int k = 0; k < 16; k++)
            bits ^= rng_bits(c->rng);
    out->bits = bits * 0x1p-32f;
}
