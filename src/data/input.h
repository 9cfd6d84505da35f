// One file or one inline list, and the arrays that are wanted from it, whatever its format.
#pragma once

#include "config/config.h"
#include "data/cell.h"
#include "model/model.h"

enum { MAX_VALUES = INT32_MAX }; // in one array

typedef enum {
    SHAPE_EXACT,
    SHAPE_TABLE, // rows and columns; one row or one column is also a vector
    SHAPE_FLAT,  // a list that fills any shape in row-major order
    SHAPE_EMPTY, // as in [], which does not show the lengths of later axes
} ShapeKind;

typedef struct {
    const char *name;   // in the model
    const Field *field; // NULL for a size
    const char *part;   // what follows the colon of a reference, or NULL

    bool found;
    bool found_loosely; // under another spelling of its name
    Origin origin;
    ShapeKind shape_kind;
    int rank;
    size_t shape[MAX_RANK], count;

    // CSV is read again whenever its cells are needed. The other formats are held here.
    LIST(size_t) columns;
    double *numbers;    // [count], or NULL if all are texts
    const char **texts; // [count] with NULL at the numbers, or NULL
    int *lines;         // [count], or NULL
    bool is_all_text;   // by its type in the file
} Array;

typedef struct {
    Arena *arena;
    const Layout *layout;
    const Model *model; // if the file may also name its sizes
    const char *path;
    size_t bytes; // of the file, unpacked
    Origin named_at;
    bool is_reference; // to one array, which must be there; otherwise arrays are sought by name
    LIST(Array) arrays;
    StringList names;       // all that the file has, for suggestions
    struct CsvTable *table; // if it is CSV
} Input;

// Finds the arrays and their shapes in the file at input->path.
MUST_USE bool input_read_file(Input *input, Error *err);

// Reads the input's one array from a list or a reference. The path is allocated in `arena`.
MUST_USE bool input_read_entry(Arena *arena, Input *input, const Entry *entry, Error *err);

// `index` counts in row-major order.
typedef bool CellVisitor(void *context, const Array *array, size_t index, const Cell *cell,
                         Error *err);

// Visits every cell of the arrays that are marked found.
MUST_USE bool input_scan(const Input *input, CellVisitor *visit, void *context, Error *err);

// Whether the model reads something of this name, however it is spelt.
bool input_has_use_for(const Input *input, const char *name);

// For the formats: says that a reference names nothing in the file.
MUST_USE bool input_refuse_name(const Input *input, const char *name, Error *err);

// For the formats: sets the array's count from its shape.
MUST_USE bool array_count_values(Array *array, Error *err);

// The formats.
MUST_USE bool list_read(Input *input, const Entry *entry, Error *err);
MUST_USE bool json_read_file(Input *input, Error *err);
MUST_USE bool json_read_text(Input *input, const char *text, Origin start, Error *err);
bool hdf5_recognises(const char *path);
MUST_USE bool hdf5_read(Input *input, Error *err);
MUST_USE bool npy_read(Input *input, Error *err);
MUST_USE bool csv_read(Input *input, Error *err);
MUST_USE bool csv_scan(const Input *input, CellVisitor *visit, void *context, Error *err);
