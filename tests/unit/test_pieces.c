#include "support.h"

#include "store/pieces.h"

// Pieces that each start where the last ended, in row-major order, cover the array exactly once.
START_TEST(pieces_follow_each_other_and_stay_small) {
    uint64_t state = 1;
    for (int round = 0; round < 300; round++) {
        int rank = round % 5;
        size_t lengths[MAX_READ_RANK], total = 1, done = 0;
        for (int k = 0; k < rank; k++) {
            double most = k == round / 5 % rank ? 5e6 : 8;
            total *= lengths[k] = 1 + (size_t)(next_uniform(&state) * most);
        }
        size_t largest = pieces_of(rank, lengths).count;
        ck_assert_uint_le(largest, PIECE_NUMBERS);
        for (Pieces pieces = pieces_of(rank, lengths); pieces.count; pieces_advance(&pieces)) {
            size_t first = 0, last = 0;
            for (int k = 0; k < rank; k++) {
                first = first * lengths[k] + pieces.slab.start[k];
                last = last * lengths[k] + pieces.slab.start[k] + pieces.slab.shape[k] - 1;
            }
            ck_assert(first == done && last + 1 == done + pieces.count && pieces.count <= largest);
            done += pieces.count;
        }
        ck_assert_uint_eq(done, total);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, pieces_follow_each_other_and_stay_small);
}
