#include "support.h"

#include <string.h>

#include "base/numbers.h"
#include "store/request.h"

// Today's keys, and one that a later release adds. It is on by default, and runs did without it.
static KeyTable later_keys(void) {
    Key *keys = arena_alloc(arena, config_key_count + 1, sizeof *keys, err);
    memcpy(keys, config_keys, config_key_count * sizeof *keys);
    keys[config_key_count] = (Key){"mcmc",     "polish", offsetof(Config, output.log_likelihood),
                                   KEY_SWITCH, "yes",    .former = "no"};
    return (KeyTable){keys, config_key_count + 1};
}

static const StoredSettings stored = {
    .request = "model\taa\nmcmc.chains\tauto\nmcmc.draws\t10\nmcmc.slices\tauto\n",
    .identity = "model\taa\nmcmc.chains\t64\nmcmc.draws\t10\nmcmc.slices\t8\n"};

// `given` is the one key that the user set.
static Answer ask(StoredSettings settings, const char *lines, const char *given) {
    Config config = {.given = {&(Entry){.name = given}, 1, 1}};
    Answer answer;
    const char *request = arena_printf(arena, err, "model\taa\n%s", lines);
    assert_ok(request_compare(arena, later_keys(), settings, request, &config, &answer, err));
    return answer;
}

static const char *changes(Answer answer) {
    return identity_describe(arena, &answer.changes, ", now ", err);
}

#define USUAL "mcmc.chains\tauto\nmcmc.draws\t10\nmcmc.slices\tauto\n"

START_TEST(a_key_that_stored_work_lacks_means_what_its_release_did) {
    Answer answer = ask(stored, USUAL "mcmc.polish\tyes\n", "");
    ck_assert_str_eq(changes(answer), "");
    Config config = {.output.log_likelihood = true};
    assert_ok(request_adopt(arena, later_keys(), answer.choices, &config, err));
    ck_assert(!config.output.log_likelihood);
    ck_assert_uint_eq(config.mcmc.chains, 64);
    ck_assert_uint_eq(config.mcmc.slices, 8);

    ck_assert_str_eq(changes(ask(stored, USUAL "mcmc.polish\tno\n", "mcmc.polish")), "");
    ck_assert_str_eq(changes(ask(stored, USUAL "mcmc.polish\tyes\n", "mcmc.polish")),
                     "\n  mcmc.polish: no, now yes");
}
END_TEST

START_TEST(a_section_that_was_off_is_not_taken_for_new_keys) {
    ck_assert_str_eq(changes(ask(stored, USUAL "anneal.patience\t0\n", "anneal.patience")),
                     "\n  anneal.patience: none, now 0");
}
END_TEST

START_TEST(the_value_that_auto_chose_may_be_typed_but_no_other) {
    const char *rest = "mcmc.draws\t10\nmcmc.slices\tauto\n";
    ck_assert_str_eq(
        changes(ask(stored, arena_printf(arena, err, "mcmc.chains\t64\n%s", rest), "mcmc.chains")),
        "");
    ck_assert_str_eq(
        changes(ask(stored, arena_printf(arena, err, "mcmc.chains\t8\n%s", rest), "mcmc.chains")),
        "\n  mcmc.chains: auto, now 8");
}
END_TEST

START_TEST(another_device_chooses_its_own_layout) {
    StoredSettings elsewhere = stored;
    elsewhere.is_elsewhere = true;
    const char *request = "mcmc.chains\tauto\nmcmc.draws\t10\nmcmc.slices\t2\n";
    Answer answer = ask(elsewhere, request, "mcmc.slices");
    ck_assert_str_eq(changes(answer), "");
    ck_assert_str_eq(answer.choices, "mcmc.chains\t64\n");
    ck_assert_str_eq(changes(ask(stored, request, "mcmc.slices")), "\n  mcmc.slices: auto, now 2");
}
END_TEST

START_TEST(a_length_may_only_grow) {
    Answer longer = ask(stored, "mcmc.chains\tauto\nmcmc.draws\t11\n", "mcmc.draws");
    ck_assert(longer.is_longer && longer.changes.count == 0);
    Answer shorter = ask(stored, "mcmc.chains\tauto\nmcmc.draws\t9\n", "mcmc.draws");
    ck_assert(!shorter.is_longer);
    ck_assert_str_eq(changes(shorter), "\n  mcmc.draws: 10, now 9");
}
END_TEST

// Otherwise a key that stored work lacks would seem to have changed.
START_TEST(every_default_is_spelt_as_an_identity_spells_it) {
    static const char *const kinds[] = {"posterior", "world", "trial", "chain"};
    Config config;
    write_file("m.ini", "[model]\nfile = m.cl\n[evolve]\nislands = 1\n[anneal]\npatience = 0\n");
    assert_ok(config_read(arena, "m.ini", NULL, &config, err));
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        DifferenceList differences;
        const char *identity = identity_of_settings(arena, &config, kinds[i], err);
        assert_ok(identity_compare(arena, ALL_KEYS, "\nevolve.islands\t1\nanneal.patience\t0\n",
                                   identity, &differences, err));
        for (size_t k = 0; k < differences.count; k++) {
            const Key *key = key_named(ALL_KEYS, differences.items[k].part);
            ck_assert_msg(key->former || !differences.items[k].after, "%s", key->name);
        }
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_key_that_stored_work_lacks_means_what_its_release_did);
    tcase_add_test(tests, a_section_that_was_off_is_not_taken_for_new_keys);
    tcase_add_test(tests, the_value_that_auto_chose_may_be_typed_but_no_other);
    tcase_add_test(tests, another_device_chooses_its_own_layout);
    tcase_add_test(tests, a_length_may_only_grow);
    tcase_add_test(tests, every_default_is_spelt_as_an_identity_spells_it);
}
