// A fire that starts in the middle of a square lattice. A cell burns for one step, in which it has
// one chance to ignite each of its four neighbours. With equal chances, what burns is a cluster of
// bond percolation, whose threshold is 1/2.
#include <simrun/trial.h>

#ifndef L
#define L 41
#endif

typedef struct {
    real spread[4] BETWEEN(0, 1); // to the north, east, south and west; wind makes them differ
} Data;

typedef struct {
    int area, duration;
    bool escaped; // it reached the lattice's edge
    bool burnt[L][L];
} Outcome;

constant int row_step[4] = {-1, 0, 1, 0}, column_step[4] = {0, 1, 0, -1};

typedef struct {
    short row, column;
} Cell;

// `cells` lists what has caught fire, in order.
void ignite(Outcome *out, Cell *cells, int row, int column) {
    out->burnt[row][column] = true;
    out->escaped |= min(row, column) == 0 || max(row, column) == L - 1;
    cells[out->area++] = (Cell){row, column};
}

void trial(Outcome *out, global const Data *d, Context *c) {
    Cell cells[L * L];
    ignite(out, cells, L / 2, L / 2);
    for (int next = 0; next < out->area; out->duration++) {
        for (int front_end = out->area; next < front_end; next++) {
            for (int way = 0; way < 4; way++) {
                int row = cells[next].row + row_step[way];
                int column = cells[next].column + column_step[way];
                bool has_fuel =
                    min(row, column) >= 0 && max(row, column) < L && !out->burnt[row][column];
                if (has_fuel && rng_uniform(c->rng) < d->spread[way])
                    ignite(out, cells, row, column);
            }
        }
    }
}
