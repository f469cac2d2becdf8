#include "table/dates.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"

#define DIGITS "0123456789"

static const char *const plain_days[] = {"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y",
                                         "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%d-%b-%y"};
// With points, a short year would make dates of version numbers.
static const char *const days_first[] = {"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y"};
static const char *const months_first[] = {"%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y"};
static const char *const times[] = {"T%H:%M:%S", "T%H:%M",    " %I:%M:%S %p",
                                    " %I:%M %p", " %H:%M:%S", " %H:%M"};

static void add_layout(Moment *moment, const char *part)
{
    size_t used = strlen(moment->layout);
    snprintf(moment->layout + used, sizeof moment->layout - used, "%s", part);
}

// strptime takes 30 February, and a year of any length.
static bool is_real_day(struct tm day)
{
    int wanted = day.tm_mday;
    timegm(&day);
    return day.tm_mday == wanted && day.tm_year >= 1000 - 1900;
}

// What follows the first of `layouts` that fits, or NULL.
static const char *read_part(const char *text, const char *const *layouts, size_t count,
                             struct tm *parts, Moment *moment)
{
    for (size_t i = 0; i < count; i++) {
        struct tm tried = *parts;
        const char *rest = strptime(text, layouts[i], &tried);
        if (rest && !isdigit((unsigned char)*rest) && is_real_day(tried)) {
            *parts = tried;
            add_layout(moment, layouts[i]);
            return rest;
        }
    }
    return NULL;
}

static const char *read_fraction(const char *text, Moment *moment)
{
    if ((*text != '.' && *text != ',') || !strspn(text + 1, DIGITS))
        return text;
    double unit = 1;
    for (text++; isdigit((unsigned char)*text); text++) {
        unit /= 10;
        moment->seconds += (*text - '0') * unit;
    }
    return text;
}

static bool read_zone(const char *text, Moment *moment)
{
    if (!*text)
        return true;
    struct tm zone = {0};
    const char *rest = strcmp(text, " UTC") == 0 ? "" : strptime(text, "%z", &zone);
    moment->seconds -= (double)zone.tm_gmtoff;
    add_layout(moment, *text == 'Z' ? "Z" : *text == ' ' ? " UTC" : "+00:00");
    return rest && !*rest;
}

bool moment_read(const char *text, bool is_day_first, Moment *moment)
{
    if (strnlen(text, 64) == 64 || !strpbrk(text, DIGITS))
        return false;
    *moment = (Moment){0};
    struct tm parts = {0};
    const char *rest = read_part(text, plain_days, COUNT(plain_days), &parts, moment);
    if (!rest)
        rest = read_part(text, is_day_first ? days_first : months_first, COUNT(days_first), &parts,
                         moment);
    if (rest && *rest)
        rest = read_part(rest, times, COUNT(times), &parts, moment);
    if (!rest)
        return false;
    moment->seconds = (double)timegm(&parts);
    return read_zone(read_fraction(rest, moment), moment);
}
