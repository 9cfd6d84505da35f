#include "store/group.h"

#include <hdf5_hl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum { CREATION_ORDER = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED };
enum { POSITIONS_AT_ONCE = 8192 };

bool track_creation_order(Handles *handles, hid_t properties) {
    return checked(handles, H5Pset_link_creation_order(properties, CREATION_ORDER)) &&
           checked(handles, H5Pset_attr_creation_order(properties, CREATION_ORDER));
}

bool group_create(Handles *handles, hid_t file, Stage stage, Group *group) {
    hid_t creation;
    TRY(hold(handles, &creation, H5Pcreate(H5P_GROUP_CREATE)));
    TRY(track_creation_order(handles, creation));
    group->id = stage == STAGE_REDECLARING
                    ? H5Gopen2(file, group->name, H5P_DEFAULT)
                    : H5Gcreate2(file, group->name, H5P_DEFAULT, creation, H5P_DEFAULT);
    return checked(handles, group->id);
}

static const Member *find_member(const Group *group, const char *name) {
    for (size_t i = 0; i < group->members.count; i++)
        if (strcmp(group->members.items[i].name, name) == 0)
            return &group->members.items[i];
    return NULL;
}

// A cache joins short stretches. Long ones need none, and the diagnostics, which take a few columns
// at a time, would read whole chunks many times over through it.
static size_t cache_bytes(const Declaration *declaration) {
    enum { LONG_STRETCH = 1 << 10 };
    size_t stretch = H5Tget_size(declaration->type);
    for (int k = 2; k < declaration->rank; k++)
        stretch *= declaration->chunk[k];
    return stretch < LONG_STRETCH ? CHUNK_BYTES : 0;
}

// With every chunk allocated and none filled, writing values changes no metadata, so a kill
// cannot damage what is already there.
static bool plan_chunks(Handles *handles, const Declaration *declaration, hid_t creation,
                        hid_t access) {
    return checked(handles, H5Pset_chunk(creation, declaration->rank, declaration->chunk)) &&
           checked(handles, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY)) &&
           checked(handles, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER)) &&
           checked(handles, H5Pset_chunk_cache(access, CACHE_SLOTS, cache_bytes(declaration), 1));
}

static bool create_member(Handles *handles, Group *group, const Declaration *declaration,
                          bool is_axis, hid_t *dataset) {
    hsize_t lengths[MAX_STORED_RANK], for_now[MAX_STORED_RANK] = {0};
    for (int k = 0; k < declaration->rank; k++)
        lengths[k] = declaration->axes[k].length;
    hid_t space, creation, access;
    bool awaits_chunks = declaration->stage == STAGE_DECLARING && declaration->chunk && !is_axis;
    TRY(awaits_chunks ? hold(handles, &space, H5Screate_simple(declaration->rank, for_now, lengths))
                      : hold_space(handles, declaration->rank, lengths, &space));
    TRY(hold(handles, &creation, H5Pcreate(H5P_DATASET_CREATE)));
    TRY(hold(handles, &access, H5Pcreate(H5P_DATASET_ACCESS)));
    TRY(checked(handles, H5Pset_attr_creation_order(creation, CREATION_ORDER)));
    TRY(!declaration->chunk || plan_chunks(handles, declaration, creation, access));
    TRY(!declaration->fill ||
        checked(handles, H5Pset_fill_value(creation, declaration->type, declaration->fill)));
    TRY(hold(handles, dataset,
             declaration->stage == STAGE_REDECLARING
                 ? H5Dopen2(group->id, declaration->name, access)
                 : H5Dcreate2(group->id, declaration->name, declaration->type, space, H5P_DEFAULT,
                              creation, access)));
    Member member = {
        .name = arena_printf(group->arena, handles->err, "%s", declaration->name),
        .is_axis = is_axis,
        .awaits_chunks = awaits_chunks,
        .length = declaration->axes[0].length,
        .dataset = *dataset,
    };
    TRY(member.name && LIST_PUSH(group->arena, &group->members, member, handles->err));
    return checked(handles, H5Iinc_ref(*dataset));
}

// Writes 0, 1, 2... in pieces, so that memory does not grow with the number of draws.
static bool write_positions(Handles *handles, hid_t dataset, size_t length) {
    int64_t positions[POSITIONS_AT_ONCE];
    hsize_t capacity = LENGTH(positions), zero = 0;
    hid_t memory, file;
    TRY(hold_space(handles, 1, &capacity, &memory));
    TRY(hold(handles, &file, H5Dget_space(dataset)));
    for (hsize_t first = 0; first < length; first += capacity) {
        hsize_t count = min_size(capacity, length - first);
        for (size_t i = 0; i < count; i++)
            positions[i] = (int64_t)(first + i);
        TRY(checked(handles, H5Sselect_hyperslab(memory, H5S_SELECT_SET, &zero, 0, &count, 0)));
        TRY(checked(handles, H5Sselect_hyperslab(file, H5S_SELECT_SET, &first, 0, &count, 0)));
        TRY(checked(handles,
                    H5Dwrite(dataset, H5T_NATIVE_INT64, memory, file, H5P_DEFAULT, positions)));
    }
    return true;
}

const char *const label_kind_texts[] = {
    [LABELS_OF_COLUMNS] = "column of the data", [LABELS_OF_ROWS] = "row of the data"};

static bool write_row_numbers(Handles *handles, hid_t dataset, const Axis *axis) {
    Arena scratch = {0};
    int64_t *numbers;
    TRY(NEW(&scratch, numbers, axis->length, handles->err));
    for (size_t i = 0; i < axis->length; i++)
        numbers[i] = strtoll(axis->labels[i], NULL, 10);
    herr_t status = H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers);
    arena_free(&scratch);
    return checked(handles, status);
}

// HDF5 can shorten only what is chunked.
static bool create_coordinate(Handles *handles, Group *group, const Declaration *user,
                              const Axis *axis) {
    hsize_t chunk = min_size(axis->length, POSITIONS_AT_ONCE);
    Declaration coordinate = {.name = axis->name,
                              .type = H5T_NATIVE_INT64,
                              .rank = 1,
                              .axes = {*axis},
                              .chunk = user->chunk && !axis->labels ? &chunk : NULL,
                              .stage = user->stage};
    hid_t dataset;
    TRY(!axis->labels || axis->label_kind == LABELS_OF_ROWS ||
        hold_text_type(handles, &coordinate.type));
    TRY(create_member(handles, group, &coordinate, true, &dataset));
    if (user->stage == STAGE_REDECLARING)
        return true;
    TRY(checked(handles, H5DSset_scale(dataset, axis->name)));
    if (!axis->labels)
        return write_positions(handles, dataset, axis->length);
    TRY(!axis->label_kind || attribute_write_text(handles, dataset, LABEL_KIND_ATTRIBUTE,
                                                  label_kind_texts[axis->label_kind]));
    if (axis->label_kind == LABELS_OF_ROWS)
        return write_row_numbers(handles, dataset, axis);
    return checked(handles, H5Dwrite(dataset, coordinate.type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                                     (const void *)axis->labels));
}

// Neither xarray nor JSON would take anything else.
static bool check_labels(const Axis *axis, Origin origin, Error *err) {
    for (size_t i = 0; axis->labels && i < axis->length; i++) {
        json_t *label = json_string(axis->labels[i]);
        if (!label)
            return refuse(err, origin, "the label '%s' of %s is not UTF-8; save the data as UTF-8",
                          axis->labels[i], axis->name);
        json_decref(label);
    }
    return true;
}

static bool ensure_coordinate(Handles *outer, Group *group, const Declaration *user,
                              const Axis *axis) {
    const Member *member = find_member(group, axis->name);
    if (member && !member->is_axis)
        return refuse(outer->err, user->origin,
                      "an axis of '%s' and another field would both be /%s/%s in the result; "
                      "rename one of the fields",
                      user->name, group->name, axis->name);
    if (member && member->length != axis->length)
        return refuse(outer->err, user->origin,
                      "the axis '%s' of '%s' has length %zu, but %zu elsewhere in /%s; rename "
                      "the field",
                      axis->name, user->name, axis->length, member->length, group->name);
    if (member)
        return true;
    TRY(check_labels(axis, user->origin, outer->err));
    Handles handles = handles_for_writing(outer->path, outer->err);
    return handles_close(&handles, create_coordinate(&handles, group, user, axis));
}

bool group_add(Handles *handles, Group *group, const Declaration *declaration, hid_t *dataset) {
    for (int k = 0; k < declaration->rank; k++)
        TRY(ensure_coordinate(handles, group, declaration, &declaration->axes[k]));
    const Member *rival = find_member(group, declaration->name);
    if (rival)
        return refuse(handles->err, declaration->origin,
                      "the field '%s' has the name of %s in the result's /%s; rename it",
                      declaration->name, rival->is_axis ? "an axis" : "another field", group->name);
    TRY(create_member(handles, group, declaration, false, dataset));
    for (int k = 0; declaration->stage != STAGE_REDECLARING && k < declaration->rank; k++) {
        hid_t scale = find_member(group, declaration->axes[k].name)->dataset;
        TRY(checked(handles, H5DSattach_scale(*dataset, scale, (unsigned)k)));
    }
    return true;
}

bool group_add_axis(Handles *handles, Group *group, const Declaration *declaration,
                    hid_t *dataset) {
    return create_member(handles, group, declaration, true, dataset) &&
           checked(handles, H5DSset_scale(*dataset, declaration->name));
}

bool group_has(const Group *group, const char *name) {
    return find_member(group, name) != NULL;
}

static bool allocate_member(Handles *handles, const Member *member) {
    hid_t space;
    hsize_t lengths[MAX_STORED_RANK];
    return hold(handles, &space, H5Dget_space(member->dataset)) &&
           checked(handles, H5Sget_simple_extent_dims(space, NULL, lengths)) &&
           checked(handles, H5Dset_extent(member->dataset, lengths));
}

bool group_allocate(Handles *handles, Group *group) {
    for (size_t i = 0; i < group->members.count; i++) {
        const Member *member = &group->members.items[i];
        Handles inner = handles_for_writing(handles->path, handles->err);
        TRY(!member->awaits_chunks || handles_close(&inner, allocate_member(&inner, member)));
    }
    return true;
}

static bool shorten_member(Handles *handles, const Member *member, const Member *axis) {
    hid_t space;
    hsize_t lengths[MAX_STORED_RANK];
    TRY(hold(handles, &space, H5Dget_space(member->dataset)));
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    TRY(checked(handles, rank));
    for (int k = 0; k < rank; k++) {
        htri_t has_axis = member->is_axis
                              ? member == axis
                              : H5DSis_attached(member->dataset, axis->dataset, (unsigned)k);
        TRY(checked(handles, has_axis));
        if (has_axis) {
            lengths[k] = axis->length;
            return checked(handles, H5Dset_extent(member->dataset, lengths));
        }
    }
    return true;
}

bool group_shorten(Handles *handles, Group *group, const char *axis, size_t length) {
    Member *coordinate = &group->members.items[find_member(group, axis) - group->members.items];
    coordinate->length = length;
    coordinate->checksum = 0;
    for (size_t i = 0; i < group->members.count; i++) {
        Handles inner = handles_for_writing(handles->path, handles->err);
        TRY(handles_close(&inner, shorten_member(&inner, &group->members.items[i], coordinate)));
    }
    return true;
}

bool group_close(Handles *handles, Group *group, bool ok) {
    for (size_t i = 0; i < group->members.count; i++) {
        herr_t status = H5Dclose(group->members.items[i].dataset);
        ok = ok && checked(handles, status);
    }
    herr_t status = H5Gclose(group->id);
    return ok && checked(handles, status);
}
