#include "data/netcdf.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/numbers.h"

typedef struct {
    Arena *arena;
    Attribute variable;
    Error *err;
    bool is_real, is_signed; // as stored
    size_t size;
    bool flips_sign; // _Unsigned contradicts the stored type
    AttributeNumbers fill, missing, scale, offset;
} Encoding;

static const char *const missing_marks[] = {"_FillValue", "missing_value"};

static bool read_numbers(const Encoding *encoding, const char *name, AttributeNumbers *numbers) {
    Attribute attribute = encoding->variable;
    attribute.name = name;
    return attribute_numbers(encoding->arena, attribute, numbers, encoding->err);
}

static bool read_factor(const Encoding *encoding, const char *name, AttributeNumbers *factor) {
    TRY(read_numbers(encoding, name, factor));
    return factor->count == 0 || (factor->count == 1 && isfinite(factor->items[0])) ||
           refuse(encoding->err, (Origin){.file = encoding->variable.path},
                  "the %s of %s is not one finite number; unpack the values and save them again",
                  name, encoding->variable.dataset);
}

// What the netCDF library leaves where nothing was written. Bytes have no such value.
static double default_fill(const Encoding *encoding) {
    if (encoding->is_real)
        return 0x1.ep122;
    double range = ldexp(1, 8 * (int)encoding->size);
    return encoding->size == 1 ? NAN : encoding->is_signed ? 1 - range / 2 : range - 1;
}

// In other HDF5 files, an integer such as 65535 is only a number.
static bool use_default_fill(Encoding *encoding) {
    Attribute mark = {encoding->variable.file, "/", "_NCProperties", encoding->variable.path};
    const char *properties;
    TRY(attribute_text(encoding->arena, mark, &properties, encoding->err));
    if (!properties && !encoding->is_real)
        return true;
    TRY(NEW(encoding->arena, encoding->fill.items, 1, encoding->err));
    encoding->fill.items[encoding->fill.count++] = default_fill(encoding);
    return true;
}

static bool read_encoding(Encoding *encoding) {
    Attribute sign = encoding->variable;
    const char *is_unsigned;
    sign.name = "_Unsigned";
    TRY(attribute_text(encoding->arena, sign, &is_unsigned, encoding->err));
    encoding->flips_sign = !encoding->is_real && is_unsigned &&
                           strcasecmp(is_unsigned, encoding->is_signed ? "true" : "false") == 0;
    TRY(read_numbers(encoding, missing_marks[0], &encoding->fill) &&
        read_numbers(encoding, missing_marks[1], &encoding->missing) &&
        read_factor(encoding, "scale_factor", &encoding->scale) &&
        read_factor(encoding, "add_offset", &encoding->offset));
    return encoding->fill.count || encoding->flips_sign || use_default_fill(encoding);
}

// A number as the variable would hold it, since an attribute may have a wider type.
static double as_held(const Encoding *encoding, double number) {
    if (encoding->is_real)
        return encoding->size == sizeof(float) ? (float)number : number;
    if (!encoding->flips_sign)
        return number;
    double range = ldexp(1, 8 * (int)encoding->size);
    if (encoding->is_signed)
        return number < 0 ? number + range : number;
    return number >= range / 2 ? number - range : number;
}

static bool is_among(const Encoding *encoding, double number, const AttributeNumbers *marks) {
    for (size_t i = 0; i < marks->count; i++)
        if (number == as_held(encoding, marks->items[i]) ||
            (marks->is_float && encoding->is_real && (float)number == marks->items[i]))
            return true;
    return false;
}

// Small integers unpack to the type of their factors, so that 150 times 0.01f is 1.5.
static double decode(const Encoding *encoding, double stored) {
    const AttributeNumbers *scale = &encoding->scale, *offset = &encoding->offset;
    double number = as_held(encoding, stored);
    if (is_among(encoding, number, &encoding->fill) ||
        is_among(encoding, number, &encoding->missing))
        return NAN;
    number = scale->count ? number * scale->items[0] : number;
    number = offset->count ? number + offset->items[0] : number;
    bool is_float = scale->is_float && (offset->is_float || !offset->count) && encoding->size <= 2;
    return is_float ? (float)number : number;
}

static bool blank_missing_texts(Arena *arena, Attribute variable, Array *array, Error *err) {
    for (size_t k = 0; k < LENGTH(missing_marks); k++) {
        const char *mark;
        variable.name = missing_marks[k];
        TRY(attribute_text(arena, variable, &mark, err));
        for (size_t i = 0; mark && i < array->count; i++)
            if (strcmp(array->texts[i], mark) == 0)
                array->texts[i] = "";
    }
    return true;
}

bool netcdf_decode(Arena *arena, Attribute variable, hid_t type, Array *array, Error *err) {
    H5T_class_t class = H5Tget_class(type);
    if (class == H5T_STRING)
        return blank_missing_texts(arena, variable, array, err);
    Encoding encoding = {.arena = arena,
                         .variable = variable,
                         .err = err,
                         .is_real = class == H5T_FLOAT,
                         .is_signed = class == H5T_FLOAT || H5Tget_sign(type) != H5T_SGN_NONE,
                         .size = H5Tget_size(type)};
    TRY(read_encoding(&encoding));
    for (size_t i = 0; i < array->count; i++)
        array->numbers[i] = decode(&encoding, array->numbers[i]);
    return true;
}
