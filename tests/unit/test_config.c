#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/numbers.h"
#include "config/value.h"

#define MODEL "[model]\nfile = m.cl\n"

static Config config;

static bool read_with(const char *text, const char *override) {
    mkdir("configs", 0700);
    write_file("configs/run.ini", text);
    StringList overrides = {&override, override != NULL, 1};
    return config_read(arena, "configs/run.ini", &overrides, &config, err);
}

static const char *settings(void) {
    const char *text = config_text(arena, &config, "posterior", err);
    assert_ok(text);
    return text;
}

START_TEST(only_the_model_is_required) {
    assert_ok(read_with(MODEL, NULL));
    ck_assert_str_eq(config.model.file, "configs/m.cl");
    ck_assert_str_eq(config.output.file, "run.h5");
    ck_assert_str_eq(config.mcmc.sampler, "auto");
    ck_assert(config.run.seed == 1 && config.mcmc.warmup == COUNT_AUTO && config.mcmc.draws == 0);
    ck_assert(config.mcmc.thin == 0 && config.mcmc.max_depth == 10 &&
              config.mcmc.max_steps == 1024);
    ck_assert(!config.mcmc.chains && !config.mcmc.slices && config.mcmc.target_accept == 0);
    ck_assert(!config.device.platform && !config.output.save.count &&
              !config.output.log_likelihood);
    ck_assert(config.device.precision == PRECISION_AUTO && config.device.shared == SPACE_AUTO);
    assert_refused(read_with("", NULL), "configs/run.ini: no model is named");
}
END_TEST

START_TEST(every_type_of_key_is_read) {
    assert_ok(read_with(MODEL
                        "data = a.csv, \"b, c.json\", /d.h5\n"
                        "[device]\nplatform = NVIDIA CUDA\nprecision = Double\nshared = local\n"
                        "[run]\nseed = 18446744073709551615\n"
                        "[mcmc]\nsampler = NUTS\nwarmup = 0\ndraws = 1e6\ntarget_accept = .95\n"
                        "metric = diagonal\n"
                        "[output]\nfile = out#1.h5\nsave = mu, tau\nlog_likelihood = TRUE\n",
                        NULL));
    ck_assert_str_eq(config.model.data.items[1], "configs/b, c.json");
    ck_assert_str_eq(config.model.data.items[2], "/d.h5");
    ck_assert_str_eq(config.device.platform, "NVIDIA CUDA");
    ck_assert(config.device.precision == PRECISION_DOUBLE && config.device.shared == SPACE_LOCAL);
    ck_assert_uint_eq(config.run.seed, UINT64_MAX);
    ck_assert_str_eq(config.mcmc.sampler, "nuts");
    ck_assert(config.mcmc.warmup == 0 && config.mcmc.draws == 1000000);
    ck_assert(config.mcmc.target_accept == 0.95 && config.mcmc.metric == METRIC_DIAGONAL);
    ck_assert_str_eq(config.output.file, "out#1.h5");
    ck_assert_str_eq(config.output.save.items[1], "tau");
    ck_assert(config.output.log_likelihood);
    ck_assert_int_eq(config_origin(&config, "mcmc.draws").line, 13);
    ck_assert_int_eq(config_origin(&config, "mcmc.thin").line, 0);
}
END_TEST

static const char *const typed_files[] = {
    "\xEF\xBB\xBF[model]\r\nfile=m.cl\r\n[data]\r\ny=1, 2\r\n[mcmc]\r\nchains=4000\r\n",
    "[model]\rfile = m.cl\r[data]\ry = 1, 2\r[mcmc]\rchains = 4e3",
    "  [ Model ] ; first\n\tFILE = m.cl\n  [DATA]\n    y = 1, 2\n\n \n[mcmc]\n  Chains: 4000  \n",
    "# it's\n[model]\nfile=m.cl\n[data]#\ny = 1, 2 # it's\n[mcmc]\nchains=4000; all\nmax_depth=10#",
    "[model]\nfile = \"m.cl\" ; \"\n[data]\ny = '1, 2'\n[mcmc]\nchains = \"4000\"\nslices = AUTO\n",
};

START_TEST(files_as_people_type_them_read_alike) {
    assert_ok(read_with(MODEL "[data]\ny = 1, 2\n[mcmc]\nchains = 4000\n", NULL));
    const char *clean = settings();
    assert_ok(read_with(typed_files[_i], NULL));
    ck_assert_str_eq(settings(), clean);
}
END_TEST

START_TEST(a_list_continues_after_a_comma) {
    assert_ok(read_with(MODEL
                        "[data]\nX =\n  1, 2, ; first row\n\n  3, 4,\ny = [[1],\n[2]]\nz = 5,\n"
                        "[run]\n",
                        NULL));
    ck_assert_str_eq(config.data.items[0].value, "1, 2,\n\n3, 4,");
    ck_assert_int_eq(config.data.items[0].origin.line, 5);
    ck_assert_str_eq(config.data.items[1].value, "[[1],\n[2]]");
    ck_assert_str_eq(config.data.items[2].value, "5,");
}
END_TEST

START_TEST(long_lines_are_read_whole_or_refused) {
    assert_ok(read_with(
        arena_printf(arena, err, MODEL "[run]\n; %0190d seed=5\n[data]\ny = %065532d\n", 0, 7),
        NULL));
    ck_assert_uint_eq(config.run.seed, 1);
    ck_assert_uint_eq(strlen(config.data.items[0].value), 65532);
    assert_refused(read_with(arena_printf(arena, err, MODEL "[data]\ny = %065533d\n", 7), NULL),
                   "run.ini:4: the line is longer than the limit of 64 KiB");
    assert_refused(read_with(arena_printf(arena, err, MODEL "[data]\ny%0300d = 1\n", 7), NULL),
                   "run.ini:4: the name is longer");
}
END_TEST

static const struct {
    const char *text, *override, *message;
} mistakes[] = {
    {MODEL "[mcmc]\nchians = 4\n", NULL,
     ":4: unknown key 'chians' in [mcmc]; did you mean 'chains'?"},
    {MODEL "[mcmc]\nseed = 4\n", NULL,
     ":4: unknown key 'seed' in [mcmc]; did you mean 'seed' in [run]?"},
    {MODEL "[mcnc]\n", NULL, ":3: unknown section [mcnc]; did you mean [mcmc]?"},
    {"draws = 4\n" MODEL, NULL,
     ":1: the key 'draws' has no section; did you mean 'draws' in [mcmc]?"},
    {MODEL "File = n.cl\n", NULL, ":3: 'file' is repeated; line 2"},
    {MODEL "[sizes]\nN = 1\nn = 1\nN = 1\n", NULL, ":6: 'N' is repeated; line 4"},
    {MODEL "[run]\n[Model]\n", NULL, ":4: [Model] is repeated; move its keys under line 1"},
    {MODEL "[run\n", NULL, ":3: a heading is [name]"},
    {MODEL "[run] seed = 2\n", NULL, ":3: a heading is [name]"},
    {MODEL "[data]\ny = 1, 2\n  3, 4\n", NULL, ":5: expected 'key = value'"},
    {MODEL "[data]\ny[0] = 1\n", NULL, ":4: expected 'key = value'"},
    {MODEL "[data]\nmy y = 1\n", NULL, ":4: 'my y' cannot be a name"},
    {MODEL "data = \"a.csv\n", NULL, ":3: a quote is not closed"},
    {MODEL "data = a.csv,, b.csv\n", NULL, ":3: item 2 of the list is empty"},
    {MODEL "[run]\nseed =\n[mcmc]\n", NULL, ":4: run.seed has no value"},
    {MODEL "[run]\nseed\xC2\xA0= 2\n", NULL, ":4: the line has a no-break space"},
    {MODEL "[mcmc]\ndraws = 1,000\n", NULL, "no thousands separator"},
    {MODEL "[mcmc]\ndraws = 1.000\n", NULL, "no thousands separator"},
    {MODEL "[mcmc]\ntarget_accept = 0,9\n", NULL, "a decimal point"},
    {MODEL, "mcmc.max_steps=auto",
     "command line: max_steps must be a whole number from 1 to 2147483647, not 'auto'"},
    {MODEL, "mcmc.chains=0", "from 1 to 2147483647, or auto, not '0'"},
    {MODEL, "mcmc.chains=2147483648", "from 1 to 2147483647"},
    {MODEL, "mcmc.max_depth=21", "from 1 to 20"},
    {MODEL, "mcmc.target_accept=1", "above 0 and below 1"},
    {MODEL, "mcmc.target_accept=nan", "above 0 and below 1"},
    {MODEL, "run.seed=-1", "from 0 to 18446744073709551615"},
    {MODEL, "device.precision=half", "one of auto, single, double, not 'half'"},
    {MODEL, "output.log_likelihood=maybe", "yes or no"},
    {MODEL, "seed=2", "did you mean 'run.seed'?"},
    {MODEL, "run.seed", "expected section.key=value"},
    {MODEL, "output.file=a\nb", "one line"},
};

START_TEST(a_mistake_is_named_with_its_line) {
    assert_refused(read_with(mistakes[_i].text, mistakes[_i].override), mistakes[_i].message);
}
END_TEST

START_TEST(overrides_win_and_start_from_the_working_directory) {
    assert_ok(read_with(MODEL, "MODEL.file=n.cl"));
    ck_assert_str_eq(config.model.file, "n.cl");
    assert_ok(read_with(MODEL "data = a.csv\n", "model.data=b.csv"));
    ck_assert_uint_eq(config.model.data.count, 1);
    assert_ok(read_with(MODEL "[data]\nsigma = @s.csv\n", "data.sigma=1,2,3"));
    ck_assert_uint_eq(config.data.count, 1);
    ck_assert_str_eq(config.data.items[0].value, "1,2,3");
    ck_assert_str_eq(config.data.items[0].origin.file, "command line");
    ck_assert_ptr_null(config.data.items[0].relative_to);
}
END_TEST

START_TEST(the_stored_text_works_from_another_folder) {
    assert_ok(read_with(MODEL "data = 'a, b.csv'\n[sizes]\nN = 3\n[data]\nX = @\"c:d.csv\":u,v\n"
                              "y = 1,\n2\n[mcmc]\nwarmup = 0\ntarget_accept = 0.85\n",
                        "init.mu=0"));
    const char *text = settings();
    char folder[4096];
    ck_assert_ptr_nonnull(getcwd(folder, sizeof folder));
    ck_assert(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    assert_ok(read_with(text, NULL));
    ck_assert_str_eq(settings(), text);
    ck_assert_str_eq(config.model.data.items[0],
                     arena_printf(arena, err, "%s/configs/a, b.csv", folder));
    Reference reference;
    assert_ok(entry_reference(arena, &config.data.items[0], &reference, err));
    ck_assert_str_eq(reference.path, arena_printf(arena, err, "%s/configs/c:d.csv", folder));
    ck_assert_str_eq(reference.part, "u,v");
    ck_assert(config.mcmc.warmup == 0 && config.mcmc.target_accept == 0.85 &&
              config.init.count == 1);
}
END_TEST

START_TEST(any_value_survives_the_stored_text) {
    static const char alphabet[] = "ab1 ,;#\"'=:[]\\%";
    uint64_t state = 2;
    for (int trial = 0; trial < 500; trial++) {
        char value[8] = {0};
        for (size_t i = 0; i <= (size_t)trial % 7; i++)
            value[i] = alphabet[(size_t)(next_uniform(&state) * (double)strlen(alphabet))];
        const char *key = trial % 2 ? "output.file" : "data.g";
        if (!read_with(MODEL, arena_printf(arena, err, "%s=%s", key, value))) {
            assert_contains(err->message, "has no value");
            continue;
        }
        const char *given = trial % 2 ? config.output.file : config.data.items[0].value;
        assert_ok(read_with(settings(), NULL));
        ck_assert_str_eq(trial % 2 ? config.output.file : config.data.items[0].value, given);
    }
}
END_TEST

START_TEST(a_kind_stores_and_takes_only_its_own_keys) {
    assert_ok(read_with(MODEL "[world]\ngenomes = Random\n", NULL));
    ck_assert(!config.world.genomes && isnan(config.evolve.crossover));
    ck_assert(config_has(&config, "world") && config_has(&config, "world.genomes"));
    ck_assert(!config_has(&config, "world.genome") && !config_has(&config, "evolve"));
    const char *text = config_text(arena, &config, "world", err);
    ck_assert(strstr(text, "genomes = random") && !strstr(text, "[evolve]") &&
              !strstr(text, "[mcmc]"));
    assert_refused(config_check_kind(&config, "chain", err), "run.ini:4: m.cl is a chain model");

    assert_ok(read_with(text, "evolve.crossover=0"));
    assert_ok(read_with(config_text(arena, &config, "world", err), NULL));
    assert_ok(config_check_kind(&config, "world", err));
    ck_assert(config.evolve.crossover == 0 && isnan(config.evolve.mutation));

    assert_ok(read_with(MODEL, "mcmc.metric=dense"));
    assert_refused(config_check_kind(&config, "chain", err), "no use for 'metric' in [mcmc]");
    assert_ok(read_with(config_text(arena, &config, "chain", err), NULL));
    assert_ok(config_check_kind(&config, "chain", err));
}
END_TEST

static char *manual_path;

START_TEST(the_manual_holds_the_reference) {
    char *reference;
    size_t length;
    FILE *stream = open_memstream(&reference, &length);
    ck_assert_ptr_nonnull(stream);
    fputs("starts here. -->\n\n", stream);
    config_write_reference(stream);
    fputs("\n<!-- The output", stream);
    ck_assert_int_eq(fclose(stream), 0);
    ck_assert_msg(manual_path, "run this test from the top folder, or through make check");
    const char *manual = file_read_text(arena, manual_path, (Origin){0}, 1000000, err);
    assert_ok(manual);
    ck_assert_msg(strstr(manual, reference),
                  "paste the output of simrun --help-config into docs/reference/configuration.md");
    free(reference);
}
END_TEST

void add_tests(TCase *tests) {
    char path[4096];
    const char *top = getenv("srcdir"); // set by make check
    snprintf(path, sizeof path, "%s/docs/reference/configuration.md", top ? top : ".");
    manual_path = realpath(path, NULL);

    tcase_add_test(tests, only_the_model_is_required);
    tcase_add_test(tests, every_type_of_key_is_read);
    tcase_add_loop_test(tests, files_as_people_type_them_read_alike, 0, LENGTH(typed_files));
    tcase_add_test(tests, a_list_continues_after_a_comma);
    tcase_add_test(tests, long_lines_are_read_whole_or_refused);
    tcase_add_loop_test(tests, a_mistake_is_named_with_its_line, 0, LENGTH(mistakes));
    tcase_add_test(tests, overrides_win_and_start_from_the_working_directory);
    tcase_add_test(tests, the_stored_text_works_from_another_folder);
    tcase_add_test(tests, any_value_survives_the_stored_text);
    tcase_add_test(tests, a_kind_stores_and_takes_only_its_own_keys);
    tcase_add_test(tests, the_manual_holds_the_reference);
}
