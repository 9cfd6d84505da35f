#include "engine/trial/sobol.h"

#include <Random123/philox.h>
#include <stdlib.h>
#include <string.h>

#include "engine/trial/protocol.h"

enum { DIGITS = 32, BYTE_VALUES = 256, QUAD = 4 };
enum { PURPOSE_SCRAMBLE = 5 }; // as in simrun/rng.h

typedef struct {
    uint32_t directions[DIGITS / 8][BYTE_VALUES][SOBOL_DIMENSIONS];
    philox4x32_ctr_t keys[SOBOL_DIMENSIONS / QUAD][SIMRUN_SCRAMBLINGS][2];
} Tables;

// Reads one dimension's line, and extends its numbers m by the recurrence of its polynomial.
static void read_dimension(char **text, uint32_t *m) {
    unsigned long polynomial = strtoul(*text, text, 10);
    int degree = 0;
    while (polynomial >> (degree + 1))
        degree++;
    for (int k = 0; k < degree; k++)
        m[k] = (uint32_t)strtoul(*text, text, 10);
    for (int k = degree; degree > 0 && k < DIGITS; k++) {
        m[k] = m[k - degree];
        for (int back = 1; back <= degree; back++)
            if (polynomial >> (degree - back) & 1)
                m[k] ^= m[k - back] << back;
    }
}

// Direction k is the fraction m / 2^(k + 1). This gives it with its first digit in bit 0.
static uint32_t direction(uint32_t m, int k) {
    uint32_t digits = 0;
    for (int digit = 0; digit <= k; digit++)
        digits |= (m >> (k - digit) & 1) << digit;
    return digits;
}

// Each entry is the exclusive or of the directions that its value's bits choose.
static void fill_directions(Tables *tables) {
    char *text = strchr(strrchr(embedded_text("engine/trial/joe_kuo.txt"), '#'), '\n');
    for (size_t dimension = 0; dimension < SOBOL_DIMENSIONS; dimension++) {
        uint32_t m[DIGITS] = {0};
        if (dimension > 0)
            read_dimension(&text, m);
        for (int k = 0; k < DIGITS; k++)
            tables->directions[k / 8][1 << k % 8][dimension] = direction(dimension ? m[k] : 1, k);
    }
    for (size_t byte = 0; byte < DIGITS / 8; byte++) {
        uint32_t(*rows)[SOBOL_DIMENSIONS] = tables->directions[byte];
        for (size_t value = 1; value < BYTE_VALUES; value++) {
            size_t rest = value & (value - 1);
            for (size_t dimension = 0; dimension < SOBOL_DIMENSIONS; dimension++)
                rows[value][dimension] = rows[rest][dimension] ^ rows[value - rest][dimension];
        }
    }
}

static void fill_keys(Tables *tables, uint64_t seed) {
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    for (uint32_t quad = 0; quad < SOBOL_DIMENSIONS / QUAD; quad++)
        for (uint32_t scrambling = 0; scrambling < SIMRUN_SCRAMBLINGS; scrambling++)
            for (uint32_t k = 0; k < 2; k++) {
                philox4x32_ctr_t counter = {{2 * quad + k, 0, scrambling, PURPOSE_SCRAMBLE << 24}};
                tables->keys[quad][scrambling][k] = philox4x32(counter, key);
            }
}

bool sobol_send_tables(const Job *job, Buffer **tables, Error *err) {
    BufferRequest request = {tables, sizeof(Tables), "the tables of Sobol points"};
    TRY(device_allocate(job->device, &request, 1, config_origin(&job->config, "trial.sequence"),
                        err));
    Arena scratch = {0};
    Tables *made;
    TRY(NEW(&scratch, made, 1, err));
    fill_directions(made);
    fill_keys(made, job->config.run.seed);
    bool sent = buffer_write(*tables, 0, sizeof *made, made, err);
    arena_free(&scratch);
    return sent;
}
