#include "support.h"

#include <math.h>
#include <sys/stat.h>

#include "device/catalog.h"
#include "device/compiler_log.h"
#include "device/host_memory.h"
#include "device/natives.h"
#include "device/opencl.h"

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
    source.origin =
        (Origin){.file = "my model.cl", .line = 17, .column = 6, .text = "  x = dot(y);\n"};
    source_printf(&source, "  x = simrun_model_dot(y);\n");
    source.origin = (Origin){0};
    source_printf(&source, "int more;\n");
    char *log = arena_printf(arena, err, "%s", driver_logs[_i]);
    ck_assert(!compiler_log_refuse(arena, log, &source, err));
    ck_assert_str_eq(err->message,
                     "my model.cl:17: call to 'dot' is ambiguous\n    x = dot(y);\n        ^");
}
END_TEST

START_TEST(a_log_without_places_is_shown_whole) {
    Source source = source_new(arena);
    char log[] = "ptxas fatal: Unresolved extern function 'f'";
    assert_refused(compiler_log_refuse(arena, log, &source, err), "Unresolved extern function 'f'");
}
END_TEST

static DeviceInfo posing_as_gpu(void) {
    Catalog catalog;
    const DeviceInfo *found;
    ck_assert(catalog_read(arena, &catalog, err));
    ck_assert(catalog_choose(arena, &catalog, &(Config){0}, &found, err));
    DeviceInfo info = *found;
    info.is_gpu = true;
    return info;
}

// Only a GPU's waits are slept through.
START_TEST(a_slow_kernel_is_slept_through_and_still_finishes_first) {
    DeviceInfo info = posing_as_gpu();
    Source source = source_new(arena);
    source_printf(&source, "kernel void count(volatile global uint *total, uint times) {\n"
                           "    while (times--) ++*total;\n}\n");
    Device *device;
    Program *program;
    Kernel *kernel;
    Buffer *total;
    ck_assert(device_open(arena, &info, NULL, &device, err));
    ck_assert(program_build(device, &source, "", &program, err));
    ck_assert(program_kernel(program, "count", &kernel, err));
    BufferRequest request = {&total, sizeof(uint32_t), "the total"};
    ck_assert(device_allocate(device, &request, 1, (Origin){0}, err));

    uint32_t times = 30000000, counted;
    const Argument arguments[] = {BUFFER_ARGUMENT(total), VALUE_ARGUMENT(times)};
    for (uint32_t launches = 1; launches <= 2; launches++) {
        ck_assert_int_eq(kernel->slow_waits > 0, launches > 1);
        ck_assert(kernel_launch(kernel, (Grid){1, 1}, arguments, 2, err));
        ck_assert(buffer_read(total, 0, sizeof counted, &counted, err));
        ck_assert_uint_eq(counted, launches * times);
    }
    device_close(device);
}
END_TEST

static void compute_exactly(NativeValues values) {
    natives_write_arguments(values);
    for (size_t i = 0; i < NATIVE_POINTS; i++) {
        values[0][i] = (float)exp((double)values[0][i]);
        values[1][i] = 1 / values[1][i];
        values[2][i] = (float)log2((double)values[2][i]);
        values[3][i] = (float)sin((double)values[3][i]);
        values[4][i] = (float)cos((double)values[4][i]);
    }
}

START_TEST(native_functions_of_16_bits_do_not_serve) {
    static const char *const names[] = {"exp", "recip", "log2", "sin", "cos"};
    static NativeValues values;
    compute_exactly(values);
    ck_assert_ptr_null(natives_judge(values).name);
    for (size_t i = 0; i < NATIVE_POINTS; i++)
        values[_i][i] *= 1 + 0x1p-16F;
    assert_contains(natives_judge(values).name, names[_i]);
}
END_TEST

START_TEST(native_functions_must_keep_infinities_and_nans) {
    static NativeValues values;
    compute_exactly(values);
    for (size_t i = 0; i < NATIVE_POINTS; i++)
        if (_i ? isnan(values[0][i]) : isinf(values[0][i]))
            values[0][i] = 3e38F;
    assert_contains(natives_judge(values).name, "native_exp");
}
END_TEST

// Each native_ function is made an error, so the source builds only if it calls none of them.
START_TEST(the_library_calls_native_functions_only_where_they_serve) {
    static const char *const names[] = {"exp", "recip", "log2", "sin", "cos"};
    DeviceInfo info = posing_as_gpu();
    Source source = source_new(arena);
    for (size_t i = 0; i < NATIVE_FUNCTIONS; i++)
        source_printf(&source, "#undef native_%s\n#define native_%s(x) unmeasured\n", names[i],
                      names[i]);
    source_include(&source, "simrun/library.h");
    Text options = {.arena = arena};
    bool serve = _i || info.has_bounded_natives;
    program_write_options(&info, (Dialect){SCALAR_FLOAT, SPACE_PRIVATE, serve}, &options);
    Device *device;
    Program *program;
    ck_assert(device_open(arena, &info, NULL, &device, err));
    bool built = program_build(device, &source, options.chars, &program, err);
    device_close(device);
    if (serve)
        assert_refused(built, "unmeasured");
    else
        ck_assert_msg(built, "%s", err->message);
}
END_TEST

START_TEST(a_control_groups_limit_is_the_least_on_the_way_up) {
    ck_assert(mkdir("job", 0777) == 0 && mkdir("job/step", 0777) == 0 &&
              mkdir("memory", 0777) == 0);
    write_file("job/memory.max", "4000\n");
    write_file("job/step/memory.max", "max\n");
    write_file("memory/memory.limit_in_bytes", "3000\n");
    write_file("second", "0::/job/step\n");
    ck_assert(cgroup_memory_limit("second", ".") == 4000);
    write_file("first", "5:cpu:/job\n4:memory:/hidden\n");
    ck_assert(cgroup_memory_limit("first", ".") == 3000);
    write_file("free", "0::/\n");
    ck_assert(isinf(cgroup_memory_limit("free", ".")));
    ck_assert(isinf(cgroup_memory_limit("missing", ".")));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, devices_are_chosen_by_number_or_name_with_gpus_first);
    tcase_add_test(tests, a_wrong_choice_prints_the_list);
    tcase_add_loop_test(tests, each_drivers_errors_point_at_the_authors_line, 0, 3);
    tcase_add_test(tests, a_log_without_places_is_shown_whole);
    tcase_add_test(tests, a_slow_kernel_is_slept_through_and_still_finishes_first);
    tcase_add_loop_test(tests, native_functions_of_16_bits_do_not_serve, 0, NATIVE_FUNCTIONS);
    tcase_add_loop_test(tests, native_functions_must_keep_infinities_and_nans, 0, 2);
    tcase_add_loop_test(tests, the_library_calls_native_functions_only_where_they_serve, 0, 2);
    tcase_add_test(tests, a_control_groups_limit_is_the_least_on_the_way_up);
}
