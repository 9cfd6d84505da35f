#include "report/trial_weight.h"

#include <string.h>

bool read_histogram_weight(Arena *arena, Reader *reader, const char **weight, Error *err) {
    static const char key[] = "\nweight = ";
    const char *configuration = "";
    *weight = NULL;
    TRY(reader_get_text(reader, "configuration", &configuration, err));
    const char *section = strstr(configuration, "\n[trial]\n");
    const char *line = section ? strstr(section, key) : NULL;
    const char *next_section = section ? strstr(section + 1, "\n[") : NULL;
    if (!line || (next_section && next_section < line))
        return true;
    line += strlen(key);
    return (*weight = arena_strndup(arena, line, strcspn(line, "\n"), err)) != NULL;
}
