// Reads a result back.
#pragma once

#include "model/layout.h"

typedef struct Reader Reader;

// A dataset of any shape.
typedef struct {
    Field field; // its name, type, count, and its axes after the leading ones, with their labels
    int leading_rank;
    size_t leading[2]; // lengths
    Reader *reader;
    int64_t dataset;
    double fill;  // the whole number that stands for a missing value, or NaN
    int depth;    // the stacked axes before all these; see store/stack.h
    size_t layer; // its place along them
} StoredArray;

typedef LIST(StoredArray) StoredArrayList;

// A dataset of shape (chain, draw, ...).
typedef struct {
    Field field; // its name, type, count, and the axes after the first two
    size_t chains, draws;
    size_t batch_length; // reads are fastest within one batch of draws
    const StoredArray *array;
    const struct ChunkMap *map; // NULL if reads must go through HDF5
    const char *values;         // all of them, if they lie in memory and in no file
} StoredDraws;

typedef LIST(StoredDraws) StoredDrawsList;

enum { MAX_READ_RANK = MAX_RANK + 2 };

// A stretch of each axis of an array, the leading ones first.
typedef struct {
    size_t start[MAX_READ_RANK], shape[MAX_READ_RANK];
} Slab;

// `chains` chains, `chain_stride` apart, and a stretch of the draws of each.
typedef struct {
    size_t first_chain, chains, chain_stride;
    size_t first_draw, draws;
} DrawRange;

// Refuses anything but a result in a format that this version knows.
MUST_USE bool reader_open(Arena *arena, const char *path, Reader **reader, Error *err);

// Reads what a result that is still open holds so far. Nothing may write to it meanwhile.
struct Result;
MUST_USE bool reader_open_result(Arena *arena, const struct Result *result, Reader **reader,
                                 Error *err);

// As reader_open, but for FILE.part, or a FILE that is not there yet, it reads the run so far.
MUST_USE bool reader_open_even_unfinished(Arena *arena, const char *path, Reader **reader,
                                          Error *err);
bool reader_is_unfinished(const Reader *reader);

const char *reader_path(const Reader *reader);

// Accepts NULL.
void reader_close(Reader *reader);

// A run with prior_only has these groups. The reader finds them under a posterior's names too.
#define PRIOR_GROUP "prior"
#define PRIOR_PREDICTIVE_GROUP "prior_predictive"
#define PRIOR_STATISTICS_GROUP "sample_stats_prior"
bool reader_holds_prior(const Reader *reader);

// Root attributes. One that is absent leaves the value as it was.
MUST_USE bool reader_get_text(Reader *reader, const char *name, const char **text, Error *err);
MUST_USE bool reader_get_count(Reader *reader, const char *name, uint64_t *count, Error *err);
MUST_USE bool reader_get_number(Reader *reader, const char *name, double *number, Error *err);

// The fields of a group, in the order in which they were declared. All have the same chains and
// draws. A group that is absent has none.
MUST_USE bool reader_list_draws(Reader *reader, const char *group, StoredDrawsList *list,
                                Error *err);

// One dataset of shape (chain, draw) in a group that may hold others. Without it, `chains` is 0.
MUST_USE bool reader_find_draws(Reader *reader, const char *group, const char *name,
                                StoredDraws *stored, Error *err);

// As reader_read_slab, for a slab that has the whole of each axis after the third. Threads may call
// this together.
MUST_USE bool reader_read_tile(const StoredDraws *stored, const Slab *slab, ScalarType type,
                               void *values, Error *err);

// Likewise fills values[chain][draw][field.count].
MUST_USE bool reader_read_draws(const StoredDraws *stored, DrawRange range, ScalarType type,
                                void *values, Error *err);

// The datasets of a group, less its coordinates, in the order in which they were made; none if the
// group is absent. Up to two leading axes of each are kept apart from its field's. Empty datasets
// are left out, except in constant_data.
MUST_USE bool reader_list_arrays(Reader *reader, const char *group, int leading_rank,
                                 StoredArrayList *list, Error *err);

// NULL if the list has none of that name.
const StoredArray *stored_array_named(const StoredArrayList *list, const char *name);

// Fills in the lengths of all its axes, and gives their product.
size_t stored_array_shape(const StoredArray *stored, size_t *shape);

// Fills `values` with numbers of `type`, in row-major order.
MUST_USE bool reader_read_slab(const StoredArray *stored, const Slab *slab, ScalarType type,
                               void *values, Error *err);

// Reads the whole dataset, in row-major order, into the reader's arena.
MUST_USE bool reader_read_all(const StoredArray *stored, double **values, Error *err);

// Reads `count` positions of the dataset's first axis, from `first` on.
MUST_USE bool reader_read_stretch(const StoredArray *stored, size_t first, size_t count,
                                  double *values, Error *err);

// Likewise along a later axis, from position[axis] on. The axes before it stay at `position`.
MUST_USE bool reader_read_within(const StoredArray *stored, const size_t *position, int axis,
                                 size_t count, double *values, Error *err);

// Reads a slab of the first `rank` axes, at one element of the others, in row-major order.
MUST_USE bool reader_read_element(const StoredArray *stored, Slab slab, int rank, size_t element,
                                  double *values, Error *err);
