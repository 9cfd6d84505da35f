#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"

enum { TIMEOUT_SECONDS = 300 };

static Arena test_arena;
static Error test_error;
static char scratch[] = "/tmp/simrun-test-XXXXXX";

Arena *arena = &test_arena;
Error *err = &test_error;

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_int_eq(fclose(file), 0);
}

// SplitMix64 (Steele, Lea and Flood, 2014).
double next_uniform(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return (double)((z ^ (z >> 31)) >> 11) * 0x1p-53;
}

static void enter_empty_folder(void) {
    char folder[] = "XXXXXX";
    ck_assert_int_eq(chdir(scratch), 0);
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(chdir(folder), 0);
}

static void release_arena(void) {
    arena_free(arena);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

int main(int argc, char **argv) {
    (void)argc;
    if (!mkdtemp(scratch))
        return EXIT_FAILURE;
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, enter_empty_folder, release_arena);
    add_tests(tests);
    Suite *suite = suite_create(path_name(argv[0]));
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    failed += nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0;
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
