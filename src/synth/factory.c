#include "synth/factory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/random.h"
#include "base/text.h"
#include "synth/makers.h"

static Recipe *column_named(const Schema *schema, const char *name)
{
    EACH (recipe, &schema->columns)
        if (strcmp(recipe->name, name) == 0)
            return recipe;
    return NULL;
}

static bool refuse_unknown_column(const Schema *schema, const char *name, Error *error)
{
    AUTO_STRINGS Strings names = {0};
    EACH (recipe, &schema->columns)
        strings_add(&names, recipe->name);
    return fail(error, "template: no column is named '%.100s'; did you mean '%.100s'?", name,
                nearest_word(name, &names, false));
}

// Around one column that never repeats, a template does not either.
static bool link_template(const Schema *schema, Recipe *recipe, Error *error)
{
    size_t uses = 0;
    EACH (piece, &recipe->pieces) {
        if (!piece->is_column)
            continue;
        const Recipe *source = column_named(schema, piece->text);
        if (!source)
            return refuse_unknown_column(schema, piece->text, error);
        if (source->template && source >= recipe)
            return fail(error, "template: '%.100s' is a template too, so it must come earlier",
                        source->name);
        piece->column = source - schema->columns.items;
        bool is_distinct = source->is_unique || source->type->distinct;
        recipe->distinct = !uses++ && is_distinct && !source->missing.value ? source->distinct : 0;
    }
    return true;
}

static void count_by_locale(const Factory *factory, Recipe *recipe)
{
    bool is_phone = recipe->type->trait == add_phone;
    if (!is_phone && recipe->type->trait != add_national_id)
        return;
    recipe->distinct = EVERY_ROW;
    EACH (locale, &factory->locales)
        recipe->distinct = MIN(recipe->distinct, is_phone ? (*locale)->phones
                                                          : national_id_count((*locale)->country));
}

static bool settle_column(Factory *factory, Recipe *recipe, Error *error)
{
    const Schema *schema = factory->schema;
    if (column_named(schema, recipe->name) != recipe)
        return fail(error, "two columns have this name; rename one");
    recipe->seed = random_for(random_for(schema->seed, "columns"), recipe->name);
    count_by_locale(factory, recipe);
    if (!link_template(schema, recipe, error))
        return false;
    if (recipe->is_unique && !recipe->distinct)
        return fail(error, "these values cannot be kept unique; drop `unique`, or use an id, uuid, "
                           "email, pattern, or a number, date or choice that is drawn evenly");
    if (recipe->is_unique && (!factory->scarcest || recipe->distinct < factory->scarcest->distinct))
        factory->scarcest = recipe;
    return true;
}

// A person has one age, so the bounds of all columns hold together.
static bool settle_population(Factory *factory, Error *error)
{
    const Schema *schema = factory->schema;
    int64_t least = -1, most = -1;
    EACH (recipe, &schema->columns) {
        if (!recipe_is(recipe, "age") && !recipe_is(recipe, "date_of_birth"))
            continue;
        least = MAX(least, recipe->least);
        most = most < 0 || (recipe->most >= 0 && recipe->most < most) ? recipe->most : most;
        if (most >= 0 && least > most)
            return fail(error, "no age lies from %" PRId64 " to %" PRId64 "; widen the bounds",
                        least, most) ||
                   schema_blame(schema, recipe->name, error);
    }
    most = most < 0 ? MAX(USUAL_MOST_AGE, least + 10) : most;
    least = least >= 0 ? least : most < USUAL_LEAST_AGE ? 0 : USUAL_LEAST_AGE;
    Date today = USUAL_TODAY;
    if (schema->today && !read_iso_date(schema->today, &today, error))
        return false;
    factory->population = population_of(schema->seed, today, (int)least, (int)most);
    return true;
}

bool factory_open(Factory *factory, Schema *schema, Error *error)
{
    size_t count = schema->columns.count;
    *factory = (Factory){schema, .cells = allocate(count * sizeof(Buffer)),
                         .data = allocate(count * sizeof(Datum))};
    AUTO_FREE char *joined = strings_join(&schema->locales, ",");
    AUTO_STRINGS Strings names = strings_split(*joined ? joined : "en_US", ", ");
    EACH (name, &names)
        if (!(*APPEND(&factory->locales) = locale_find(*name, error)))
            return false;
    for (size_t i = 0; i < count; i++)
        factory->cells[i] = buffer_with_maximum(LONGEST_CELL);
    EACH (recipe, &schema->columns)
        if (!settle_column(factory, recipe, error))
            return schema_blame(schema, recipe->name, error);
    return settle_population(factory, error);
}

bool factory_can_make(const Factory *factory, uint64_t rows, Error *error)
{
    const Recipe *recipe = factory->scarcest;
    if (!recipe || rows <= recipe->distinct)
        return true;
    error_set(error,
              "it has only %" PRIu64 " values, so it cannot be unique in %" PRIu64
              " rows; widen it, make fewer rows, or drop `unique`",
              recipe->distinct, rows);
    return schema_blame(factory->schema, recipe->name, error);
}

static bool is_missing(const Recipe *recipe, uint64_t row)
{
    return recipe->missing.value > 0 &&
           random_fraction(random_at(~recipe->seed, row)) < recipe->missing.value;
}

static bool make_cell(Factory *factory, const Recipe *recipe, const Person *person, Error *error)
{
    size_t column = recipe - factory->schema->columns.items;
    Buffer *cell = &factory->cells[column];
    DatumKind kind = recipe->type->kind;
    cell->length = 0;
    buffer_add(cell, "", 0);
    if (is_missing(recipe, person->row))
        kind = DATUM_NULL;
    else if (recipe->type->trait)
        recipe->type->trait(cell, person);
    else if (recipe->type->make)
        recipe->type->make(cell, recipe, person, &kind);
    else
        EACH (piece, &recipe->pieces)
            buffer_add_text(cell,
                            piece->is_column ? factory->data[piece->column].text : piece->text);
    factory->data[column] = (Datum){recipe->name, column, cell->data, cell->length, kind};
    return !cell->overflowed || fail(error, "a value is longer than 64 KiB; shorten it") ||
           schema_blame(factory->schema, recipe->name, error);
}

bool factory_make_row(Factory *factory, uint64_t row, Error *error)
{
    const Locale *locale =
        factory->locales.items[random_at(~factory->population.seed, row) % factory->locales.count];
    Person person = person_at(&factory->population, locale, row);
    EACH (recipe, &factory->schema->columns)
        if (!recipe->template && !make_cell(factory, recipe, &person, error))
            return false;
    EACH (recipe, &factory->schema->columns)
        if (recipe->template && !make_cell(factory, recipe, &person, error))
            return false;
    return factory_can_make(factory, row + 1, error);
}

void factory_free(Factory *factory)
{
    for (size_t i = 0; factory->cells && i < factory->schema->columns.count; i++)
        buffer_free(&factory->cells[i]);
    free(factory->cells);
    free(factory->data);
    free((void *)factory->locales.items);
}
