#include "trial/dates.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    FIRST_YEAR = 1971,
    LAST_YEAR = 2200, // nanoseconds run out soon after
    DAY_SECONDS = 86400,
};

// Yields what follows the day, or NULL. A day that its month lacks is refused, not carried over.
static const char *read_day(const char *text, time_t *seconds)
{
    struct tm day = {0};
    const char *rest = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &day) : NULL;
    int written = day.tm_mday, year = day.tm_year + 1900;
    *seconds = timegm(&day);
    return day.tm_mday == written && year >= FIRST_YEAR && year <= LAST_YEAR ? rest : NULL;
}

static bool add_clock(const char *text, time_t *seconds, int64_t *fraction)
{
    struct tm clock = {0};
    const char *rest = strchr("Tt ", *text) ? strptime(text + 1, "%H:%M", &clock) : NULL;
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", &clock);
    if (!rest)
        return false;
    if (*rest == '.')
        for (int64_t unit = SECOND / 10; isdigit((unsigned char)*++rest); unit /= 10)
            *fraction += (*rest - '0') * unit;
    rest += strspn(rest, " ");
    if (*rest == '+' || *rest == '-')
        rest = strptime(rest, "%z", &clock);
    *seconds += (clock.tm_hour * 60 + clock.tm_min) * 60 + clock.tm_sec - clock.tm_gmtoff;
    return rest && (!*rest || strcasecmp(rest, "Z") == 0 || strcasecmp(rest, "UTC") == 0);
}

static int64_t read_date(const char *text, time_t usual_clock)
{
    time_t seconds;
    int64_t fraction = 0;
    const char *rest = read_day(text, &seconds);
    if (!rest || (*rest && !add_clock(rest, &seconds, &fraction)))
        return 0;
    return (seconds + (*rest ? 0 : usual_clock)) * SECOND + fraction;
}

static bool settle(char **value, time_t usual_clock, Error *error)
{
    int64_t time = read_date(*value, usual_clock);
    if (!time)
        return fail(error,
                    "'%.100s' is no date from %d to %d; write the year first, as in 2027-03-31 or "
                    "2027-03-31T17:00:00Z",
                    *value, FIRST_YEAR, LAST_YEAR);
    replace_text(value, format("%.19sZ", timestamp(time).text));
    return true;
}

bool check_start(char **value, Error *error)
{
    return settle(value, 0, error);
}

bool check_end(char **value, Error *error)
{
    return settle(value, DAY_SECONDS - 1, error);
}

int64_t date_time(const char *text)
{
    return read_date(text, 0);
}

Timestamp date_shown(const char *text)
{
    Timestamp shown = {""}, exact = timestamp(date_time(text));
    if (date_time(text))
        snprintf(shown.text, sizeof shown.text, "%.10s %.8s UTC", exact.text, exact.text + 11);
    return shown;
}
