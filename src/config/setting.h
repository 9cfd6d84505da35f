// One key's value: from text into its member of Config, and back.
#pragma once

#include "base/text.h"
#include "config/config.h"
#include "config/keys.h"

// Marks the key's member of a zeroed Config as unset.
void setting_clear(const Key *key, Config *config);

// `entry` holds the value as written, with any quotes.
MUST_USE bool setting_read(Arena *arena, const Key *key, const Entry *entry, Config *config,
                           Error *err);

// Whether the key has a bearing on this run of a model of that kind.
bool setting_is_in_use(const Key *key, const Config *config, const char *kind);

// Appends the key's lines. Input paths are made absolute with `folder`, the working directory.
MUST_USE bool setting_write(Text *text, const Key *key, const Config *config, const char *folder,
                            Error *err);

// The values that a key takes, in words.
typedef struct {
    char chars[128];
} KeyValues;

KeyValues setting_values(const Key *key);
