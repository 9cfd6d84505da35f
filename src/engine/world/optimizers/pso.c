// Particle swarm optimisation, with the constriction of Clerc and Kennedy (2002) and neighbours on
// a ring. Now and then the particles pause and their memories are scored again; otherwise one lucky
// trial would attract the swarm for ever.
#include <string.h>

#include "base/numbers.h"
#include "engine/world/optimizers/optimizer.h"

enum { REACH = 2, REVIEW_EVERY = 5 }; // neighbours on each side; generations

static const double INERTIA = 0.7298, ATTRACTION = 1.49618;

typedef struct {
    double *positions, *velocities, *memories; // [size][genes]
    double *scores, *reviews;                  // [size]: a memory's fitness, and its rescorings
    size_t state_count;
} Swarm;

static Swarm swarm_of(const Search *search) {
    size_t all = search->size * search->problem.genes;
    Swarm swarm;
    const StatePart parts[] = {
        {&swarm.positions, all},       {&swarm.velocities, all},       {&swarm.memories, all},
        {&swarm.scores, search->size}, {&swarm.reviews, search->size},
    };
    swarm.state_count = search_divide_state(search, parts, LENGTH(parts));
    return swarm;
}

static size_t state_count(const Search *search) {
    return swarm_of(search).state_count;
}

static bool settle(Config *config, size_t genes, Error *err) {
    (void)genes, (void)err;
    setting_or(&config->evolve.sigma, 0.2);
    return true;
}

static void copy_all(const Search *search, double *to, const double *from) {
    memcpy(to, from, search->size * search->problem.genes * sizeof *to);
}

static bool start(Search *search, Error *err) {
    Swarm swarm = swarm_of(search);
    TRY(search_scatter(search, err));
    copy_all(search, swarm.positions, search_member(search, 0));
    for (size_t i = 0; i < search->size; i++)
        swarm.scores[i] = NAN;
    return true;
}

static bool is_review(size_t generation) {
    return generation % REVIEW_EVERY == REVIEW_EVERY - 1;
}

// The score that made a memory was selected for being high, so the first review replaces it.
static void review(Swarm swarm, Ranked scored) {
    double *score = &swarm.scores[scored.index], reviews = ++swarm.reviews[scored.index];
    bool replaces = reviews == 1 || !isfinite(*score);
    *score = replaces ? scored.score : *score + (scored.score - *score) / reviews;
}

static void remember(const Search *search, Swarm swarm, Ranked scored) {
    size_t i = scored.index, genes = search->problem.genes;
    if (ranks_above(swarm.scores[i], scored.score))
        return;
    memcpy(swarm.memories + i * genes, swarm.positions + i * genes, genes * sizeof(double));
    swarm.scores[i] = scored.score;
    swarm.reviews[i] = 0;
}

static size_t best_neighbour(const Search *search, Swarm swarm, size_t i) {
    size_t best = i;
    for (size_t step = 0; step <= 2 * (size_t)REACH; step++) {
        size_t other = (i + search->size + step - REACH) % search->size;
        if (ranks_above(swarm.scores[other], swarm.scores[best]))
            best = other;
    }
    return best;
}

// No gene moves by more than sigma in a generation, and a bound turns it back at half its speed.
static void fly(const Search *search, Swarm swarm, size_t i) {
    size_t genes = search->problem.genes;
    double *position = swarm.positions + i * genes, *velocity = swarm.velocities + i * genes;
    const double *own = swarm.memories + i * genes;
    const double *social = swarm.memories + best_neighbour(search, swarm, i) * genes;
    double limit = search->config->evolve.sigma;
    Random random = search_random(search, i);
    for (size_t k = 0; k < genes; k++) {
        double pull = random_uniform(&random) * (own[k] - position[k]);
        pull += random_uniform(&random) * (social[k] - position[k]);
        double speed = fmax(fmin(INERTIA * velocity[k] + ATTRACTION * pull, limit), -limit);
        double free = position[k] + speed;
        position[k] = search_clamp(search, k, free);
        velocity[k] = position[k] == free ? speed : -speed / 2;
    }
}

static bool advance(Search *search, Error *err) {
    (void)err;
    Swarm swarm = swarm_of(search);
    for (size_t rank = 0; rank < search->size; rank++) {
        if (is_review(search->generation - 1))
            review(swarm, search->ranking[rank]);
        else
            remember(search, swarm, search->ranking[rank]);
    }
    bool pauses = is_review(search->generation);
    for (size_t i = 0; !pauses && i < search->size; i++)
        fly(search, swarm, i);
    copy_all(search, search_member(search, 0), pauses ? swarm.memories : swarm.positions);
    return true;
}

static void rouse(Search *search) {
    Swarm swarm = swarm_of(search);
    size_t genes = search->problem.genes;
    for (size_t i = 0; i < search->size; i++) {
        Random random = search_choices(search, i);
        for (size_t k = 0; k < genes; k++)
            swarm.velocities[i * genes + k] =
                search->config->evolve.sigma * (2 * random_uniform(&random) - 1);
        swarm.scores[i] = NAN;
    }
}

const Optimizer pso_optimizer = {
    .name = "pso",
    .keys = "sigma",
    .settle = settle,
    .state_count = state_count,
    .start = start,
    .advance = advance,
    .rouse = rouse,
};
