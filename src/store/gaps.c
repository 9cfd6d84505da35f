#include "store/gaps.h"

#include <math.h>

#include "store/pieces.h"
#include "store/result_file.h"

double gap_value(ScalarType type) {
    static const double integers[] = {[SCALAR_INT] = MISSING_INT,
                                      [SCALAR_UINT] = UINT32_MAX,
                                      [SCALAR_CHAR] = -INT8_MAX,
                                      [SCALAR_UCHAR] = UINT8_MAX,
                                      [SCALAR_BOOL] = -INT8_MAX};
    return scalar_is_real(type) ? NAN : integers[type];
}

// netCDF has no booleans. xarray's name for them is "bool", and it reads pandas' "boolean" as 0, 1
// or NaN.
bool describe_values(Handles *handles, hid_t dataset, ScalarType type, bool has_gaps) {
    TRY(type != SCALAR_BOOL ||
        attribute_write_text(handles, dataset, "dtype", has_gaps ? "boolean" : "bool"));
    if (has_gaps) {
        uint64_t fill;
        scalar_store(type == SCALAR_BOOL ? SCALAR_CHAR : type, &fill, gap_value(type));
        return attribute_write(handles, dataset, "_FillValue", native_type(type), &fill);
    }
    htri_t exists = H5Aexists(dataset, "_FillValue");
    return checked(handles, exists) &&
           (!exists || checked(handles, H5Adelete(dataset, "_FillValue")));
}

static bool count_gaps(Arena *scratch, const StoredArray *array, uint64_t *count, Error *err) {
    size_t shape[MAX_READ_RANK];
    stored_array_shape(array, shape);
    Pieces pieces = pieces_of(array->leading_rank + array->field.rank, shape);
    double *values, gap = gap_value(array->field.type);
    TRY(NEW(scratch, values, pieces.count, err));
    for (; pieces.count; pieces_advance(&pieces)) {
        TRY(reader_read_slab(array, &pieces.slab, SCALAR_DOUBLE, values, err));
        for (size_t i = 0; i < pieces.count; i++)
            *count += isnan(values[i]) || values[i] == gap;
    }
    return true;
}

static bool settle(const char *path, const StoredArray *array, bool may_have_gaps, uint64_t *total,
                   Error *err) {
    Arena scratch = {0};
    uint64_t count = 0;
    bool counted = !may_have_gaps || count_gaps(&scratch, array, &count, err);
    arena_free(&scratch);
    *total += count;
    Handles handles = handles_for_writing(path, err);
    return counted && (scalar_is_real(array->field.type) ||
                       handles_close(&handles, describe_values(&handles, array->dataset,
                                                               array->field.type, count > 0)));
}

bool result_settle_gaps(Result *result, const char *group, bool may_have_gaps, uint64_t *count,
                        Error *err) {
    *count = 0;
    if (!result)
        return true;
    Reader *reader;
    StoredArrayList arrays = {0};
    TRY(reader_open_result(result->arena, result, &reader, err));
    bool ok = reader_list_arrays(reader, group, 2, &arrays, err);
    for (size_t i = 0; ok && i < arrays.count; i++)
        ok = settle(result->path, &arrays.items[i], may_have_gaps, count, err);
    reader_close(reader);
    return ok;
}
