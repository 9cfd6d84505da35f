#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/checkpoint.h"
#include "store/identity.h"
#include "store/sealed.h"

static Workplace new_workplace(void) {
    Workplace place;
    ck_assert_int_eq(mkdir("out.part", 0777), 0);
    assert_ok(workplace_name(arena, "out.part", &place, err));
    return place;
}

static void save(const Workplace *place, uint64_t number) {
    Result *draft;
    assert_ok(checkpoint_begin(arena, place, &draft, err));
    assert_ok(checkpoint_put(draft, "number", &number, sizeof number, err));
    assert_ok(checkpoint_commit(draft, place, number, err));
}

static size_t file_size(const char *path) {
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return (size_t)status.st_size;
}

static void flip(const char *path, size_t at, int bit) {
    int file = open(path, O_RDWR);
    char byte;
    ck_assert_int_eq(pread(file, &byte, 1, (off_t)at), 1);
    byte = (char)(byte ^ 1 << bit);
    ck_assert_int_eq(pwrite(file, &byte, 1, (off_t)at), 1);
    close(file);
}

START_TEST(any_flipped_bit_gives_the_checkpoint_before) {
    Workplace place = new_workplace();
    for (uint64_t number = 1; number <= 3; number++)
        save(&place, number);
    const char *path = checkpoint_find(&place).path;
    size_t size = file_size(path);
    unsigned seed = 1;
    for (size_t round = 0; round < 300; round++) {
        size_t at = round < 16 ? size - 1 - round : (size_t)rand_r(&seed) % size;
        int bit = rand_r(&seed) % 8;
        ck_assert_uint_eq(checkpoint_find(&place).number, 3);
        flip(path, at, bit);
        ck_assert_uint_eq(checkpoint_find(&place).number, 2);
        ck_assert_pstr_eq(checkpoint_find(&place).damaged, path);
        flip(path, at, bit);
    }
}
END_TEST

START_TEST(an_entry_of_another_size_is_refused) {
    Workplace place = new_workplace();
    save(&place, 5);
    Checkpoint *checkpoint;
    uint64_t number;
    assert_ok(checkpoint_open(arena, checkpoint_find(&place).path, &checkpoint, err));
    assert_ok(checkpoint_get(checkpoint, "number", &number, sizeof number, err));
    ck_assert_uint_eq(number, 5);
    assert_refused(checkpoint_get(checkpoint, "number", &number, 4, err), "has 8 bytes here");
    checkpoint_close(checkpoint);
}
END_TEST

enum { CHAINS = 3, DRAWS = 1000, BATCH = 7 };

static Variable *declare(Result *result, size_t batch_length) {
    Variable *variable;
    LeadingAxes axes = {2, {"chain", "draw"}, {CHAINS, DRAWS}, batch_length};
    Field field = {.name = "x", .type = SCALAR_UCHAR, .count = 1};
    assert_ok(result_add(result, "posterior", &axes, &field, &variable, err));
    assert_ok(sealed_seal(result, err));
    return variable;
}

static void write_ones(Variable *variable, size_t first, size_t end) {
    char ones[CHAINS * BATCH];
    memset(ones, 1, sizeof ones);
    for (size_t count; first < end; first += count) {
        count = BATCH - first % BATCH < end - first ? BATCH - first % BATCH : end - first;
        assert_ok(result_write(variable, first, count, ones, err));
    }
}

static char *read_bytes(const char *path) {
    size_t size = file_size(path);
    char *bytes = arena_alloc(arena, size, 1, err);
    int file = open(path, O_RDONLY);
    ck_assert_int_eq(read(file, bytes, size), (ssize_t)size);
    close(file);
    return bytes;
}

START_TEST(writing_a_sealed_result_changes_the_bytes_of_its_values_alone) {
    Workplace place = new_workplace();
    Result *result;
    assert_ok(sealed_create(arena, &place, &result, err));
    Variable *variable = declare(result, BATCH);
    size_t size = file_size(place.result), changed = 0;
    const char *before = read_bytes(place.result);
    write_ones(variable, 0, 500);
    Head head;
    assert_ok(sealed_sync(result, &head, err) && result_close(result, err));
    ck_assert(sealed_has_head(&place, head));
    assert_ok(sealed_reopen(arena, &place, head, &result, err));
    write_ones(declare(result, BATCH + 4), 500, DRAWS);
    assert_ok(result_close(result, err));

    ck_assert_uint_eq(file_size(place.result), size);
    const char *after = read_bytes(place.result);
    enum { IS_OPEN_FLAG = 20 }; // in the superblock
    for (size_t i = 0; i < size; i++)
        changed += i != IS_OPEN_FLAG && before[i] != after[i];
    ck_assert_uint_eq(changed, (size_t)CHAINS * DRAWS);
}
END_TEST

START_TEST(differences_name_what_changed_came_and_went) {
    DifferenceList differences;
    assert_ok(identity_compare(
        arena, ALL_KEYS, "model\t00000000000000aa\nrun.seed\t1\na\tx\nsame\ty\n",
        "same\ty\nmodel\t00000000000000ab\nb\tz\nrun.seed\t2\n", &differences, err));
    ck_assert_str_eq(identity_describe(arena, &differences, ", now ", err),
                     "\n  model: other contents\n  run.seed: 1, now 2\n  a: x, now none"
                     "\n  b: none, now z");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, any_flipped_bit_gives_the_checkpoint_before);
    tcase_add_test(tests, an_entry_of_another_size_is_refused);
    tcase_add_test(tests, writing_a_sealed_result_changes_the_bytes_of_its_values_alone);
    tcase_add_test(tests, differences_name_what_changed_came_and_went);
}
