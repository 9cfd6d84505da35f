// Every seed's final runs the same trials, in rounds of the same sizes, so two champions are
// compared on the last round that both ran. Their tests take no part, and so stay unbiased.
#include "merge/champions.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "merge/estimates.h"

enum { MOST_ROUNDS = 16 };

typedef struct {
    const Run *run;
    double fitness;
    size_t rounds;
    double by_round[MOST_ROUNDS], trials[MOST_ROUNDS];
} Champion;

typedef struct {
    Champion leader;
    bool were_apart;
} Choice;

static bool read_champion(const Run *run, Reader *reader, Champion *champion, Error *err) {
    StoredArrayList best, final;
    double *fitness, *trials;
    TRY(reader_list_arrays(reader, "best", 0, &best, err) &&
        read_figures(run, &best, "fitness", 1, &fitness, err));
    *champion = (Champion){run, .fitness = *fitness};
    TRY(reader_list_arrays(reader, "final", 0, &final, err));
    if (final.count == 0)
        return true;
    size_t rounds = final.items[0].field.count;
    TRY(read_figures(run, &final, "fitness", rounds, &fitness, err) &&
        read_figures(run, &final, "trials", rounds, &trials, err));
    champion->rounds = min_size(rounds, MOST_ROUNDS);
    memcpy(champion->by_round, fitness, champion->rounds * sizeof *fitness);
    memcpy(champion->trials, trials, champion->rounds * sizeof *trials);
    return true;
}

bool is_higher(double score, double other) {
    return isfinite(score) && (!isfinite(other) || score > other);
}

static bool beats_leader(const Champion *champion, Choice *choice) {
    const Champion *leader = &choice->leader;
    size_t shared = min_size(champion->rounds, leader->rounds);
    bool have_met = shared > 0 && champion->trials[shared - 1] == leader->trials[shared - 1];
    choice->were_apart |=
        !have_met && attribute_named(&champion->run->attributes, "optimizer").type;
    return have_met && isfinite(champion->fitness) && isfinite(leader->fitness)
               ? champion->by_round[shared - 1] > leader->by_round[shared - 1]
               : is_higher(champion->fitness, leader->fitness);
}

static bool offer(void *context, Run *run, Reader *reader, Arena *scratch, Error *err) {
    (void)scratch;
    Choice *choice = context;
    Champion champion;
    TRY(read_champion(run, reader, &champion, err));
    if (!choice->leader.run || beats_leader(&champion, choice))
        choice->leader = champion;
    return true;
}

bool find_best_run(const Runs *runs, size_t layer, const Run **best, bool *were_apart, Error *err) {
    Choice choice = {0};
    size_t first = layer / runs->seeds * runs->seeds;
    for (size_t rival = first; rival < first + runs->seeds; rival++)
        TRY(runs_visit_layer(runs, rival, offer, &choice, err));
    *best = choice.leader.run;
    *were_apart |= choice.were_apart;
    return true;
}
