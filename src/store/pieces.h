// Walks over an array in slabs of bounded size, each as contiguous as it can be:
//
//     for (Pieces pieces = pieces_of(rank, shape); pieces.count; pieces_advance(&pieces))
#pragma once

#include "store/reader.h"

enum { PIECE_NUMBERS = 1 << 21 };

typedef struct {
    Slab slab;
    size_t count; // numbers in the slab; 0 after the last
    int rank;
    size_t lengths[MAX_READ_RANK], steps[MAX_READ_RANK];
} Pieces;

// No piece is larger than the first.
Pieces pieces_of(int rank, const size_t *lengths);
void pieces_advance(Pieces *pieces);
