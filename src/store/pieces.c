#include "store/pieces.h"

#include "base/numbers.h"

static void measure(Pieces *pieces) {
    pieces->count = 1;
    for (int k = 0; k < pieces->rank; k++) {
        pieces->slab.shape[k] =
            min_size(pieces->steps[k], pieces->lengths[k] - pieces->slab.start[k]);
        pieces->count *= pieces->slab.shape[k];
    }
}

Pieces pieces_of(int rank, const size_t *lengths) {
    Pieces pieces = {.rank = rank};
    size_t room = PIECE_NUMBERS;
    for (int k = rank - 1; k >= 0; k--) {
        pieces.lengths[k] = lengths[k];
        pieces.steps[k] = clamp_size(lengths[k], 1, room);
        room /= pieces.steps[k];
    }
    measure(&pieces);
    return pieces;
}

void pieces_advance(Pieces *pieces) {
    for (int k = pieces->rank - 1; k >= 0; k--) {
        pieces->slab.start[k] += pieces->steps[k];
        if (pieces->slab.start[k] < pieces->lengths[k]) {
            measure(pieces);
            return;
        }
        pieces->slab.start[k] = 0;
    }
    pieces->count = 0;
}
