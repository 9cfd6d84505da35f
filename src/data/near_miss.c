#include "data/near_miss.h"

#include <ctype.h>
#include <string.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/spelling.h"

// Shorter names, such as x and y or lo and la, are one letter apart on purpose.
enum { SHORTEST_MISSPELT = 4 };

typedef struct {
    char chars[64];
    size_t length;
} Letters;

// The letters and digits in lower case, up to a unit in brackets.
static Letters letters_of(const char *name) {
    Letters letters = {0};
    for (; *name && !strchr("([", *name) && letters.length + 1 < sizeof letters.chars; name++)
        if (isalnum((unsigned char)*name) || *name & 0x80)
            letters.chars[letters.length++] = (char)tolower((unsigned char)*name);
    return letters;
}

static bool is_plural_of(const Letters *plural, const Letters *word) {
    size_t stem = word->length - (word->length > 1 && word->chars[word->length - 1] == 'y');
    return strncmp(plural->chars, word->chars, stem) == 0 &&
           word_among(plural->chars + stem, stem < word->length ? "ys ies" : "s es");
}

static bool are_numbered_apart(const Letters *a, const Letters *b) {
    size_t i = 0;
    while (a->chars[i] && a->chars[i] == b->chars[i])
        i++;
    return isdigit((unsigned char)a->chars[i]) && isdigit((unsigned char)b->chars[i]);
}

static bool is_near(const char *wanted, const char *name) {
    Letters a = letters_of(wanted), b = letters_of(name);
    if (strcmp(a.chars, b.chars) == 0 || is_plural_of(&a, &b) || is_plural_of(&b, &a))
        return b.length > 0;
    return max_size(a.length, b.length) >= SHORTEST_MISSPELT &&
           spelling_distance(a.chars, b.chars) == 1 && !are_numbered_apart(&a, &b);
}

// Whether another field, or a line under [data], reads the name.
static bool is_used(const DataSources *sources, const Input *file, const char *name) {
    if (layout_field(file->layout, name) || model_size(file->model, name))
        return true;
    for (size_t i = 0; i < sources->inputs.count; i++) {
        const Input *input = &sources->inputs.items[i];
        for (size_t k = 0; input->path && k < input->arrays.count; k++) {
            const Array *array = &input->arrays.items[k];
            const char *key = array->part ? path_name(array->part) : array->name;
            if (array->found && compare_loosely(key, name) == 0 &&
                is_same_file(input->path, file->path))
                return true;
        }
    }
    return false;
}

bool near_miss_check(const DataSources *sources, const Field *field, Error *err) {
    static const char stored[] = "constant_data/";
    for (size_t i = 0; i < sources->inputs.count; i++) {
        const Input *input = &sources->inputs.items[i];
        for (size_t k = 0; !input->is_reference && k < input->names.count; k++) {
            const char *name = input->names.items[k];
            name += strncmp(name, stored, strlen(stored)) == 0 ? strlen(stored) : 0;
            if (is_near(field->name, name) && !is_used(sources, input, name))
                return refuse(err, (Origin){.file = input->path},
                              "%s may be meant for the field %s, or be something else; under "
                              "[data], write %s = @%s:%.60s to read it, or %s = DEFAULT to keep "
                              "the default",
                              cell_text(&(Cell){.text = name}).chars, field->name, field->name,
                              path_name(input->path), name, field->name);
        }
    }
    return true;
}
