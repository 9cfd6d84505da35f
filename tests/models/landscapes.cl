// Standard problems for archives and fronts. Each gene is from 0 to 1.
#include <simrun/world.h>

#define N 20

enum { SPHERE, ARM, ZDT1, ZDT2, ZDT3, DTLZ2 };

typedef struct {
    int problem DEFAULT(0);
    real noise DEFAULT(0); // of every figure; it differs from genome to genome
} Data;

typedef struct {
    real gene;
} Agent;

typedef struct {
    Agent agents[AGENTS];
} World;

typedef struct {
    real x[N] BETWEEN(0, 1);
    int tag BETWEEN(0, 9); // has no effect
} Genome;

typedef struct {
    real place[2] BETWEEN(-1, 1), goal[3];
    int steps;
} Metrics;

// The linear projection of Fontaine and others (2020), whose best fitness is 100.
real sphere(Metrics *out, shared const Genome *g) {
    real sum = 0;
    for (int k = 0; k < N; k++) {
        sum += (g->x[k] - 0.7) * (g->x[k] - 0.7);
        out->place[k / (N / 2)] += (2 * g->x[k] - 1) / (N / 2);
    }
    return 100 * (1 - sum / (0.49 * N));
}

// Where a planar arm reaches. Its joints should bend alike.
real arm(Metrics *out, shared const Genome *g) {
    real heading = 0, squares = 0;
    for (int k = 0; k < N; k++) {
        real angle = M_PI * (2 * g->x[k] - 1);
        heading += angle;
        squares += angle * angle;
        out->place[0] += cos(heading) / N;
        out->place[1] += sin(heading) / N;
    }
    return 100 * (1 - (squares / N - heading * heading / (N * N)) / (M_PI * M_PI));
}

real zdt(Metrics *out, shared const Genome *g, int problem) {
    real far = 1, first = g->x[0];
    for (int k = 1; k < N; k++)
        far += 9 * g->x[k] / (N - 1);
    real share = first / far, fall = problem == ZDT2 ? share * share : sqrt(share);
    if (problem == ZDT3)
        fall += share * sin(10 * M_PI * first);
    out->goal[0] = -first;
    out->goal[1] = -far * (1 - fall);
    return -far;
}

real dtlz2(Metrics *out, shared const Genome *g) {
    real far = 1, up = M_PI / 2 * g->x[0], around = M_PI / 2 * g->x[1];
    for (int k = 2; k < N; k++)
        far += (g->x[k] - 0.5) * (g->x[k] - 0.5);
    out->goal[0] = -far * cos(up) * cos(around);
    out->goal[1] = -far * cos(up) * sin(around);
    out->goal[2] = -far * sin(up);
    return -far;
}

real solve(Metrics *out, shared const Genome *g, int problem) {
    if (problem == SPHERE)
        return sphere(out, g);
    if (problem == ARM)
        return arm(out, g);
    return problem == DTLZ2 ? dtlz2(out, g) : zdt(out, g, problem);
}

// Standard normal, and as in a chaotic world nearly independent between genomes.
real luck(shared const Genome *g, Rng *rng) {
    real sum = 0;
    for (int k = 0; k < N; k++)
        sum += g->x[k];
    return cos(1e4 * sum) * rng_normal(rng) + sin(1e4 * sum) * rng_normal(rng);
}

void reset(shared World *w, shared const Genome *g, global const Data *d, Context *c) {}

void act(Agent *me, shared const World *w, shared const Genome *g, global const Data *d,
         Context *c) {
    me->gene = g->x[c->step % N];
}

real fitness(shared const World *w, shared const Genome *g, global const Data *d, Context *c) {
    Metrics unused = {0};
    return solve(&unused, g, d->problem) + 100 * d->noise * luck(g, c->rng);
}

void measure(Metrics *out, shared const World *w, shared const Genome *g, global const Data *d,
             Context *c) {
    solve(out, g, d->problem);
    for (int k = 0; k < 2; k++) {
        out->place[k] += d->noise * luck(g, c->rng);
        out->goal[k] += d->noise * luck(g, c->rng);
    }
    out->steps = c->step;
}
