// What a contact looks up by its site. Each column becomes a macro of the row's number, and one
// that has the same value in every row needs no memory.
#include "base/numbers.h"
#include "robot/code/writer.h"

// A device need offer only 64 KiB of constant memory, and the model has its own uses for some.
enum { MOST_TABLE_BYTES = 48 << 10 };

enum { MOST_COLUMNS = 12 };

typedef struct {
    double at[MOST_COLUMNS];
} Row;

typedef struct {
    const char *name;
    const char *const *columns; // the whole numbers first; ends with NULL
    size_t whole_columns;
    LIST(Row) rows;
} Table;

static const char *const shape_columns[] = {"is_plane",    "body",     "weld", "radius",
                                            "half_length", "mobility", NULL};

static Row shape_row(const RobotModel *robot, Shape shape) {
    const RobotGeom *geom = &robot->geoms.items[shape.geom];
    const RobotBody *body = &robot->bodies.items[geom->body];
    bool is_capsule = geom->type == GEOM_CAPSULE;
    return (Row){{geom->type == GEOM_PLANE, (double)geom->body, (double)body->weld,
                  is_capsule || geom->type == GEOM_SPHERE ? geom->size[0] : 0,
                  is_capsule ? geom->size[1] : 0, body->mobility}};
}

static const char *const material_columns[] = {"friction", "cross_friction", "margin", "stiffness",
                                               "damping",  "shallow",        "deep",   "steepness",
                                               "midpoint", "power",          NULL};

static Row material_row(const RobotPair *pair) {
    const Softness *soft = &pair->softness;
    return (Row){{pair->friction[0], pair->friction[1], soft->margin, soft->stiffness,
                  soft->damping, soft->shallow, soft->deep, 1 / soft->width, soft->midpoint,
                  soft->power}};
}

static const char *const site_columns[] = {"first", "second", "end", "material", NULL};

static bool is_same_row(const Row *a, const Row *b) {
    for (size_t k = 0; k < MOST_COLUMNS; k++)
        TRY(a->at[k] == b->at[k]);
    return true;
}

static bool find_row(Arena *arena, Table *table, Row row, size_t *number, Error *err) {
    for (*number = 0; *number < table->rows.count; ++*number)
        if (is_same_row(&table->rows.items[*number], &row))
            return true;
    return LIST_PUSH(arena, &table->rows, row, err);
}

static void write_entry(const Table *table, size_t row, size_t column, Source *source) {
    double value = row < table->rows.count ? table->rows.items[row].at[column] : 0;
    if (column < table->whole_columns)
        source_printf(source, "%d", (int)value);
    else
        source_printf(source, "%s", real_text(value).chars);
}

// Returns the bytes that it takes in double precision.
static size_t write_column(const Table *table, size_t column, Source *source) {
    const char *name = table->columns[column];
    bool varies = false, is_whole = column < table->whole_columns;
    for (size_t i = 1; i < table->rows.count; i++)
        varies |= table->rows.items[i].at[column] != table->rows.items[0].at[column];
    source_printf(source, "#define simrun_%s_%s(row) ", table->name, name);
    if (!varies) {
        source_printf(source, "((void)(row), ");
        write_entry(table, 0, column, source);
        source_printf(source, ")\n");
        return 0;
    }
    source_printf(source, "simrun_%ss_%s[row]\nconstant %s simrun_%ss_%s[] = {", table->name, name,
                  is_whole ? "short" : "real", table->name, name);
    for (size_t i = 0; i < table->rows.count; i++) {
        write_entry(table, i, column, source);
        source_printf(source, i % 8 == 7 ? ",\n" : ", ");
    }
    source_printf(source, "};\n");
    return table->rows.count * (is_whole ? sizeof(short) : sizeof(double));
}

bool write_tables(const Writer *writer, Source *source, Error *err) {
    Table shapes = {"shape", shape_columns, .whole_columns = 3};
    Table materials = {"material", material_columns, .whole_columns = 0};
    Table sites = {"site", site_columns, .whole_columns = 4};
    for (size_t i = 0; i < writer->shapes.count; i++)
        TRY(LIST_PUSH(writer->arena, &shapes.rows,
                      shape_row(writer->robot, writer->shapes.items[i]), err));
    for (size_t i = 0, material; i < writer->sites.count; i++) {
        const Site *site = &writer->sites.items[i];
        TRY(find_row(writer->arena, &materials, material_row(site->pair), &material, err));
        Row row = {{(double)site->shapes[0], (double)site->shapes[1], site->end, (double)material}};
        TRY(LIST_PUSH(writer->arena, &sites.rows, row, err));
    }
    const Table *tables[] = {&shapes, &materials, &sites};
    size_t bytes = 0;
    for (size_t i = 0; i < LENGTH(tables); i++)
        for (size_t column = 0; tables[i]->columns[column]; column++)
            bytes += write_column(tables[i], column, source);
    return bytes <= MOST_TABLE_BYTES ||
           refuse(err, (Origin){.file = writer->robot->path},
                  "too many different pairs of geoms may touch; keep some apart with contype and "
                  "conaffinity");
}
