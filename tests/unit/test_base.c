#include "support.h"

#include "base/files.h"
#include "base/source.h"
#include "base/spelling.h"

START_TEST(a_refusal_starts_with_file_and_line) {
    assert_refused(refuse(err, (Origin){.file = "a.ini", .line = 3}, "bad %d", 7),
                   "a.ini:3: bad 7");
    assert_refused(refuse(err, (Origin){.file = "a.ini"}, "bad"), "a.ini: bad");
}
END_TEST

START_TEST(an_impossible_allocation_is_an_error) {
    ck_assert_ptr_null(arena_alloc(arena, SIZE_MAX / 2, 4, err));
    assert_contains(err->message, "out of memory");
}
END_TEST

START_TEST(a_list_keeps_its_items_as_it_grows) {
    LIST(size_t) list = {0};
    for (size_t i = 0; i < 1000; i++)
        assert_ok(LIST_PUSH(arena, &list, i * i, err));
    for (size_t i = 0; i < 1000; i++)
        ck_assert_uint_eq(list.items[i], i * i);
}
END_TEST

START_TEST(the_nearest_name_counts_a_swap_once) {
    ck_assert_uint_eq(spelling_distance("chians", "CHAINS"), 1);
    Nearest nearest = {.wanted = "warm_up"};
    nearest_offer(&nearest, "draws");
    nearest_offer(&nearest, "warmup");
    nearest_offer(&nearest, "thin");
    ck_assert_str_eq(nearest.name, "warmup");

    nearest = (Nearest){.wanted = "cma"};
    nearest_offer(&nearest, "ga");
    nearest_offer(&nearest, "cma_with_restarts");
    ck_assert_str_eq(nearest.name, "cma_with_restarts");
    nearest_offer(&nearest, "cmaes");
    ck_assert_str_eq(nearest.name, "cmaes");
    nearest_offer(&nearest, "cam");
    ck_assert_str_eq(nearest.name, "cam");
}
END_TEST

START_TEST(text_files_lose_their_byte_order_mark) {
    write_file("marked", "\xEF\xBB\xBFx=1");
    ck_assert_str_eq(file_read_text(arena, "marked", (Origin){0}, 100, err), "x=1");
    assert_refused(file_read_text(arena, "marked", (Origin){0}, 2, err), "limit");
    write_file("wide", "\xFF\xFEx");
    assert_refused(file_read_text(arena, "wide", (Origin){0}, 100, err), "UTF-8");
    assert_refused(file_read_text(arena, ".", (Origin){.file = "a.ini", .line = 2}, 100, err),
                   "a.ini:2: cannot read '.': Is a directory");
}
END_TEST

START_TEST(joined_lines_remember_their_origin) {
    Source source = source_new(arena);
    source_include(&source, "simrun/rng.h");
    size_t library_lines = source.lines.count;
    source_include(&source, "simrun/rng.h");
    source.origin = (Origin){.file = "model.cl", .line = 12};
    source_printf(&source, "int x;\n");
    assert_ok(source_finish(&source, err));
    ck_assert_str_eq(source_origin(&source, library_lines).file, "simrun/rng.h");
    ck_assert_int_eq(source_origin(&source, library_lines + 1).line, 12);
    ck_assert_ptr_null(strstr(source.text.chars, "\n#include"));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_refusal_starts_with_file_and_line);
    tcase_add_test(tests, an_impossible_allocation_is_an_error);
    tcase_add_test(tests, a_list_keeps_its_items_as_it_grows);
    tcase_add_test(tests, the_nearest_name_counts_a_swap_once);
    tcase_add_test(tests, text_files_lose_their_byte_order_mark);
    tcase_add_test(tests, joined_lines_remember_their_origin);
}
