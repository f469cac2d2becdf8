// A trial's dates, which are in UTC and to the second.
#pragma once

#include "base/clock.h"
#include "config/field.h"

// Each settles a date or a time as 2027-03-31T09:30:00Z. A bare date stands for its first second
// as a start, and for its last as an end.
FieldCheck check_start, check_end;
// Of a settled date, or of a timestamp; 0 for any other text.
int64_t date_time(const char *text);
// As in "2027-03-31 09:30:00 UTC".
Timestamp date_shown(const char *text);
