// The table of keys. To add one, add a row to keys.c and a member to Config.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Each with the type of its member. Where the default is "auto", that word leaves the member zero.
typedef enum {
    KEY_COUNT,       // size_t, from `low` to `high`
    KEY_SEED,        // uint64_t
    KEY_FRACTION,    // double, strictly between 0 and 1
    KEY_SWITCH,      // bool
    KEY_KEYWORD,     // an enum, in the order of `words`
    KEY_WORD,        // const char *, in lower case; `words` only documents it, and "auto" is kept
    KEY_TEXT,        // const char *
    KEY_INPUT_PATH,  // const char *, written relative to the INI file
    KEY_INPUT_PATHS, // StringList, likewise
    KEY_NAMES,       // StringList, empty for "all"
    KEY_ENTRIES,     // EntryList: the whole section, whose keys are the model's names
} KeyType;

typedef struct {
    const char *section, *name;
    size_t offset; // in Config
    KeyType type;
    const char *fallback; // the default as a user would write it, or NULL
    const char *meaning;
    uint64_t low, high;
    const char *words; // "single, double"
} Key;

// The rows of one section are together.
extern const Key config_keys[];
extern const size_t config_key_count;
