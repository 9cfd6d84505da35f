#include "engine/world/figures.h"

#include "base/text.h"

enum { LARGEST_METRICS = 16 << 10 }; // bytes; they are private

bool figures_check(const Model *model, Error *err) {
    const Layout *metrics = model_struct(model, "Metrics");
    if (!metrics)
        return true;
    for (const Field *field = metrics->fields.items; field != LIST_END(metrics->fields); field++)
        if (layout_field(model_struct(model, "Genome"), field->name))
            return refuse(err, field->origin,
                          "Genome has a field '%s' too, and a result stores both in one group; "
                          "rename one",
                          field->name);
    return metrics->bytes <= LARGEST_METRICS ||
           refuse(err, metrics->origin,
                  "Metrics takes %s, over the limit of %s; keep large arrays in World, and store "
                  "them with [world] record",
                  bytes_text((double)metrics->bytes).chars, bytes_text(LARGEST_METRICS).chars);
}

size_t figures_count(const Model *model) {
    const Layout *metrics = model_struct(model, "Metrics");
    size_t count = 1;
    for (size_t i = 0; metrics && i < metrics->fields.count; i++)
        count += metrics->fields.items[i].count;
    return count;
}

static bool append(Arena *arena, Layout *layout, Field field, ScalarType type, Error *err) {
    size_t stride = scalar_size(type);
    for (int k = field.rank; k-- > 0; stride *= field.axes[k].length)
        field.axes[k].stride = stride;
    field.type = type;
    field.offset = layout->bytes;
    layout->bytes += field.count * scalar_size(type);
    return LIST_PUSH(arena, &layout->fields, field, err);
}

bool figures_layout(const Model *model, ScalarType type, Layout *layout, Error *err) {
    const Layout *metrics = model_struct(model, "Metrics");
    *layout = (Layout){.name = "Metrics"};
    TRY(append(model->arena, layout, (Field){.name = "fitness", .count = 1}, type, err));
    for (size_t i = 0; metrics && i < metrics->fields.count; i++)
        TRY(append(model->arena, layout, metrics->fields.items[i], type, err));
    return true;
}
