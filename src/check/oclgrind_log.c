// A finding is a line at the margin, and then indented ones. Those that give a place read
// "At line 12 (column 5) of FILE:". A race or a divergence has two.
#include "check/oclgrind_log.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { MOST_SHOWN = 5 };

static const struct {
    const char *words; // in the first line
    const char *meaning;
    const char *partner; // what leads up to a second place
    const char *remedy;
} faults[] = {
    {"exceeds static array size", "overrun: a subscript is outside its array", "", ""},
    {"Invalid read", "overrun: this reads outside its array", "", ""},
    {"Invalid write", "overrun: this writes outside its array", "", ""},
    {"data race", "race: one lane writes what another reads or writes", ", here and at ",
     "; put a sync_lanes() between the two, or give each lane its own elements"},
    {"divergence", "only some lanes reach this sync_lanes()", ", while others wait at ",
     "; all lanes of a chain must reach the same calls, equally often"},
};

typedef struct {
    const char *headline;
    size_t fault;
    Origin places[2]; // those in the author's files
    size_t place_count;
    bool is_in_library;
} Finding;

typedef LIST(Finding) FindingList;

static size_t fault_of(const char *headline) {
    size_t fault = 0;
    while (fault < LENGTH(faults) && !strstr(headline, faults[fault].words))
        fault++;
    return fault;
}

// The model's files go by their numbers, as "model0". The library only overruns what it is given.
static void add_place(const Model *model, const char *line, Finding *finding) {
    static const char start[] = "\tAt line ", of[] = " of model";
    const char *file = strstr(line, of);
    if (strncmp(line, start, strlen(start)) != 0)
        return;
    if (!file) {
        finding->is_in_library |= strstr(line, " of library:") != NULL;
        return;
    }
    size_t number = strtoul(file + strlen(of), NULL, 10);
    if (number < model->files.count && finding->place_count < LENGTH(finding->places))
        finding->places[finding->place_count++] =
            (Origin){.file = model->files.items[number].path,
                     .line = (int)strtol(line + strlen(start), NULL, 10)};
}

static bool read_findings(const Model *model, char *log, FindingList *findings, Error *err) {
    for (char *line; (line = strsep(&log, "\n"));) {
        if (*line && *line != '\t')
            TRY(LIST_PUSH(model->arena, findings,
                          ((Finding){.headline = line,
                                     .fault = fault_of(line),
                                     .places = {{model->files.items[0].path, 0}}}),
                          err));
        else if (findings->count)
            add_place(model, line, &findings->items[findings->count - 1]);
    }
    return true;
}

static bool is_same_place(Origin a, Origin b) {
    return a.file == b.file && a.line == b.line;
}

static void describe(const Finding *finding, Error *err) {
    const Origin *places = finding->places;
    if (finding->place_count)
        error_append(err, "%s:%d: ", places[0].file, places[0].line);
    else
        error_append(err, "%s: in a library function: ", places[0].file);
    error_append(err, "%s", faults[finding->fault].meaning);
    if (finding->place_count > 1 && !is_same_place(places[0], places[1]))
        error_append(err, "%s%s:%d", faults[finding->fault].partner, places[1].file,
                     places[1].line);
    error_append(err, "%s\n    Oclgrind: %s", faults[finding->fault].remedy, finding->headline);
}

bool oclgrind_log_check(const Model *model, char *log, Error *err) {
    FindingList findings = {0};
    TRY(read_findings(model, log, &findings, err));
    Origin shown[MOST_SHOWN];
    size_t count = 0;
    refuse(err, (Origin){0}, "%s", "");
    for (size_t i = 0; i < findings.count && count < MOST_SHOWN; i++) {
        const Finding *finding = &findings.items[i];
        bool is_new =
            finding->fault < LENGTH(faults) && (finding->place_count || finding->is_in_library);
        for (size_t k = 0; k < count; k++)
            is_new &= !is_same_place(shown[k], finding->places[0]) &&
                      !is_same_place(shown[k], finding->places[1]);
        if (!is_new)
            continue;
        error_append(err, "%s", count ? "\n" : "");
        describe(finding, err);
        shown[count++] = finding->places[0];
    }
    return count == 0;
}
