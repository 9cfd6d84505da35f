#include "support.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "store/destination.h"

static const Origin named_at = {.file = "run.ini", .line = 9};

static void publish(const char *path, bool overwrite, const char *text) {
    Destination *destination;
    assert_ok(destination_claim(arena, path, named_at, overwrite, &destination, err));
    assert_ok(destination_take_over(destination, OLD_WORK_REMOVED, err));
    write_file(destination_working_file(destination), text);
    assert_ok(destination_publish(destination, err));
    destination_release(destination);
}

static void assert_holds(const char *path, const char *text) {
    const char *found = file_read_text(arena, path, named_at, 100, err);
    assert_ok(found);
    ck_assert_str_eq(found, text);
}

static bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

START_TEST(other_files_are_numbered_even_if_overwritten) {
    publish("out.h5", false, "first");
    publish("out.h5", false, "second");
    publish("out.h5", false, "third");
    publish("out.h5", true, "fourth");
    assert_holds("out.1.h5", "first");
    assert_holds("out.2.h5", "second");
    assert_holds("out.3.h5", "third");
    assert_holds("out.h5", "fourth");
    ck_assert(!exists("out.4.h5") && !exists("out.h5.part"));
}
END_TEST

START_TEST(a_name_without_an_ending_is_numbered_at_its_end) {
    ck_assert_int_eq(mkdir("v1.0", 0777), 0);
    publish("v1.0/out", false, "first");
    publish("v1.0/out", false, "second");
    assert_holds("v1.0/out.1", "first");
}
END_TEST

START_TEST(a_failed_run_leaves_the_earlier_result_alone) {
    publish("out.h5", false, "first");
    Destination *destination;
    assert_ok(destination_claim(arena, "out.h5", named_at, true, &destination, err));
    assert_ok(destination_take_over(destination, OLD_WORK_REMOVED, err));
    write_file(destination_working_file(destination), "half");
    destination_release(destination);
    assert_holds("out.h5", "first");
    ck_assert(!exists("out.1.h5") && !exists("out.h5.part"));
}
END_TEST

START_TEST(a_second_run_is_refused_and_disturbs_nothing) {
    Destination *first, *second = NULL;
    assert_ok(destination_claim(arena, "out.h5", named_at, false, &first, err));
    assert_ok(destination_take_over(first, OLD_WORK_REMOVED, err));
    write_file(destination_working_file(first), "first");
    assert_refused(destination_claim(arena, "./out.h5", named_at, true, &second, err),
                   "run.ini:9: another run is writing './out.h5'");
    destination_release(second);
    assert_ok(destination_publish(first, err));
    destination_release(first);
    assert_holds("out.h5", "first");
}
END_TEST

START_TEST(a_dead_runs_folder_is_taken_over) {
    ck_assert_int_eq(mkdir("out.h5.part", 0777), 0);
    write_file("out.h5.part/lock", "");
    write_file("out.h5.part/result.h5", "half");
    Destination *destination;
    assert_ok(destination_claim(arena, "out.h5", named_at, false, &destination, err));
    assert_ok(destination_take_over(destination, OLD_WORK_REMOVED, err));
    ck_assert(!exists(destination_working_file(destination)));
    destination_release(destination);
    ck_assert(!exists("out.h5.part"));
}
END_TEST

START_TEST(impossible_places_are_refused) {
    Destination *place;
    write_file("taken.h5.part", "mine");
    ck_assert_int_eq(mkfifo("pipe", 0666), 0);
    assert_refused(destination_claim(arena, "no/out.h5", named_at, false, &place, err),
                   "run.ini:9: cannot write 'no/out.h5': its folder does not exist");
    assert_refused(destination_claim(arena, ".", named_at, false, &place, err), "a folder");
    assert_refused(destination_claim(arena, "new/", named_at, false, &place, err), "a folder");
    assert_refused(destination_claim(arena, "pipe", named_at, true, &place, err), "ordinary");
    assert_refused(destination_claim(arena, "taken.h5", named_at, false, &place, err),
                   "'taken.h5.part' is in the way");
    assert_holds("taken.h5.part", "mine");
}
END_TEST

START_TEST(a_result_larger_than_the_disk_is_refused) {
    Destination *destination;
    assert_ok(destination_claim(arena, "out.h5", named_at, false, &destination, err));
    assert_ok(destination_take_over(destination, OLD_WORK_REMOVED, err));
    assert_ok(destination_check_room(destination, 1000, err));
    assert_refused(destination_check_room(destination, 5e18, err), "'out.h5' would take 5 EB");
    destination_release(destination);
}
END_TEST

START_TEST(a_finished_result_that_cannot_be_named_is_kept) {
    Destination *destination;
    assert_ok(destination_claim(arena, "out.h5", named_at, false, &destination, err));
    assert_ok(destination_take_over(destination, OLD_WORK_REMOVED, err));
    write_file(destination_working_file(destination), "whole");
    ck_assert_int_eq(mkdir("out.h5", 0777), 0);
    ck_assert(!destination_publish(destination, err));
    assert_contains(err->message, "the finished result is 'out.h5.part/result.h5'");
    destination_release(destination);
    assert_holds("out.h5.part/result.h5", "whole");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, other_files_are_numbered_even_if_overwritten);
    tcase_add_test(tests, a_name_without_an_ending_is_numbered_at_its_end);
    tcase_add_test(tests, a_failed_run_leaves_the_earlier_result_alone);
    tcase_add_test(tests, a_second_run_is_refused_and_disturbs_nothing);
    tcase_add_test(tests, a_dead_runs_folder_is_taken_over);
    tcase_add_test(tests, impossible_places_are_refused);
    tcase_add_test(tests, a_result_larger_than_the_disk_is_refused);
    tcase_add_test(tests, a_finished_result_that_cannot_be_named_is_kept);
}
