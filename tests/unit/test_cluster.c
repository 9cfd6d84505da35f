#include "support.h"

#include <stdlib.h>

#include "cluster/share.h"

static size_t random_below(unsigned *seed, size_t limit) {
    return (size_t)rand_r(seed) % limit;
}

START_TEST(shares_tile_the_items_evenly_in_whole_units) {
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        size_t all = 1 + random_below(&seed, 5000), unit = (size_t)1 << random_below(&seed, 9);
        size_t ranks = 1 + random_below(&seed, 40), next = 0, units = divide_up(all, unit);
        bool is_sound = share_of_rank(all, unit, 0, ranks).count > 0;
        for (size_t rank = 0; rank < ranks; rank++) {
            Share share = share_of_rank(all, unit, rank, ranks);
            size_t own = divide_up(share.count, unit);
            is_sound = is_sound && share.first == next && (next % unit == 0 || next == all) &&
                       own >= units / ranks && own <= divide_up(units, ranks);
            next += share.count;
        }
        if (!is_sound || next != all)
            ck_abort_msg("%zu items in units of %zu on %zu ranks", all, unit, ranks);
    }
}
END_TEST

// Sums across worlds rely on it.
START_TEST(a_rank_has_the_blocks_of_its_own_worlds) {
    unsigned seed = 2;
    for (int round = 0; round < 20000; round++) {
        size_t all = 1 + random_below(&seed, 5000), block = (size_t)1 << random_below(&seed, 6);
        size_t unit = block << random_below(&seed, 4), ranks = 1 + random_below(&seed, 9);
        size_t rank = random_below(&seed, ranks);
        Share worlds = share_of_rank(all, unit, rank, ranks);
        Share blocks = share_of_rank(divide_up(all, block), unit / block, rank, ranks);
        if (blocks.first != divide_up(worlds.first, block) ||
            blocks.count != divide_up(worlds.count, block))
            ck_abort_msg("%zu worlds in blocks of %zu on rank %zu of %zu", all, block, rank, ranks);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, shares_tile_the_items_evenly_in_whole_units);
    tcase_add_test(tests, a_rank_has_the_blocks_of_its_own_worlds);
}
