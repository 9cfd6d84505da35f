// What MuJoCo 2 reads otherwise than later versions do, or crashes on. Its model shows no trace of
// these, so they are looked for among the file's tags.
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/spelling.h"
#include "robot/mjcf/mjcf.h"

// These end a circle of includes, which MuJoCo will refuse.
enum { MOST_FILES = 256, MOST_BYTES = 256 << 20 };
enum { WORD_BYTES = 32, PATH_BYTES = 1024 };

typedef struct {
    char name[WORD_BYTES];
    const char *attributes, *end;
    Origin origin;
} Tag;

typedef struct {
    const Mjcf *file;
    size_t files, bytes;
    int depth, default_depth; // the second is 0 outside <default>
    bool is_urdf, is_continuous;
    int position_depth, velocity_depth; // of an open <default> that has such a servo, or 0
    Origin general;                     // of a default with its own gain or bias
    Origin turned;                      // of a default geom that is turned, but not by `quat`
    unsigned default_turns, all_turns;  // a bit for each way to give a geom's orientation
    bool has_servo;
} Survey;

// Copies the value, as far as it fits. False if the tag lacks the attribute.
static bool read_attribute(const Tag *tag, const char *name, char *value, size_t room) {
    for (const char *at = tag->attributes; (at += strspn(at, " \t\r\n")) < tag->end;) {
        size_t length = strcspn(at, " \t\r\n=>");
        const char *open = strpbrk(at, "\"'"), *close = open ? strchr(open + 1, *open) : NULL;
        TRY(close && close < tag->end);
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return snprintf(value, room, "%.*s", (int)(close - open - 1), open + 1) >= 0;
        at = close + 1;
    }
    return false;
}

static bool has(const Tag *tag, const char *name) {
    char value[WORD_BYTES];
    return read_attribute(tag, name, value, sizeof value);
}

static bool has_among(const Tag *tag, const char *name, const char *values) {
    char value[WORD_BYTES];
    return read_attribute(tag, name, value, sizeof value) && word_among(value, values);
}

static bool refuse_misread(Origin origin, const char *what, const char *remedy, Error *err) {
    return refuse(err, origin, "MuJoCo 2, which this simrun has, misreads %s; %s, or %s", what,
                  remedy, LATER_MUJOCO);
}

static bool check_urdf_tag(Survey *survey, const Tag *tag, Error *err) {
    if (word_among(tag->name, "mimic"))
        return refuse(err, tag->origin,
                      "<mimic> is a constraint, which simrun does not simulate; remove it");
    if (word_among(tag->name, "joint") && survey->depth == 1 && has(tag, "type")) {
        survey->is_continuous = has_among(tag, "type", "continuous");
        if (!has_among(tag, "type", "revolute continuous prismatic fixed floating planar"))
            return refuse_misread(tag->origin, "this type of joint", "check its spelling", err);
    }
    int bounds = word_among(tag->name, "limit") && survey->depth == 2
                     ? has(tag, "lower") + has(tag, "upper")
                     : 0;
    return bounds == 0 || (bounds == 2 && !survey->is_continuous) ||
           refuse_misread(tag->origin, "a limit with one bound, or on a continuous joint",
                          "remove lower and upper, which MuJoCo now ignores here", err);
}

static void note_turns(Survey *survey, const Tag *tag) {
    static const char *const ways[] = {"quat", "euler", "axisangle", "xyaxes", "zaxis"};
    for (unsigned way = 0; way < sizeof ways / sizeof *ways; way++) {
        if (!has(tag, ways[way]))
            continue;
        survey->all_turns |= 1U << way;
        if (survey->default_depth && way > 0)
            survey->default_turns |= 1U << way, survey->turned = tag->origin;
    }
}

static bool check_mjcf_tag(Survey *survey, const Tag *tag, Error *err) {
    if (word_among(tag->name, "compiler") &&
        (has_among(tag, "discardvisual", "true") || has_among(tag, "fitaabb", "true")))
        return refuse_misread(tag->origin, "discardvisual and fitaabb", "remove that", err);
    if (word_among(tag->name, "geom"))
        note_turns(survey, tag);
    bool is_position = word_among(tag->name, "position");
    bool is_servo = is_position || word_among(tag->name, "velocity");
    survey->has_servo |= is_servo;
    if (!survey->default_depth)
        return true;
    if (word_among(tag->name, "general") && (has(tag, "gainprm") || has(tag, "biasprm")))
        survey->general = tag->origin;
    int *depth = is_position ? &survey->position_depth : &survey->velocity_depth;
    if (is_servo && !*depth)
        *depth = survey->depth;
    return !survey->position_depth || !survey->velocity_depth ||
           refuse_misread(tag->origin, "a default with both <position> and <velocity>",
                          "give each a class of its own", err);
}

static void close_element(Survey *survey) {
    survey->depth--;
    int *depths[] = {&survey->default_depth, &survey->position_depth, &survey->velocity_depth};
    for (size_t i = 0; i < sizeof depths / sizeof *depths; i++)
        *depths[i] = *depths[i] > survey->depth ? 0 : *depths[i];
}

// The `>` that ends the tag or comment at `start`, or NULL.
static const char *find_end(const char *start) {
    if (strncmp(start, "<!--", 4) == 0)
        return (start = strstr(start, "-->")) ? start + 2 : NULL;
    while ((start = strpbrk(start, "\"'>")) && *start != '>')
        if (!(start = strchr(start + 1, *start)) || !*++start)
            return NULL;
    return start;
}

static bool survey_text(Survey *survey, const char *path, const char *text, Error *err);

// MuJoCo will name a file that cannot be read.
static bool survey_include(Survey *survey, const Tag *tag, Error *err) {
    char name[PATH_BYTES];
    Error unused;
    if (!read_attribute(tag, "file", name, sizeof name) || ++survey->files > MOST_FILES ||
        survey->bytes > MOST_BYTES)
        return true;
    const char *path = path_beside(survey->file->arena, survey->file->path, name, err);
    TRY(path);
    const char *text = mjcf_read_text(survey->file->arena, path, tag->origin, &unused);
    return !text || survey_text(survey, path, text, err);
}

static bool take_tag(Survey *survey, const Tag *tag, Error *err) {
    survey->is_urdf |= survey->depth == 0 && word_among(tag->name, "robot");
    TRY((survey->is_urdf ? check_urdf_tag : check_mjcf_tag)(survey, tag, err));
    TRY(survey->is_urdf || !word_among(tag->name, "include") || survey_include(survey, tag, err));
    survey->depth++;
    if (!survey->default_depth && word_among(tag->name, "default"))
        survey->default_depth = survey->depth;
    if (tag->end[-1] == '/')
        close_element(survey);
    return true;
}

static bool survey_text(Survey *survey, const char *path, const char *text, Error *err) {
    Tag tag = {.origin = {path, 1}};
    survey->bytes += strlen(text);
    for (const char *start, *at = text; (start = strchr(at, '<')) && (tag.end = find_end(start));
         at = tag.end) {
        for (; text < start; text++)
            tag.origin.line += *text == '\n';
        size_t length = strcspn(start + 1, " \t\r\n/>");
        snprintf(tag.name, sizeof tag.name, "%.*s", (int)length, start + 1);
        tag.attributes = start + 1 + length;
        if (start[1] == '/')
            close_element(survey);
        TRY(!isalpha((unsigned char)start[1]) || take_tag(survey, &tag, err));
    }
    return true;
}

bool mjcf_check_misread(const Mjcf *file, const char *text, Error *err) {
    Survey survey = {.file = file};
    TRY(survey_text(&survey, file->path, text, err));
    if (survey.default_turns && (survey.all_turns & (survey.all_turns - 1)))
        return refuse_misread(survey.turned, "a default orientation beside one of another form",
                              "write this one as quat", err);
    return !survey.general.file || !survey.has_servo ||
           refuse_misread(survey.general, "a default <general> beside <position> or <velocity>",
                          "write the servos as <general>", err);
}
