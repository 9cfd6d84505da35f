#include "support.h"

#include "device/catalog.h"
#include "device/compiler_log.h"

static DeviceInfo cpu = {.name = "pthread-EPYC", .type = "CPU"};
static DeviceInfo gpus[] = {{.name = "NVIDIA H100", .type = "GPU", .is_gpu = true},
                            {.name = "NVIDIA RTX 4090", .type = "GPU", .is_gpu = true}};
static Platform platforms[] = {{"Portable Computing Language", {&cpu, 1, 1}},
                               {"NVIDIA CUDA", {gpus, 2, 2}}};

static const DeviceInfo *choose(const char *platform, const char *device) {
    Catalog catalog = {platforms, 2, 2};
    Config config = {.path = "a.ini", .device = {.platform = platform, .device = device}};
    const DeviceInfo *chosen;
    return catalog_choose(arena, &catalog, &config, &chosen, err) ? chosen : NULL;
}

START_TEST(devices_are_chosen_by_number_or_name_with_gpus_first) {
    ck_assert_ptr_eq(choose(NULL, NULL), &gpus[0]);
    ck_assert_ptr_eq(choose("0", NULL), &cpu);
    ck_assert_ptr_eq(choose("PoCL", NULL), &cpu);
    ck_assert_ptr_eq(choose("nvidia", "1"), &gpus[1]);
    ck_assert_ptr_eq(choose(NULL, "4090"), &gpus[1]);
    ck_assert_ptr_eq(choose(NULL, "epyc"), &cpu);
}
END_TEST

START_TEST(a_wrong_choice_prints_the_list) {
    assert_refused(choose("2", NULL), "no platform '2'");
    assert_contains(err->message, "device 1: NVIDIA RTX 4090");
    assert_refused(choose("0", "1"), "no device '1'");
}
END_TEST

static const char *const driver_logs[] = {
    "<kernel>:2:9: error: call to 'simrun_model_dot' is ambiguous\n  x = dot(y);\n      ^\n"
    "<kernel>:3:1: error: a consequence\n",
    "warning: /c/t.cl:1:1: unused\nerror: /c/t.cl:2:9: call to '_cl_dot' is ambiguous\n",
    "error: /c/t.cl:2:9 <Spelling=/c/h.h:80:21>: call to '_cl_dot' is ambiguous\n",
};

START_TEST(each_drivers_errors_point_at_the_authors_line) {
    Source source = source_new(arena);
    source_printf(&source, "int generated;\n");
    source.origin = (Origin){"my model.cl", 17};
    source_printf(&source, "  x = simrun_model_dot(y);\n");
    source.origin = (Origin){0};
    source_printf(&source, "int more;\n");
    char *log = arena_printf(arena, err, "%s", driver_logs[_i]);
    ck_assert(!compiler_log_refuse(arena, log, &source, err));
    ck_assert_str_eq(err->message, "my model.cl:17: call to 'dot' is ambiguous\n    x = dot(y);");
}
END_TEST

START_TEST(a_log_without_places_is_shown_whole) {
    Source source = source_new(arena);
    char log[] = "ptxas fatal: Unresolved extern function 'f'";
    assert_refused(compiler_log_refuse(arena, log, &source, err), "Unresolved extern function 'f'");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, devices_are_chosen_by_number_or_name_with_gpus_first);
    tcase_add_test(tests, a_wrong_choice_prints_the_list);
    tcase_add_loop_test(tests, each_drivers_errors_point_at_the_authors_line, 0, 3);
    tcase_add_test(tests, a_log_without_places_is_shown_whole);
}
