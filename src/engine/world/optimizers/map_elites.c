// MAP-Elites (Mouret and Clune, 2015) keeps the fittest genome of each cell of a grid of
// descriptors. Children come from the line mutation of Vassiliades and Mouret (2018).
//
// Under noise a cell would soon hold a lucky genome that nothing can beat. So a part of each
// generation scores elites again, and they move to the cell of their mean descriptors. A child that
// beats an elite is a challenger, which stays in the population until it has proved that as often.
#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/optimizer.h"

enum {
    MEMBERS_PER_REVIEW = 4,
    MEMBERS_PER_CHALLENGER = 2,
    PROOF = 4, // the most scorings that a challenger needs
};

// Any other role is 1 + the cell of the elite that the member is.
enum { CHILD = 0, CHALLENGER = -1 };

typedef struct {
    size_t cells, width;
    double *figures, *scorings; // [cells][width] and [cells]; no scorings if it is empty
    double *roles, *own_figures, *own_scorings; // [size] likewise, of the members
    size_t state_count;
} Archive;

static size_t count_cells(const Problem *problem) {
    size_t cells = 1;
    for (size_t k = 0; k < problem->criterion_count; k++)
        cells *= problem->criteria[k].cells;
    return cells;
}

static Archive archive_of(const Search *search) {
    size_t cells = count_cells(&search->problem), width = problem_figures(&search->problem);
    Archive archive = {.cells = cells, .width = width};
    const StatePart parts[] = {
        {&archive.figures, cells * width},     {&archive.scorings, cells},
        {&archive.roles, search->size},        {&archive.own_figures, search->size * width},
        {&archive.own_scorings, search->size},
    };
    archive.state_count = search_divide_state(search, parts, LENGTH(parts));
    return archive;
}

static size_t state_count(const Search *search) {
    return archive_of(search).state_count;
}

static size_t further_rows(const Config *config, const Problem *problem) {
    (void)config;
    return count_cells(problem);
}

static bool settle(Config *config, size_t genes, Error *err) {
    (void)genes, (void)err;
    setting_or(&config->evolve.sigma, 0.01);
    setting_or(&config->evolve.line_sigma, 0.2);
    return true;
}

// A descriptor beyond its bounds counts as at them. A genome that failed has no cell.
static size_t cell_of(const Problem *problem, const double *figures) {
    size_t cell = 0;
    for (const Criterion *axis = problem->criteria;
         axis < problem->criteria + problem->criterion_count; axis++) {
        double share = (figures[axis->figure] - axis->low) / (axis->high - axis->low);
        if (isnan(share) || !isfinite(figures[0]))
            return NO_ROW;
        double cells = (double)axis->cells;
        cell = cell * axis->cells + (size_t)fmin(fmax(share * cells, 0), cells - 1);
    }
    return cell;
}

// One generation's work.
typedef struct {
    Search *search;
    Archive archive;
    size_t *entrants; // [cells]: 1 + the member that has just taken it, or 0
    size_t *filled;   // [cells]: those that have an elite
    size_t filled_count;
} Turn;

static size_t row_of_cell(const Search *search, size_t cell) {
    return search->size + cell;
}

// Learning

// An elite that was scored again leaves its cell, and is offered with the other members.
static void take_score(const Turn *turn, size_t member) {
    const Archive *archive = &turn->archive;
    double role = archive->roles[member], *own = archive->own_figures + member * archive->width;
    if (role == CHILD)
        archive->own_scorings[member] = 0;
    if (role > 0) {
        size_t cell = (size_t)role - 1;
        memcpy(own, archive->figures + cell * archive->width, archive->width * sizeof *own);
        archive->own_scorings[member] = archive->scorings[cell];
        archive->scorings[cell] = 0;
    }
    figures_rescore(&turn->search->problem, own, turn->search->means + member * archive->width,
                    ++archive->own_scorings[member]);
}

// Returns whether the member beats its cell's elite, but has yet to prove it.
static bool offer(const Turn *turn, size_t member) {
    const Archive *archive = &turn->archive;
    const double *own = archive->own_figures + member * archive->width;
    size_t cell = cell_of(&turn->search->problem, own);
    if (cell == NO_ROW ||
        (archive->scorings[cell] > 0 && own[0] <= archive->figures[cell * archive->width]))
        return false;
    if (archive->own_scorings[member] < fmin(archive->scorings[cell], PROOF))
        return true;
    memcpy(archive->figures + cell * archive->width, own, archive->width * sizeof *own);
    archive->scorings[cell] = archive->own_scorings[member];
    turn->entrants[cell] = 1 + member;
    return false;
}

static bool move_in(const Turn *turn, Error *err) {
    Pool *pool = &turn->search->pool;
    size_t count = 0;
    for (size_t cell = 0; cell < turn->archive.cells; cell++) {
        if (!turn->entrants[cell])
            continue;
        pool->recipes[count] = search_recipe(turn->search, 0, turn->entrants[cell] - 1);
        pool->recipes[count++].row = (unsigned)row_of_cell(turn->search, cell);
    }
    return pool_breed(pool, count, err);
}

// The elites return first, so that no child finds their cells empty.
static bool learn(const Turn *turn, Error *err) {
    const Search *search = turn->search;
    double *roles = turn->archive.roles;
    size_t places = search->size / MEMBERS_PER_CHALLENGER;
    for (size_t member = 0; member < search->size; member++)
        take_score(turn, member);
    for (size_t member = 0; member < search->size; member++)
        if (roles[member] > 0)
            offer(turn, member);
    for (size_t rank = 0; rank < search->size; rank++) {
        size_t member = search->ranking[rank].index;
        bool stays = roles[member] <= 0 && offer(turn, member) && places > 0;
        roles[member] = stays ? CHALLENGER : CHILD;
        places -= stays;
    }
    return move_in(turn, err);
}

// Proposing

// The elites that have been scored least often take the first free places.
static void choose_reviews(const Turn *turn) {
    const Archive *archive = &turn->archive;
    size_t left = min_size(turn->search->size / MEMBERS_PER_REVIEW, turn->filled_count), member = 0;
    Random random = search_choices(turn->search, turn->search->size);
    size_t start = random_index(&random, turn->filled_count);
    for (double level = 1; left > 0;) {
        double next = INFINITY;
        for (size_t i = 0; i < turn->filled_count && left > 0; i++) {
            size_t cell = turn->filled[(start + i) % turn->filled_count];
            if (archive->scorings[cell] > level)
                next = fmin(next, archive->scorings[cell]);
            if (archive->scorings[cell] != level)
                continue;
            while (archive->roles[member] != CHILD)
                member++;
            archive->roles[member] = 1 + (double)cell;
            left--;
        }
        level = next;
    }
}

static size_t any_elite(const Turn *turn, Random *random) {
    return row_of_cell(turn->search, turn->filled[random_index(random, turn->filled_count)]);
}

static simrun_recipe new_child(const Turn *turn, size_t member) {
    const Search *search = turn->search;
    Random random = search_choices(search, member);
    simrun_recipe child = search_recipe(search, member, 0);
    if (turn->filled_count == 0) {
        child.base = SIMRUN_UNIFORM;
        return child;
    }
    child.base = SIMRUN_ALONG_LINE;
    child.first = (unsigned)any_elite(turn, &random);
    child.second = (unsigned)any_elite(turn, &random);
    child.share = search->config->evolve.line_sigma * random_normal(&random);
    child.sigma = search->config->evolve.sigma;
    child.chance = 1;
    return child;
}

// A challenger stays as it is.
static bool propose(const Turn *turn, Error *err) {
    Search *search = turn->search;
    size_t count = 0;
    for (size_t member = 0; member < search->size; member++) {
        double role = turn->archive.roles[member];
        if (role != CHALLENGER)
            search->pool.recipes[count++] =
                role == CHILD
                    ? new_child(turn, member)
                    : search_recipe(search, member, row_of_cell(search, (size_t)role - 1));
    }
    return pool_breed(&search->pool, count, err);
}

static bool take_turn(Arena *scratch, Search *search, Error *err) {
    Turn turn = {search, .archive = archive_of(search)};
    TRY(NEW(scratch, turn.entrants, turn.archive.cells, err) &&
        NEW(scratch, turn.filled, turn.archive.cells, err));
    TRY(learn(&turn, err));
    for (size_t cell = 0; cell < turn.archive.cells; cell++)
        if (turn.archive.scorings[cell] > 0)
            turn.filled[turn.filled_count++] = cell;
    if (search->is_noisy)
        choose_reviews(&turn);
    return propose(&turn, err);
}

static bool advance(Search *search, Error *err) {
    Arena scratch = {0};
    bool is_taken = take_turn(&scratch, search, err);
    arena_free(&scratch);
    return is_taken;
}

// The result

static size_t room(const Search *search) {
    return count_cells(&search->problem);
}

static bool elite(const Search *search, size_t cell, double *position, const double **figures,
                  Error *err) {
    Archive archive = archive_of(search);
    *figures = archive.scorings[cell] > 0 ? archive.figures + cell * archive.width : NULL;
    return !*figures || pool_read(&search->pool, row_of_cell(search, cell), 1, position, err);
}

static bool arrange(Arena *arena, const Problem *problem, const double *means, size_t count,
                    Arrangement *grid, Error *err) {
    size_t width = problem_figures(problem);
    grid->count = count_cells(problem);
    TRY(NEW(arena, grid->rows, grid->count, err));
    for (size_t cell = 0; cell < grid->count; cell++)
        grid->rows[cell] = NO_ROW;
    for (size_t row = 0; row < count; row++) {
        size_t cell = cell_of(problem, means + row * width);
        if (cell != NO_ROW &&
            (grid->rows[cell] == NO_ROW || means[row * width] > means[grid->rows[cell] * width]))
            grid->rows[cell] = row;
    }
    return true;
}

static const Keeping keeping = {"archive", room, true, elite, arrange};

const Optimizer map_elites_optimizer = {
    .name = "map_elites",
    .keys = "sigma line_sigma descriptors cells breeding",
    .settle = settle,
    .state_count = state_count,
    .further_rows = further_rows,
    .start = search_scatter,
    .advance = advance,
    .keeping = &keeping,
};
