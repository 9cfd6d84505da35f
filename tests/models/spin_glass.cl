// An Edwards-Anderson spin glass on a 4 x 4 torus.
#include <simrun/chain.h>

typedef struct {
    real right[4][4], down[4][4]; // each site's bonds
} Data;

typedef struct {
    char spin[4][4];
} State;

typedef struct {
    real energy;
} Draw;

real onward_field(shared const State *s, global const Data *d, int row, int column) {
    return d->right[row][column] * s->spin[row][(column + 1) % 4] +
           d->down[row][column] * s->spin[(row + 1) % 4][column];
}

void start(shared State *s, global const Data *d, Context *c) {
    for (int site = 0; site < 16; site++)
        s->spin[site / 4][site % 4] = 1;
}

void sweep(shared State *s, global const Data *d, Context *c) {
    for (int site = 0; site < 16; site++) {
        int row = site / 4, column = site % 4, up = (row + 3) % 4, left = (column + 3) % 4;
        real field = onward_field(s, d, row, column) + d->right[row][left] * s->spin[row][left] +
                     d->down[up][column] * s->spin[up][column];
        s->spin[row][column] = rng_uniform(c->rng) < inv_logit(2 * c->beta * field) ? 1 : -1;
    }
}

real score(shared const State *s, global const Data *d) {
    real total = 0;
    for (int site = 0; site < 16; site++)
        total += s->spin[site / 4][site % 4] * onward_field(s, d, site / 4, site % 4);
    return total;
}

void measure(Draw *out, shared const State *s, global const Data *d, Context *c) {
    out->energy = -score(s, d);
}
