// The table of keys. To add one, add a row to keys.c and a member to Config.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Each with the type of its member. Where the default is "auto", that word leaves the member zero.
typedef enum {
    KEY_COUNT,       // size_t, from `low` to `high`; "auto" is COUNT_AUTO if `low` is 0
    KEY_SEED,        // uint64_t
    KEY_FRACTION,    // double, strictly between 0 and 1
    KEY_FRACTIONS,   // NumberList of those, rising
    KEY_NUMBER,      // double, from 0 to any `high`; "auto" leaves it NaN
    KEY_DURATION,    // double, in seconds; "none" leaves it infinite
    KEY_SWITCH,      // bool
    KEY_KEYWORD,     // an enum, in the order of `words`
    KEY_WORD,        // const char *, in lower case; `words` only documents it, and "auto" is kept
    KEY_TEXT,        // const char *
    KEY_INPUT_PATH,  // const char *, written relative to the INI file; NULL for a default
    KEY_INPUT_PATHS, // StringList, likewise
    KEY_NAMES,       // StringList, empty for the default
    KEY_ENTRIES,     // EntryList: the whole section, whose keys are the model's names
} KeyType;

// What a key's value does to a run, and so whether stored work can go on under another value.
typedef enum {
    BEARS_ON_NUMBERS,
    BEARS_ON_LENGTH,  // a larger value goes on from stored work
    BEARS_ON_LAYOUT,  // it changes only the rounding, and another device chooses it again
    BEARS_ON_NOTHING, // no number depends on it
} Bearing;

typedef struct {
    const char *section, *name;
    size_t offset; // in Config
    KeyType type;
    const char *fallback; // the default as a user would write it, or NULL
    // What runs did before the key, or its present default, was added, if that was something else.
    // Stored work that lacks the key, or has this value, goes on with it unless the user sets it.
    const char *former;
    Bearing bearing;
    const char *meaning;
    uint64_t low, high;
    const char *words;       // "single, double"
    const char *kinds;       // of model that use it, if fewer than use its section
    const char *switched_by; // "section.name" of a switch without which it has no effect, or NULL
    bool excludes_zero;
    bool needs_unit; // of time: to Slurm's users a plain number means minutes
} Key;

// The rows of one section are together.
extern const Key config_keys[];
extern const size_t config_key_count;

typedef struct {
    const Key *items;
    size_t count;
} KeyTable;

#define ALL_KEYS ((KeyTable){config_keys, config_key_count})

// The key "section.name". NULL if there is none, as for a name of the model's.
const Key *key_named(KeyTable keys, const char *name);

typedef struct {
    const char *name;
    const char *kinds; // of model that use it, between spaces; NULL for all
    bool is_switch;    // to set any of its keys changes what the run does
} Section;

Section key_section(const Key *key);

// The kinds of model that use the key, or NULL for all.
const char *key_kinds(const Key *key);

bool key_serves(const Key *key, const char *kind);
