// The example's paths, drawn with known parameters. Both states lead to the boundary alike, so
// the end of the sequence tells nothing.
#define start example_start
#define sweep example_sweep
#include "../../models/hmm_gibbs.cl"
#undef start
#undef sweep

const real TRANSITION[3][3] = {{0.9, 0.1, 1}, {0.2, 0.8, 1}, {0.5, 0.5, 0}};

void start(shared State *s, global const Data *d, Context *c) {
    for (int from = 0; from <= K; from++)
        for (int to = 0; to <= K; to++)
            s->transition[from][to] = TRANSITION[from][to];
    for (int k = 0; k < K; k++) {
        s->mean[k][0] = 2 * k - 1;
        s->factor[k][0][0] = 1;
    }
}

void sweep(shared State *s, global const Data *d, Context *c) {
    draw_paths(s, d, c);
}
