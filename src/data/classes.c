#include "data/classes.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "table/levels.h"
#include "table/numbers.h"
#include "table/table.h"

static const char yes_words[] = "true|t|yes|y|>50k|>50k.|positive|pos|approved|approve|accepted|"
                                "accept|admitted|granted|hired|selected|pass|passed";
static const char no_words[] = "-1|false|f|no|n|<=50k|<=50k.|negative|neg|denied|deny|rejected|"
                               "reject|declined|not hired|not selected|fail|failed";

char *class_key(const char *text, bool is_outcome)
{
    Numeral numeral;
    bool is_number = numeral_read(text, '.', &numeral) || numeral_read(text, ',', &numeral);
    char *key = is_number && !numeral.is_code
                    ? format("%.15g", numeral.value)
                    : (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)text);
    key = key ? key : copy_text(text);
    if (is_outcome && (is_column_named(key, yes_words) || is_column_named(key, no_words)))
        replace_text(&key, copy_text(is_column_named(key, yes_words) ? "1" : "0"));
    return key;
}

Classes classes_of(const Column *column, bool is_outcome)
{
    Classes classes = {column, .of_level = allocate(column->levels.count * sizeof(uint32_t))};
    AUTO_LEVEL_INDEX LevelIndex index = {0};
    for (size_t level = 0; level < column->levels.count; level++) {
        const char *text = column->levels.items[level];
        AUTO_FREE char *key = class_key(text, is_outcome);
        uint32_t class = classes.of_level[level] = level_place(&index, &classes.keys, key);
        if (class == classes.names.count) {
            strings_add(&classes.names, text);
        } else if (!classes.respelling) {
            classes.respelling = text;
            classes.respelt = class;
        }
    }
    return classes;
}

uint32_t class_in_row(const Classes *classes, size_t row)
{
    uint32_t level = classes->column->codes[row];
    return level == MISSING_LEVEL ? level : classes->of_level[level];
}

void classes_free(Classes *classes)
{
    strings_free(&classes->keys);
    strings_free(&classes->names);
    free(classes->of_level);
}
