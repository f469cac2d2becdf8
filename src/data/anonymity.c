#include "data/anonymity.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "report/figures.h"

enum {
    SMALL_CLASS = 5
};

// Known by the sum of its values' keyed digests, so that no value is kept.
typedef struct {
    uint64_t digest[2];
    size_t rows;
} Class;

struct Anonymity {
    unsigned char key[crypto_shorthash_siphashx24_KEYBYTES];
    Class row;
    Class *slots;
    size_t room, count; // `room` is a power of two
};

Anonymity *anonymity_create(void)
{
    Anonymity *classes = allocate(sizeof *classes);
    randombytes_buf(classes->key, sizeof classes->key);
    classes->room = 64;
    classes->slots = allocate(classes->room * sizeof(Class));
    return classes;
}

void anonymity_free(Anonymity *classes)
{
    free(classes->slots);
    free(classes);
}

void anonymity_add_value(Anonymity *classes, const char *column, const char *text)
{
    unsigned char column_key[sizeof classes->key];
    uint64_t digest[2];
    crypto_shorthash_siphashx24(column_key, (const unsigned char *)column, strlen(column),
                                classes->key);
    crypto_shorthash_siphashx24((unsigned char *)digest, (const unsigned char *)text, strlen(text),
                                column_key);
    classes->row.digest[0] += digest[0];
    classes->row.digest[1] += digest[1];
}

static Class *slot_for(const Anonymity *classes, const Class *wanted)
{
    for (size_t at = wanted->digest[0];; at++) {
        Class *slot = &classes->slots[at & (classes->room - 1)];
        if (!slot->rows || memcmp(slot->digest, wanted->digest, sizeof slot->digest) == 0)
            return slot;
    }
}

static void grow(Anonymity *classes)
{
    AUTO_FREE Class *old = classes->slots;
    classes->room *= 2;
    classes->slots = allocate(classes->room * sizeof(Class));
    for (size_t i = 0; i < classes->room / 2; i++)
        if (old[i].rows)
            *slot_for(classes, &old[i]) = old[i];
}

void anonymity_end_row(Anonymity *classes)
{
    Class *slot = slot_for(classes, &classes->row);
    classes->count += !slot->rows;
    classes->row.rows = slot->rows + 1;
    *slot = classes->row;
    classes->row = (Class){0};
    if (classes->count * 4 > classes->room * 3)
        grow(classes);
}

static json_t *size_bands(const Anonymity *classes)
{
    static const size_t starts[] = {1, 2, 3, 4, SMALL_CLASS, 10, 100, 1000, SIZE_MAX};
    json_t *bands = json_array();
    for (size_t band = 0; band + 1 < COUNT(starts); band++) {
        size_t count = 0, rows = 0, least = SIZE_MAX, most = 0;
        for (const Class *slot = classes->slots; slot < classes->slots + classes->room; slot++) {
            if (slot->rows < starts[band] || slot->rows >= starts[band + 1])
                continue;
            count++;
            rows += slot->rows;
            least = slot->rows < least ? slot->rows : least;
            most = slot->rows > most ? slot->rows : most;
        }
        if (count)
            json_array_append_new(bands, json_pack("{sIsIsIsI}", "least", (json_int_t)least, "most",
                                                   (json_int_t)most, "classes", (json_int_t)count,
                                                   "rows", (json_int_t)rows));
    }
    return bands;
}

json_t *anonymity_summary(const Anonymity *classes)
{
    json_t *bands = size_bands(classes);
    json_int_t exposed = 0;
    EACH_JSON (band, bands)
        exposed += json_number_at(band, "most") < SMALL_CLASS ? json_number_at(band, "rows") : 0;
    return json_pack("{sO?sIsIso}", "k", json_at(json_array_get(bands, 0), "least"), "classes",
                     (json_int_t)classes->count, "rows_in_classes_under_5", exposed, "sizes",
                     bands);
}

void anonymity_present(const json_t *summary, Sheet *sheet)
{
    AUTO_STRINGS Strings columns = json_to_texts(json_at(summary, "columns"));
    AUTO_FREE char *names = strings_join(&columns, ", ");
    AUTO_FREE char *heading = format("Rows that share %s", names);
    sheet_heading(sheet, heading, false);
    sheet_table(sheet, "class size|>classes|>rows", "rows");
    EACH_JSON (band, json_at(summary, "sizes")) {
        bool is_range = figure_at(band, "most") > figure_at(band, "least");
        sheet_row(sheet, figure_at(band, "most") < SMALL_CLASS ? TONE_UNSURE : TONE_PLAIN);
        sheet_cell(sheet, "%s%s%s", figure_count(band, "least").text, is_range ? " to " : "",
                   is_range ? figure_count(band, "most").text : "");
        sheet_cell(sheet, "%s", figure_count(band, "classes").text);
        sheet_cell(sheet, "%s", figure_count(band, "rows").text);
        sheet_bar(sheet, PLAIN_BAR(figure_at(band, "rows")));
    }
    sheet_note(sheet, "Rows in classes under 5: %s.",
               figure_count(summary, "rows_in_classes_under_5").text);
}
