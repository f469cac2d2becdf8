#include "fmu/batch.h"

#include <math.h>

// Each with its range, as far as a double can state it.
#define WHOLE_TYPES(X)                                                                             \
    X(TYPE_INT8, int8_t, INT8_MIN, INT8_MAX)                                                       \
    X(TYPE_UINT8, uint8_t, 0, UINT8_MAX)                                                           \
    X(TYPE_INT16, int16_t, INT16_MIN, INT16_MAX)                                                   \
    X(TYPE_UINT16, uint16_t, 0, UINT16_MAX)                                                        \
    X(TYPE_INT32, int32_t, INT32_MIN, INT32_MAX)                                                   \
    X(TYPE_UINT32, uint32_t, 0, UINT32_MAX)                                                        \
    X(TYPE_INT64, int64_t, -0x1p63, 0x1.fffffffffffffp62)                                          \
    X(TYPE_UINT64, uint64_t, 0, 0x1.fffffffffffffp63)

static double nearest_within(double value, double least, double most)
{
    return isnan(value) ? 0 : fmin(fmax(round(value), least), most);
}

static void store(TypeGroup *group, size_t slot, double value)
{
    switch (group->type) {
#define STORE(name, type, least, most)                                                             \
    case name:                                                                                     \
        ((type *)group->values)[slot] = (type)nearest_within(value, least, most);                  \
        break;
        WHOLE_TYPES(STORE)
    case TYPE_BOOLEAN:
        ((bool *)group->values)[slot] = value >= 0.5;
        break;
    case TYPE_WIDE_BOOLEAN:
        ((int *)group->values)[slot] = value >= 0.5;
        break;
    case TYPE_FLOAT32:
        ((float *)group->values)[slot] = (float)value;
        break;
    default:
        ((double *)group->values)[slot] = value;
    }
}

static double fetch(const TypeGroup *group, size_t slot)
{
    switch (group->type) {
#define FETCH(name, type, least, most)                                                             \
    case name:                                                                                     \
        return (double)((const type *)group->values)[slot];
        WHOLE_TYPES(FETCH)
    case TYPE_BOOLEAN:
        return ((const uint8_t *)group->values)[slot] != 0;
    case TYPE_WIDE_BOOLEAN:
        return ((const int *)group->values)[slot] != 0;
    case TYPE_FLOAT32:
        return ((const float *)group->values)[slot];
    default:
        return ((const double *)group->values)[slot];
    }
}

static TypeGroup *group_for(Batch *batch, Type type)
{
    EACH (group, batch)
        if (group->type == type)
            return group;
    TypeGroup *group = APPEND(batch);
    group->type = type;
    return group;
}

static void add_variable(TypeGroup *group, const Variable *variable)
{
    AUTO_FREE double *starts = allocate(variable->size * sizeof *starts);
    variable_starts(variable, starts);
    *APPEND(&group->references) = variable->reference;
    // No type is wider than a double.
    group->values =
        reallocate(group->values, (group->value_count + variable->size) * sizeof(double));
    for (size_t i = 0; i < variable->size; i++)
        store(group, group->value_count++, starts[i]);
    group->last = variable;
}

void batch_add(Batch *batch, const Signal *signal, size_t place)
{
    const Variable *variable = signal->variable;
    TypeGroup *group = group_for(batch, variable->type);
    if (group->last != variable)
        add_variable(group, variable);
    *APPEND(&group->links) = (Link){group->value_count - variable->size + signal->element, place};
}

Batch batch_of(const SignalList *signals)
{
    Batch batch = {0};
    for (size_t i = 0; i < signals->count; i++)
        batch_add(&batch, &signals->items[i], i);
    return batch;
}

void batch_free(Batch *batch)
{
    EACH (group, batch) {
        free(group->references.items);
        free(group->values);
        free(group->links.items);
    }
    free(batch->items);
}

void group_load(TypeGroup *group, const double *from)
{
    EACH (link, &group->links)
        store(group, link->slot, from[link->place]);
}

void group_unload(const TypeGroup *group, double *to)
{
    EACH (link, &group->links)
        to[link->place] = fetch(group, link->slot);
}
