#include "support.h"

#include <hdf5_hl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/numbers.h"
#include "store/reader.h"
#include "store/result.h"

static Field vector_field(const char *name, ScalarType type, const char *axis, size_t length) {
    return (Field){
        .name = name,
        .type = type,
        .rank = 1,
        .axes = {{.name = axis, .length = length, .stride = scalar_size(type)}},
        .count = length,
        .origin = {.file = "model.cl", .line = 7},
    };
}

static LeadingAxes chain_and_draw(size_t chains, size_t draws, size_t batch_length) {
    return (LeadingAxes){2, {"chain", "draw"}, {chains, draws}, batch_length};
}

static Result *create(void) {
    Result *result;
    assert_ok(result_create(arena, "out.h5", &result, err));
    return result;
}

static StoredDrawsList reopen(Result *result, Reader **reader) {
    StoredDrawsList list;
    assert_ok(result_close(result, err));
    assert_ok(reader_open(arena, "out.h5", reader, err));
    assert_ok(reader_list_draws(*reader, "posterior", &list, err));
    return list;
}

// Writes each number's row-major position in the dataset, `step` draws at a time.
static bool write_positions(Variable *variable, LeadingAxes axes, size_t width, size_t step) {
    size_t chains = axes.lengths[0], draws = axes.lengths[1];
    uint32_t *values;
    TRY(NEW(arena, values, chains * step * width, err));
    for (size_t first = 0; first < draws; first += step) {
        size_t count = min_size(step, draws - first);
        for (size_t chain = 0; chain < chains; chain++)
            for (size_t i = 0; i < count * width; i++)
                values[chain * count * width + i] = (uint32_t)((chain * draws + first) * width + i);
        TRY(result_write(variable, first, count, values, err));
    }
    return true;
}

static const struct {
    size_t chains, draws, width, batch_length, step;
} shapes[] = {
    {1, 1, 1, 1, 1},           {4, 10, 3, 100, 10}, // one batch, longer than the run
    {5, 23, 2, 4, 4},                               // a short last batch
    {5, 23, 2, 4, 7},                               // writes that ignore the batches
    {1001, 250, 11, 100, 100},                      // several chunks of chains, the last one short
    {2, 3, 600000, 2, 2}, // one chain's batch is larger than the chunk cache
};

START_TEST(batches_of_any_shape_read_back_in_place) {
    size_t chains = shapes[_i].chains, draws = shapes[_i].draws, width = shapes[_i].width;
    LeadingAxes axes = chain_and_draw(chains, draws, shapes[_i].batch_length);
    Field field = vector_field("x", SCALAR_UINT, "N", width);
    Result *result = create();
    Variable *variable;
    assert_ok(result_add(result, "posterior", &axes, &field, &variable, err));
    assert_ok(write_positions(variable, axes, width, shapes[_i].step));

    Reader *reader;
    StoredDrawsList list = reopen(result, &reader);
    uint32_t *values;
    assert_ok(NEW(arena, values, chains * draws * width, err));
    DrawRange all = {0, chains, 1, 0, draws};
    assert_ok(reader_read_draws(list.items, all, SCALAR_UINT, values, err));
    size_t misplaced = 0;
    for (size_t i = 0; i < chains * draws * width; i++)
        misplaced += values[i] != i;
    ck_assert_uint_eq(misplaced, 0);

    DrawRange spaced = {0, divide_up(chains, 2), 2, draws - 1, 1};
    assert_ok(reader_read_draws(list.items, spaced, SCALAR_UINT, values, err));
    for (size_t i = 0; i < spaced.chains; i++)
        ck_assert_uint_eq(values[i * width], (2 * i * draws + draws - 1) * width);

    ck_assert_ptr_nonnull(list.items->map);
    Slab part = {{chains / 3, draws / 3, width / 2},
                 {chains - chains / 3, draws - draws / 3, width - width / 2}};
    assert_ok(reader_read_tile(list.items, &part, SCALAR_UINT, values, err));
    for (size_t chain = part.start[0]; chain < chains; chain++)
        for (size_t draw = part.start[1]; draw < draws; draw++)
            for (size_t i = part.start[2]; i < width; i++)
                misplaced += *values++ != (chain * draws + draw) * width + i;
    ck_assert_uint_eq(misplaced, 0);
    reader_close(reader);
}
END_TEST

START_TEST(types_labels_order_and_attributes_survive) {
    static const char *const names[] = {"g", "f", "e", "d", "c", "b", "a"};
    static const char *const labels[] = {"north", "Zürich, \"old\""};
    LeadingAxes axes = chain_and_draw(2, 3, 3);
    Result *result = create();
    for (ScalarType type = SCALAR_FLOAT; type <= SCALAR_BOOL; type++) {
        Field field = vector_field(names[type], type, "G", 2);
        field.axes[0].labels = labels;
        Variable *variable;
        assert_ok(result_add(result, "posterior", &axes, &field, &variable, err));
    }
    assert_ok(result_set_text(result, "sampler", "chees", err));
    assert_ok(result_set_text(result, "sampler", "nuts", err));
    assert_ok(result_set_count(result, "seed", UINT64_MAX, err));

    Reader *reader;
    StoredDrawsList list = reopen(result, &reader);
    ck_assert_uint_eq(list.count, LENGTH(names));
    for (ScalarType type = SCALAR_FLOAT; type <= SCALAR_BOOL; type++) {
        ck_assert_str_eq(list.items[type].field.name, names[type]);
        ck_assert_int_eq(list.items[type].field.type, type);
        ck_assert_str_eq(list.items[type].field.axes[0].labels[1], labels[1]);
    }
    const char *sampler = NULL;
    uint64_t seed = 0, absent = 5;
    assert_ok(reader_get_text(reader, "sampler", &sampler, err));
    assert_ok(reader_get_count(reader, "seed", &seed, err));
    assert_ok(reader_get_count(reader, "absent", &absent, err));
    ck_assert_str_eq(sampler, "nuts");
    ck_assert(seed == UINT64_MAX && absent == 5);
    reader_close(reader);
}
END_TEST

START_TEST(a_struct_is_stored_field_by_field) {
    int pairs[3][2] = {{1, 2}, {3, 4}, {5, 6}}, stored[3], single;
    Field fields[] = {vector_field("pairs_second", SCALAR_INT, "N", 3),
                      {.name = "draw", .type = SCALAR_INT, .count = 1, .offset = 2 * sizeof(int)}};
    fields[0].offset = sizeof(int);
    fields[0].axes[0].stride = sizeof pairs[0];
    Layout layout = {.fields = {fields, LENGTH(fields), LENGTH(fields)}};
    Result *result = create();
    assert_ok(result_put_struct(result, "constant_data", &layout, pairs, err));
    assert_ok(result_close(result, err));

    hid_t file = H5Fopen("out.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    ck_assert_int_ge(H5LTread_dataset_int(file, "constant_data/pairs_second", stored), 0);
    ck_assert_int_ge(H5LTread_dataset_int(file, "constant_data/draw", &single), 0);
    ck_assert(stored[0] == 2 && stored[1] == 4 && stored[2] == 6 && single == 3);
    H5Fclose(file);
}
END_TEST

START_TEST(colliding_names_are_refused_at_the_field) {
    static const struct {
        const char *name, *axis;
        size_t length;
        const char *message;
    } cases[] = {
        {"chain", "N", 2, "model.cl:7: the field 'chain' has the name of an axis"},
        {"x_dim_0", "N", 2, "model.cl:7: the field 'x_dim_0' has the name of an axis"},
        {"x", "N", 2, "model.cl:7: the field 'x' has the name of another field"},
        {"y", "x", 2, "model.cl:7: an axis of 'y' and another field"},
        {"y", "x_dim_0", 3, "model.cl:7: the axis 'x_dim_0' of 'y' has length 3, but 2"},
    };
    LeadingAxes axes = chain_and_draw(2, 3, 3);
    Field field = vector_field("x", SCALAR_FLOAT, "x_dim_0", 2);
    Result *result = create();
    Variable *variable;
    assert_ok(result_add(result, "posterior", &axes, &field, &variable, err));
    for (size_t i = 0; i < LENGTH(cases); i++) {
        field = vector_field(cases[i].name, SCALAR_FLOAT, cases[i].axis, cases[i].length);
        assert_refused(result_add(result, "posterior", &axes, &field, &variable, err),
                       cases[i].message);
    }
    result_abandon(result);
    result_abandon(result);
}
END_TEST

START_TEST(a_label_that_is_not_utf8_is_refused) {
    static const char *const labels[] = {"Bern", "Z\xFCrich"};
    Field field = vector_field("x", SCALAR_FLOAT, "G", 2);
    field.axes[0].labels = labels;
    Result *result = create();
    Variable *variable;
    assert_refused(result_add(result, "posterior", NULL, &field, &variable, err),
                   "of G is not UTF-8; save the data as UTF-8");
    result_abandon(result);
}
END_TEST

static bool write_a_megabyte(Result **result) {
    LeadingAxes axes = chain_and_draw(250, 100, 30);
    Field field = vector_field("x", SCALAR_UINT, "N", 10);
    Variable *variable;
    return result_create(arena, "out.h5", result, err) &&
           result_add(*result, "posterior", &axes, &field, &variable, err) &&
           write_positions(variable, axes, 10, 30) &&
           result_set_text(*result, "kind", "posterior", err) && result_close(*result, err);
}

// The limit on file size stands in for a disk that fills at each stage.
START_TEST(running_out_of_room_is_an_error) {
    static const rlim_t limits[] = {0, 3000, 100000, 700000, 1100000};
    struct rlimit usual;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    // No assertion until the limit is lifted: check writes each one to a file.
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limits[_i], usual.rlim_max});
    Result *result = NULL;
    bool written = write_a_megabyte(&result);
    result_abandon(result);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert(!written);
    ck_assert_int_eq(err->status, STATUS_FAILED);
    assert_contains(err->message, "cannot write 'out.h5': File too large");
}
END_TEST

START_TEST(only_results_of_a_known_format_open) {
    Reader *reader;
    assert_refused(reader_open(arena, "none.h5", &reader, err), "No such file");
    assert_refused(reader_open(arena, ".", &reader, err), "not an HDF5 file");
    write_file("run.ini", "[model]\n");
    assert_refused(reader_open(arena, "run.ini", &reader, err), "not an HDF5 file");
    H5Fclose(H5Fcreate("other.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT));
    assert_refused(reader_open(arena, "other.h5", &reader, err), "simrun did not write it");

    Result *result = create();
    assert_ok(result_set_count(result, "simrun_format", RESULT_FORMAT + 1, err));
    assert_ok(result_close(result, err));
    assert_refused(reader_open(arena, "out.h5", &reader, err), "use a newer simrun");
    ck_assert_int_eq(truncate("out.h5", 150), 0);
    assert_refused(reader_open(arena, "out.h5", &reader, err), "truncated");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, batches_of_any_shape_read_back_in_place, 0, LENGTH(shapes));
    tcase_add_test(tests, types_labels_order_and_attributes_survive);
    tcase_add_test(tests, a_struct_is_stored_field_by_field);
    tcase_add_test(tests, colliding_names_are_refused_at_the_field);
    tcase_add_test(tests, a_label_that_is_not_utf8_is_refused);
    tcase_add_loop_test(tests, running_out_of_room_is_an_error, 0, 5);
    tcase_add_test(tests, only_results_of_a_known_format_open);
}
