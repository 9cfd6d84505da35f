// The frames of a replay: each mark's arguments, and some of the recorded fields, at chosen steps.
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "report/page/distribution.h"
#include "report/page/plots.h"
#include "report/page/puppet.h"

enum {
    MOST_TRIALS = 8,
    MOST_FRAMES = 2000,
    AMPLE_FRAMES = 200, // further trials come only once each has so many
    LEAST_FRAMES = 10,  // shapes are left out rather than go below this,
    SWARM_FRAMES = 2,   // or below this if a mark would lose some of the agents
    LARGEST_SWARM = 4096,
    MOST_CHARTS = 24,
    MOST_CURVES = 6, // in one chart. A larger field has its quantiles instead
    QUANTILES = 5,
    MOST_SORTED = 1 << 16, // numbers of a field, evenly spaced
    COLOUR_BYTES = 9,
    SERIES_BYTES = 100, // around its numbers
};

// What fits in the page.
typedef struct {
    Scene scene;
    Puppet puppet;
    size_t trials, frames;
    size_t shapes; // of one mark
    size_t charts;
    const char *fault; // the first that evaluating a mark met
} Replay;

// One trial's numbers, each as [frame][element]. An argument that does not move has one frame.
typedef struct {
    size_t frames;
    double *steps;
    double *(*arguments)[MAX_MARK_ARGUMENTS]; // by mark
    double **charts;
    double *poses;
    Sorter sorter; // for the largest field
} Film;

static bool is_colour(const SceneMark *mark, size_t argument) {
    return argument == mark->argument_count - 1 && strcmp(mark->name, "DRAW_ARENA") != 0;
}

static bool is_heading(const SceneMark *mark, size_t argument) {
    return argument == 2 && word_among(mark->name, "DRAW_BOX DRAW_RAY");
}

static size_t shapes_of(const Replay *self, const SceneMark *mark) {
    return min_size(mark->elements.count, self->shapes);
}

static size_t curves_of(const Replay *self, size_t chart) {
    size_t count = self->scene.recorded.items[chart].field.count;
    return count > MOST_CURVES ? QUANTILES : count;
}

// The most that one trial can take.
static size_t trial_bytes(const Replay *self, size_t frames) {
    size_t bytes = frames * (11 + self->puppet.numbers * NUMBER_BYTES);
    for (size_t i = 0; i < self->charts; i++)
        bytes += SERIES_BYTES + frames * curves_of(self, i) * CODE_BYTES;
    for (size_t i = 0; i < self->scene.marks.count; i++) {
        const SceneMark *mark = &self->scene.marks.items[i];
        for (size_t k = 0; k < mark->argument_count; k++)
            bytes += SERIES_BYTES + (mark->arguments[k].moves ? frames : 1) *
                                        shapes_of(self, mark) *
                                        (is_colour(mark, k) ? COLOUR_BYTES : CODE_BYTES);
    }
    return bytes;
}

static void plan_replay(Replay *self, size_t room) {
    size_t steps = self->scene.steps, least = min_size(steps, LEAST_FRAMES);
    while (self->shapes > LARGEST_SWARM && trial_bytes(self, least) > room)
        self->shapes = max_size(self->shapes * 7 / 8, LARGEST_SWARM);
    while (least > SWARM_FRAMES && trial_bytes(self, least) > room)
        least--;
    while (self->shapes && trial_bytes(self, least) > room)
        self->shapes = self->shapes * 7 / 8;
    size_t ample = trial_bytes(self, min_size(steps, AMPLE_FRAMES));
    self->trials = clamp_size(room / ample, 1, min_size(self->scene.trials, MOST_TRIALS));
    self->frames = min_size(steps, MOST_FRAMES);
    while (self->frames > least && self->trials * trial_bytes(self, self->frames) > room)
        self->frames--;
}

// A shape whose argument has no value is hidden. The colour comes first, since it may hide one.
static bool film_shape(Replay *self, const SceneMark *mark, double *const *values, size_t frame,
                       size_t element, Error *err) {
    size_t shapes = shapes_of(self, mark);
    bool is_hidden = false;
    for (size_t k = mark->argument_count; k-- > 0;) {
        bool moves = mark->arguments[k].moves;
        double *value = &values[k][(moves ? frame * shapes : 0) + element];
        Error fault;
        if (moves && is_hidden) {
            *value = NAN;
        } else if ((moves || !frame) &&
                   !scene_evaluate(&self->scene, mark, k, element, value, &fault)) {
            *value = NAN;
            if (!self->fault && !is_hidden)
                TRY(self->fault = arena_printf(self->scene.arena, err,
                                               "%s on %s hides some shapes, because %s.",
                                               mark->name, mark->field, fault.message));
        }
        if (is_heading(mark, k))
            *value = remainder(*value, 2 * M_PI);
        if (is_colour(mark, k)) {
            is_hidden = !(*value >= 0);
            *value = is_hidden ? NAN : floor(fmin(*value, 0xFFFFFF));
        }
    }
    return true;
}

// The least, the quartiles and the greatest show every agent, where curves could show only a few.
static void film_field(const Replay *self, const Film *film, size_t chart, double *curves) {
    size_t count = self->scene.recorded.items[chart].field.count;
    if (count <= MOST_CURVES) {
        memcpy(curves, self->scene.world_values[chart], count * sizeof *curves);
        return;
    }
    size_t stride = divide_up(count, MOST_SORTED);
    Sorted sorted =
        sort_finite(&film->sorter, self->scene.world_values[chart], count / stride, stride);
    for (int k = 0; k < QUANTILES; k++)
        curves[k] = quantile_or_nan(sorted, k / (QUANTILES - 1.0));
}

static bool film_frame(Replay *self, const Film *film, size_t frame, Error *err) {
    const Scene *scene = &self->scene;
    for (size_t i = 0; i < scene->marks.count; i++)
        for (size_t element = 0; element < shapes_of(self, &scene->marks.items[i]); element++)
            TRY(film_shape(self, &scene->marks.items[i], film->arguments[i], frame, element, err));
    for (size_t i = 0; i < self->charts; i++)
        film_field(self, film, i, film->charts[i] + frame * curves_of(self, i));
    puppet_pose(&self->puppet, scene, film->poses + frame * self->puppet.numbers);
    return true;
}

static bool film_create(const Replay *self, Film *film, Error *err) {
    const Scene *scene = &self->scene;
    TRY(NEW(scene->arena, film->steps, self->frames, err));
    TRY(NEW(scene->arena, film->poses, self->frames * self->puppet.numbers, err));
    TRY(NEW(scene->arena, film->charts, self->charts, err));
    TRY(NEW(scene->arena, film->arguments, scene->marks.count, err));
    for (size_t i = 0; i < scene->marks.count; i++) {
        const SceneMark *mark = &scene->marks.items[i];
        for (size_t k = 0; k < mark->argument_count; k++)
            TRY(NEW(scene->arena, film->arguments[i][k],
                    (mark->arguments[k].moves ? self->frames : 1) * shapes_of(self, mark), err));
    }
    size_t largest = 1;
    for (size_t i = 0; i < self->charts; i++) {
        TRY(NEW(scene->arena, film->charts[i], self->frames * curves_of(self, i), err));
        largest = max_size(largest, scene->recorded.items[i].field.count);
    }
    return sorter_create(scene->arena, min_size(largest, MOST_SORTED), &film->sorter, err);
}

// Frames are evenly spaced over the steps that ran, the first and the last among them.
static bool film_trial(Replay *self, size_t trial, Film *film, Error *err) {
    double steps_run;
    TRY(reader_read_stretch(self->scene.steps_run, trial, 1, &steps_run, err));
    size_t steps = (size_t)fmin(fmax(steps_run, 1), (double)self->scene.steps);
    film->frames = min_size(steps, self->frames);
    for (size_t frame = 0; frame < film->frames; frame++) {
        size_t step = spaced_index(frame, film->frames, steps);
        film->steps[frame] = (double)step;
        TRY(scene_go_to(&self->scene, trial, step, steps / film->frames, err));
        TRY(film_frame(self, film, frame, err));
    }
    return true;
}

// The page repeats a short list, so what never changes is written once.
static void write_argument(const Replay *self, const Film *film, size_t i, size_t k, Page *page) {
    const SceneMark *mark = &self->scene.marks.items[i];
    const double *values = film->arguments[i][k];
    size_t shapes = shapes_of(self, mark);
    size_t count = shapes * (mark->arguments[k].moves ? film->frames : 1);
    if (memcmp(values, values + shapes, (count - shapes) * sizeof *values) == 0)
        count = shapes;
    (is_colour(mark, k) ? page_numbers : page_series)(page, NULL, values, count);
}

static void write_film(const Replay *self, const Film *film, Page *page) {
    page_open(page, NULL, '{');
    page_numbers(page, "steps", film->steps, film->frames);
    if (self->puppet.numbers)
        page_numbers(page, "poses", film->poses, film->frames * self->puppet.numbers);
    page_open(page, "marks", '[');
    for (size_t i = 0; i < self->scene.marks.count; i++) {
        page_open(page, NULL, '[');
        for (size_t k = 0; k < self->scene.marks.items[i].argument_count; k++)
            write_argument(self, film, i, k, page);
        page_close(page, ']');
    }
    page_close(page, ']');
    page_open(page, "fields", '[');
    for (size_t i = 0; i < self->charts; i++)
        page_series(page, NULL, film->charts[i], film->frames * curves_of(self, i));
    page_close(page, ']');
    page_close(page, '}');
}

static void write_item(Page *page, const char *field, const char *mark, size_t count) {
    page_open(page, NULL, '{');
    page_text(page, "field", field, NAME_BYTES);
    if (mark)
        page_text(page, "mark", mark, NAME_BYTES);
    page_number(page, "all", (double)count);
    page_close(page, '}');
}

static void write_cast(const Replay *self, Page *page) {
    const Scene *scene = &self->scene;
    page_number(page, "all_trials", (double)scene->trials);
    page_number(page, "all_fields", (double)scene->recorded.count);
    page_number(page, "is_guessed", scene->is_guessed);
    page_open(page, "marks", '[');
    for (const SceneMark *mark = scene->marks.items;
         mark != scene->marks.items + scene->marks.count; mark++)
        write_item(page, mark->field, mark->name, mark->elements.count);
    page_close(page, ']');
    page_open(page, "fields", '[');
    for (size_t i = 0; i < self->charts; i++)
        write_item(page, scene->world.fields.items[i].name, NULL,
                   scene->world.fields.items[i].count);
    page_close(page, ']');
}

static void write_notes(const Replay *self, Page *page) {
    enum { MOST_NOTES = 8 };
    page_open(page, "notes", '[');
    for (size_t i = 0; i < min_size(self->scene.notes.count, MOST_NOTES); i++)
        page_text(page, NULL, self->scene.notes.items[i], 2 * NAME_BYTES);
    if (self->fault)
        page_text(page, NULL, self->fault, 4 * NAME_BYTES);
    page_close(page, ']');
}

bool plot_replay(Arena *arena, Reader *reader, Page *page, Error *err) {
    Replay self = {0};
    Film film = {0};
    TRY(scene_open(arena, reader, &self.scene, err));
    if (!self.scene.trials)
        return true;
    self.charts = min_size(self.scene.recorded.count, MOST_CHARTS);
    self.shapes = page_room(page) / CODE_BYTES;
    page_open(page, "replay", '{');
    write_cast(&self, page);
    TRY(puppet_write(&self.scene, reader, &self.puppet, page, err));
    plan_replay(&self, page_room(page));
    page_number(page, "most_shapes", (double)self.shapes);
    page_number(page, "most_curves", MOST_CURVES);
    TRY(film_create(&self, &film, err));
    page_open(page, "trials", '[');
    for (size_t trial = 0; trial < self.trials; trial++) {
        TRY(film_trial(&self, trial, &film, err));
        write_film(&self, &film, page);
    }
    page_close(page, ']');
    write_notes(&self, page);
    page_close(page, '}');
    return true;
}
