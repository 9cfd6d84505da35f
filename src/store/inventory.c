#include "store/inventory.h"

#include "store/reading.h"

static bool read_value(Handles *handles, Reader *reader, const char *name, Value *value) {
    hid_t attribute, stored, space, type;
    TRY(hold(handles, &attribute, H5Aopen(reader->file, name, H5P_DEFAULT)));
    TRY(hold(handles, &stored, H5Aget_type(attribute)));
    TRY(hold(handles, &space, H5Aget_space(attribute)));
    value->type = H5Sget_simple_extent_npoints(space) == 1 ? value_type_of(stored) : VALUE_NONE;
    if (value->type == VALUE_NONE)
        return true;
    TRY(hold_value_type(handles, value->type, &type));
    TRY(checked(handles, H5Aread(attribute, type, &value->count)));
    return value->type != VALUE_TEXT ||
           (value->text = adopt_text(reader->arena, (char *)value->text, handles->err));
}

typedef struct {
    Reader *reader;
    AttributeList *list;
    Error *err;
} Listing;

// Gives 1, which ends the walk, after an error.
static herr_t visit_attribute(hid_t object, const char *name, const H5A_info_t *info,
                              void *context) {
    (void)object, (void)info;
    const Listing *listing = context;
    Arena *arena = listing->reader->arena;
    Attribute attribute = {.name = arena_printf(arena, listing->err, "%s", name)};
    Handles handles = handles_for_reading(listing->reader->path, listing->err);
    return !(
        attribute.name &&
        handles_close(&handles, read_value(&handles, listing->reader, name, &attribute.value)) &&
        (!attribute.value.type || LIST_PUSH(arena, listing->list, attribute, listing->err)));
}

bool reader_list_attributes(Reader *reader, AttributeList *list, Error *err) {
    *list = (AttributeList){0};
    Handles handles = handles_for_reading(reader->path, err);
    herr_t status = H5Aiterate2(reader->file, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute,
                                &(Listing){reader, list, err});
    return checked(&handles, status) && status == 0;
}

static bool list_groups(Handles *handles, Reader *reader, StringList *names) {
    hid_t root;
    return hold(handles, &root, H5Gopen2(reader->file, "/", H5P_DEFAULT)) &&
           read_member_names(handles, reader->arena, root, names);
}

bool reader_list_groups(Reader *reader, StringList *names, Error *err) {
    *names = (StringList){0};
    Handles handles = handles_for_reading(reader->path, err);
    return handles_close(&handles, list_groups(&handles, reader, names));
}
