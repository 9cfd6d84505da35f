#include "support.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/text.h"
#include "config/sweep.h"

static Config base;
static Sweep sweep;

// The sweep's first line is line 4.
static bool read_with(const char *lines, const char *override) {
    mkdir("configs", 0700);
    write_file("configs/run.ini",
               arena_printf(arena, err, "[model]\nfile = m.cl\n[sweep]\n%s\n", lines));
    StringList overrides = {&override, override != NULL, 1};
    return config_read(arena, "configs/run.ini", &overrides, &base, err) &&
           sweep_read(arena, &base, &sweep, err);
}

static Config task(size_t number) {
    Config config;
    assert_ok(sweep_task(arena, &sweep, number, &config, err));
    return config;
}

static const char *values_of(const char *text) {
    assert_ok(read_with(arena_printf(arena, err, "data.x = %s", text), NULL));
    Text all = {.arena = arena};
    for (size_t i = 0; i < sweep.tasks; i++)
        text_printf(&all, "%s%s", i ? "|" : "", task(i).data.items[0].value);
    return all.chars;
}

START_TEST(tasks_are_all_combinations_with_the_last_key_fastest) {
    assert_ok(read_with("sizes.N = 8, 16\nMCMC.Sampler = NUTS, chees\nrun.seed = 1..3\n"
                        "[sizes]\nN = 4\nM = 2",
                        NULL));
    ck_assert_uint_eq(sweep.tasks, 12);
    for (size_t i = 0; i < sweep.tasks; i++) {
        Config config = task(i);
        ck_assert_uint_eq(config.run.seed, 1 + i % 3);
        ck_assert_str_eq(config.mcmc.sampler, i / 3 % 2 ? "chees" : "nuts");
        ck_assert_uint_eq(config.sizes.count, 2);
        ck_assert_str_eq(config.sizes.items[0].value, i / 6 ? "16" : "8");
        ck_assert_str_eq(config.output.file, arena_printf(arena, err, "run.task%zu.h5", i));
        ck_assert_int_eq(config_origin(&config, "run.seed").line, 6);
        ck_assert(sweep_only_reseeds(&sweep, i) == (i % 3 > 0));
        ck_assert_ptr_null(strstr(config_text(arena, &config, "posterior", err), "sweep"));
    }
}
END_TEST

START_TEST(values_are_items_lists_and_ranges) {
    static const char *const cases[][2] = {
        {"a, b,", "a|b"},
        {"-1..1, 7 ; comment", "-1|0|1|7"},
        {"1 .. 3", "1|2|3"},
        {"0.1..0.45 step 0.1", "0.1|0.2|0.3|0.4"},
        {"1e3..3e3 STEP 1e3", "1000|2000|3000"},
        {"3..1 step -1", "3|2|1"},
        {"2..2", "2"},
        {"[[1], [2]], [[3], [4]]", "[[1], [2]]|[[3], [4]]"},
        {"[1, 2] , [3,\n 4],\n[5]", "1, 2|3, 4|5"},
        {"\"1, 2\"", "1, 2"},
        {"'1..2', ['a]', b]", "1..2|'a]', b"},
        {"@../2.csv, [@t.csv:a,b]", "@../2.csv|@t.csv:a,b"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        ck_assert_str_eq(values_of(cases[i][0]), cases[i][1]);
}
END_TEST

static int below(int limit, uint64_t *state) {
    return (int)(next_uniform(state) * limit);
}

START_TEST(a_range_holds_the_numbers_that_a_list_would) {
    uint64_t state = 1;
    for (int round = 0; round < 200; round++) {
        int first = below(2001, &state) - 1000, step = 1 + below(99, &state);
        int count = 1 + below(9, &state), exponent = below(12, &state) - 8;
        assert_ok(
            read_with(arena_printf(arena, err, "data.x = %de%d..%de%d step %de%d", first, exponent,
                                   first + (count - 1) * step, exponent, step, exponent),
                      NULL));
        ck_assert_uint_eq(sweep.tasks, count);
        for (int i = 0; i < count; i++)
            ck_assert(strtod(sweep.keys.items[0].values.items[i], NULL) ==
                      strtod(arena_printf(arena, err, "%de%d", first + i * step, exponent), NULL));
    }
}
END_TEST

START_TEST(swept_paths_are_relative_to_where_they_were_written) {
    assert_ok(read_with("model.data = [a.csv, b.csv], \"c, d.csv\"", NULL));
    ck_assert_str_eq(task(0).model.data.items[1], "configs/b.csv");
    ck_assert_str_eq(task(1).model.data.items[0], "configs/c, d.csv");
    assert_ok(read_with("model.data = a.csv", "sweep.model.data=e.csv,f.csv"));
    ck_assert_str_eq(task(1).model.data.items[0], "f.csv");
}
END_TEST

START_TEST(one_value_on_the_command_line_ends_the_sweep_of_its_key) {
    assert_ok(read_with("run.seed = 1..3\ndata.x = 1, 2", "run.seed=9"));
    ck_assert(sweep.tasks == 2 && task(1).run.seed == 9);
    assert_ok(read_with("run.seed = 1..3", "run.seed=9"));
    ck_assert_str_eq(task(0).output.file, "run.h5");
    assert_ok(read_with("run.seed = 1..3", "output.file=a.b/out"));
    ck_assert_str_eq(task(2).output.file, "a.b/out.task2");
}
END_TEST

START_TEST(mistakes_name_their_line) {
    static const char *const cases[][2] = {
        {"seed = 1, 2", ":4: a swept key is written with its section"},
        {"run.sed = 1, 2", ":4: unknown key 'sed' in [run]; did you mean 'seed'?"},
        {"dat.x = 1", ":4: unknown section [dat]"},
        {"output.file = a, b", ":4: output.file cannot be swept"},
        {"sweep.x = 1", ":4: [sweep] cannot sweep itself"},
        {"run.seed = 1\nRun.Seed = 2", ":5: 'run.seed' is repeated; line 4"},
        {"run.seed =", ":4: run.seed has no values"},
        {"mcmc.draws = 10, 0", ":4: draws must be a whole number"},
        {"data.x = 1, , 2", ":4: value 2 of data.x is empty"},
        {"data.x = []", ":4: value 1 of data.x is empty"},
        {"data.x = [1, 2", ":4: write each list of data.x in one pair"},
        {"data.x = [1] [2]", ":4: write each list of data.x in one pair"},
        {"data.x = [[1], [2]", ":4: write each list of data.x in one pair"},
        {"data.x = 1..3, 2.0", ":4: data.x has the value 2 twice"},
        {"data.x = 1,5, 2,7", ":4: in data.x, only some commas"},
        {"data.x = 1...3", "is not a range"},
        {"data.x = 0.1..0.5", "needs a step"},
        {"data.x = 3..1", "never reaches its end"},
        {"data.x = 1..3 step 0", "never reaches its end"},
        {"data.x = 1..3 by 2", "write it as"},
        {"data.x = 1..1e300", "more than 15 digits"},
        {"data.x = 1..1e12", ":4: with data.x the sweep has more tasks than the limit"},
        {"data.x = 1..1000\ndata.y = 0..1000", ":5: with data.y the sweep has more tasks"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(read_with(cases[i][0], NULL), cases[i][1]);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, tasks_are_all_combinations_with_the_last_key_fastest);
    tcase_add_test(tests, values_are_items_lists_and_ranges);
    tcase_add_test(tests, a_range_holds_the_numbers_that_a_list_would);
    tcase_add_test(tests, swept_paths_are_relative_to_where_they_were_written);
    tcase_add_test(tests, one_value_on_the_command_line_ends_the_sweep_of_its_key);
    tcase_add_test(tests, mistakes_name_their_line);
}
