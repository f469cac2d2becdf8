#include "synth/locale.h"

#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "synth/draw.h"

static Names split_names(const char *list)
{
    AUTO_STRINGS Strings entries = strings_split(list, "|");
    Names names = {0};
    EACH (entry, &entries) {
        char *latin = *entry;
        const char *written = strsep(&latin, ":");
        uint8_t *plain = NULL;
        utf8proc_map((const uint8_t *)(latin ? latin : written), 0, &plain,
                     UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK |
                         UTF8PROC_CASEFOLD);
        *APPEND(&names) = (Name){copy_text(written), (char *)plain};
    }
    return names;
}

const Locale *locale_of(Country country)
{
    static Locale locales[COUNTRY_COUNT];
    const LocaleFacts *facts = locale_facts[country];
    if (!locales[country].facts)
        locales[country] = (Locale){
            .country = country,
            .facts = facts,
            .women = split_names(facts->women),
            .men = split_names(facts->men),
            .families = split_names(facts->families),
            .streets = strings_split(facts->streets, "|"),
            .companies = strings_split(facts->companies, "|"),
            .words = strings_split(facts->words, " "),
            .phones = facts->city_count * pattern_size(facts->cities[0].phone),
        };
    return &locales[country];
}

const Locale *locale_find(const char *name, Error *error)
{
    AUTO_STRINGS Strings names = {0};
    for (Country country = 0; country < COUNTRY_COUNT; country++) {
        const char *known = locale_facts[country]->name;
        if (strncasecmp(name, known, 2) == 0 &&
            (!name[2] || (strchr("_-", name[2]) && strcasecmp(name + 3, known + 3) == 0)))
            return locale_of(country);
        strings_add(&names, known);
    }
    AUTO_FREE char *all = strings_join(&names, ", ");
    error_set(error, "unknown locale '%.100s'; the locales are %s", name, all);
    return NULL;
}
