#include "data/attribute.h"

#include "base/numbers.h"
#include "base/parse.h"

typedef struct {
    Attribute attribute;
    hid_t id, space, type; // each negative until it is open
    size_t count;          // 0 if it is not there
    H5T_class_t class;
} Opened;

static bool was_read(const Opened *opened, int64_t status, Error *err) {
    return status >= 0 || refuse(err, (Origin){.file = opened->attribute.path},
                                 "cannot read the attribute %s of %s; write the file again",
                                 opened->attribute.name, opened->attribute.dataset);
}

static bool open_attribute(Attribute attribute, Opened *opened, Error *err) {
    *opened =
        (Opened){attribute, H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID, 0, H5T_NO_CLASS};
    htri_t exists =
        H5Aexists_by_name(attribute.file, attribute.dataset, attribute.name, H5P_DEFAULT);
    if (exists <= 0)
        return was_read(opened, exists, err);
    opened->id = H5Aopen_by_name(attribute.file, attribute.dataset, attribute.name, H5P_DEFAULT,
                                 H5P_DEFAULT);
    TRY(was_read(opened, opened->id, err));
    TRY(was_read(opened, opened->space = H5Aget_space(opened->id), err));
    TRY(was_read(opened, opened->type = H5Aget_type(opened->id), err));
    hssize_t count = H5Sget_simple_extent_npoints(opened->space);
    opened->count = (size_t)count;
    opened->class = H5Tget_class(opened->type);
    return was_read(opened, count, err) && was_read(opened, opened->class, err);
}

static bool close_attribute(const Opened *opened, bool ok, Error *err) {
    const hid_t handles[] = {opened->type, opened->space, opened->id};
    for (size_t i = 0; i < LENGTH(handles); i++) {
        int status = handles[i] < 0 ? 0 : H5Idec_ref(handles[i]);
        ok = ok && was_read(opened, status, err);
    }
    return ok;
}

static bool read_text(Arena *arena, const Opened *opened, const char **text, Error *err) {
    *text = NULL;
    if (opened->class != H5T_STRING || opened->count != 1)
        return true;
    char *chars = NULL;
    htri_t is_variable = H5Tis_variable_str(opened->type);
    TRY(was_read(opened, is_variable, err));
    if (!is_variable) {
        TRY(NEW(arena, chars, H5Tget_size(opened->type) + 1, err));
        *text = chars;
        return was_read(opened, H5Aread(opened->id, opened->type, chars), err);
    }
    TRY(was_read(opened, H5Aread(opened->id, opened->type, (void *)&chars), err));
    *text = arena_printf(arena, err, "%s", chars ? chars : "");
    herr_t status = H5free_memory(chars);
    return *text && was_read(opened, status, err);
}

bool attribute_text(Arena *arena, Attribute attribute, const char **text, Error *err) {
    Opened opened;
    bool ok = open_attribute(attribute, &opened, err) && read_text(arena, &opened, text, err);
    return close_attribute(&opened, ok, err);
}

static bool read_numbers(Arena *arena, const Opened *opened, AttributeNumbers *numbers,
                         Error *err) {
    *numbers = (AttributeNumbers){.count = opened->count, .is_real = opened->class == H5T_FLOAT};
    if (opened->count == 0)
        return true;
    numbers->is_float = numbers->is_real && H5Tget_size(opened->type) == sizeof(float);
    TRY(NEW(arena, numbers->items, numbers->count, err));
    if (opened->class != H5T_STRING)
        return was_read(opened, H5Aread(opened->id, H5T_NATIVE_DOUBLE, numbers->items), err);
    const char *text;
    TRY(read_text(arena, opened, &text, err));
    return (text && parse_number(text, numbers->items)) ||
           refuse(err, (Origin){.file = opened->attribute.path},
                  "the attribute %s of %s is text; make it a number, or remove it",
                  opened->attribute.name, opened->attribute.dataset);
}

bool attribute_numbers(Arena *arena, Attribute attribute, AttributeNumbers *numbers, Error *err) {
    Opened opened;
    bool ok = open_attribute(attribute, &opened, err) && read_numbers(arena, &opened, numbers, err);
    return close_attribute(&opened, ok, err);
}
