// A network of reactions, all of it data: a rule consumes its reactants and makes its products.

typedef struct {
    int reactants[RULES][SPECIES] LOWER(0);
    int products[RULES][SPECIES] LOWER(0);
    real rate[RULES] LOWER(0); // for each distinct choice of reactants
    int initial[SPECIES] LOWER(0);
    real interval LOWER(0); // the time to the first look at the counts, and between looks
} Data;

#ifndef LOOKS
#define LOOKS 1
#endif

typedef struct {
    int count[LOOKS][SPECIES];
} Outcome;

// By mass action: the rate, times the ways to choose the rule's reactants.
real propensity(int rule, const int *count, global const Data *d) {
    real result = d->rate[rule];
    for (int s = 0; s < SPECIES; s++)
        for (int k = 0; k < d->reactants[rule][s]; k++)
            result *= (real)max(count[s] - k, 0) / (k + 1);
    return result;
}
