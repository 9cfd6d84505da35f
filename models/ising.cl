// The Ising model on an L x L torus, by heat-bath updates. Sites of one colour of a checkerboard
// are never neighbours, so the lanes update them all at once.
#include <simrun/chain.h>

#if L % 2
#error "a checkerboard needs an even L"
#endif

#ifndef LANES
#define LANES (L < 32 ? L / 2 : L < 128 ? 2 * L : 256)
#endif

typedef struct {
    real temperature LOWER(0);
} Data;

typedef struct {
    char spin[L][L];
} State;

typedef struct {
    real energy, magnetisation; // per spin; the second without its sign
} Draw;

// Unsigned indices make the remainders cheap.
int neighbours(shared const State *s, uint row, uint column) {
    return s->spin[(row + 1) % L][column] + s->spin[(row + L - 1) % L][column] +
           s->spin[row][(column + 1) % L] + s->spin[row][(column + L - 1) % L];
}

// From a random start, a cold lattice can freeze into stripes that last for ages.
void start(shared State *s, global const Data *d, Context *c) {
    for (int row = 0; row < L; row++)
        for (int column = 0; column < L; column++)
            s->spin[row][column] = 1;
}

void sweep(shared State *s, global const Data *d, Context *c) {
    real coupling = c->beta / d->temperature;
    for (uint colour = 0; colour < 2; colour++) {
#pragma unroll 4 // the uniforms that one block of random words gives
        for (uint pair = c->lane; pair < L * L / 2; pair += LANES) {
            uint row = 2 * pair / L, column = 2 * pair % L + (row + colour) % 2;
            real up = inv_logit(2 * coupling * neighbours(s, row, column));
            s->spin[row][column] = rng_uniform(c->rng) < up ? 1 : -1;
        }
        sync_lanes();
    }
}

void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    int bonds = 0, total = 0;
    for (uint row = 0; row < L; row++) {
        for (uint column = 0; column < L; column++) {
            int spin = s->spin[row][column];
            bonds += spin * (s->spin[(row + 1) % L][column] + s->spin[row][(column + 1) % L]);
            total += spin;
        }
    }
    out->energy = -bonds / (real)(L * L);
    out->magnetisation = abs(total) / (real)(L * L);
}
