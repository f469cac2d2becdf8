#include "synth/written_date.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "detect/checksums.h"

static const char *const month_names[][12] = {
    {"january", "february", "march", "april", "may", "june", "july", "august", "september",
     "october", "november", "december"},
    {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"},
    {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sept", "oct", "nov", "dec"},
    {"januar", "februar", "märz", "april", "mai", "juni", "juli", "august", "september", "oktober",
     "november", "dezember"},
    {"janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre",
     "octobre", "novembre", "décembre"},
    {"enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre",
     "octubre", "noviembre", "diciembre"},
    {"janeiro", "fevereiro", "março", "abril", "maio", "junho", "julho", "agosto", "setembro",
     "outubro", "novembro", "dezembro"},
};

bool is_real_date(Date date)
{
    static const int days[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = date.year % 4 == 0 && (date.year % 100 || date.year % 400 == 0);
    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= days[date.month - 1] + (date.month == 2 && is_leap);
}

static DatePart number_at(const char *text, size_t start, size_t length)
{
    return (DatePart){start, length, length > 4 ? 0 : (int)digits_value(text + start, length)};
}

// Its value is 0 if it is no month.
static DatePart word_at(const char *text, size_t start)
{
    DatePart part = {start};
    while (isalpha((unsigned char)text[start + part.length]) || text[start + part.length] & 0x80)
        part.length++;
    for (size_t language = 0; language < COUNT(month_names); language++)
        for (int month = 0; month < 12; month++)
            if (strlen(month_names[language][month]) == part.length &&
                strncasecmp(month_names[language][month], text + start, part.length) == 0)
                return (DatePart){start, part.length, month + 1, month_names[language]};
    return part;
}

static bool find_parts(const char *text, DatePart parts[3])
{
    size_t count = 0;
    for (size_t at = 0; text[at] && count < 3;) {
        size_t digits = strspn(text + at, "0123456789");
        if (digits == 8 && !count) {
            bool year_leads = text[at + 4] < '1' || (text[at + 4] == '1' && text[at + 5] < '3');
            parts[0] = number_at(text, at, year_leads ? 4 : 2);
            parts[1] = number_at(text, at + parts[0].length, 2);
            parts[2] = number_at(text, parts[1].start + 2, year_leads ? 2 : 4);
            return true;
        }
        DatePart part = digits ? number_at(text, at, digits) : word_at(text, at);
        if (digits || part.value)
            parts[count++] = part;
        at += part.length ? part.length : 1;
    }
    return count == 3;
}

bool written_date_read(const char *text, WrittenDate *written)
{
    DatePart parts[3];
    if (!find_parts(text, parts))
        return false;
    bool year_leads = parts[0].value > 31;
    DatePart first = parts[year_leads], second = parts[year_leads + 1];
    bool day_leads = second.names || first.value > 12;
    *written = (WrittenDate){text, parts[year_leads ? 0 : 2], day_leads ? second : first,
                             day_leads ? first : second};
    return !written->year.names && !written->day.names && written->year.length <= 4 &&
           is_real_date((Date){written->year.value, written->month.value, written->day.value});
}

static void add_month_name(Buffer *out, const char *model, const char *name)
{
    for (size_t i = 0; name[i]; i++) {
        bool is_capital = isupper((unsigned char)model[i ? 2 : 0]);
        buffer_format(out, "%c", is_capital ? toupper((unsigned char)name[i]) : name[i]);
    }
}

static const char *ordinal_ending(int day)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    return endings[day / 10 != 1 && day % 10 < 4 ? day % 10 : 0];
}

// Each of these gives how much of the old text it replaces.
static size_t add_day(Buffer *out, const WrittenDate *written, int width, int day)
{
    const char *after = written->text + written->day.start + written->day.length;
    bool is_ordinal = strncmp(after, ordinal_ending(written->day.value), 2) == 0;
    buffer_format(out, "%0*d%s", width, day, is_ordinal ? ordinal_ending(day) : "");
    return written->day.length + (is_ordinal ? 2 : 0);
}

static size_t add_next(Buffer *out, const WrittenDate *written, size_t at, Date date)
{
    const DatePart *year = &written->year, *month = &written->month, *day = &written->day;
    bool is_padded = written->text[day->start] == '0' ||
                     (!month->names && month->length == 2 && day->length == 2);
    int width = is_padded ? 2 : 1;
    if (at == day->start)
        return add_day(out, written, width, date.day);
    if (at == year->start)
        buffer_format(out, "%0*d", (int)year->length, date.year % (year->length > 2 ? 10000 : 100));
    else if (at == month->start && month->names)
        add_month_name(out, written->text + at, month->names[date.month - 1]);
    else if (at == month->start)
        buffer_format(out, "%0*d", width, date.month);
    else
        buffer_add(out, written->text + at, 1);
    return at == year->start ? year->length : at == month->start ? month->length : 1;
}

char *written_date_replace(const WrittenDate *written, Date date)
{
    Buffer out = buffer_with_maximum(strlen(written->text) + KIB);
    for (size_t at = 0; written->text[at];)
        at += add_next(&out, written, at, date);
    return buffer_take(&out);
}
