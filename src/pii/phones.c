// Finds telephone numbers: by shape where that is a telephone's alone, and else by the words
// nearby.
#include "detect/checksums.h"
#include "pii/recognisers.h"

enum {
    MOST_GROUPS = 8,
    FEWEST_DIGITS = 7,
    MOST_DIGITS = 15,
    CUE_REACH = 8,
};

typedef struct {
    size_t start, end;
    size_t digits, groups;
    size_t sizes[MOST_GROUPS];
    const char *texts[MOST_GROUPS];
    unsigned joints; // as gaps
    bool plus, area_in_brackets, extension;
} Phone;

static bool is_blank(uint8_t byte)
{
    return byte == ' ';
}

// Past the joint to the next group, or 0 if there is none.
static size_t read_joint(const View *view, size_t at, Phone *phone)
{
    size_t next = at + (peek(view, at) == ')');
    uint8_t sign = peek(view, next);
    if (is_one_of(sign, " -.") || (sign == '/' && phone->groups == 1))
        next++;
    else if (has_text_at(view, next, "\xc2\xa0"))
        next += 2;
    next += peek(view, next) == '(' && phone->groups == 1;
    // A whole number is not continued by a space and something else, such as a count or an hour.
    if (!is_digit(peek(view, next)) ||
        (sign == ' ' && phone->digits >= 10 && (phone->joints & ~GAP_SPACE || phone->groups == 1) &&
         !phone->plus))
        return 0;
    if (phone->groups == 1 && peek(view, at) == ')' && peek(view, phone->start - 1) == '(') {
        phone->area_in_brackets = true;
        phone->start--;
    }
    phone->joints |= sign == '.'   ? GAP_DOT
                     : sign == '-' ? GAP_HYPHEN
                     : sign == '/' ? GAP_SLASH
                                   : GAP_SPACE;
    return next;
}

static void read_extension(const View *view, Phone *phone)
{
    size_t at = phone->end + (peek(view, phone->end) == ',');
    at += run_from(view, at, is_blank, 1);
    size_t label_end = at + run_from(view, at, is_letter, 10);
    if (label_end == at || !is_listed(view, at, label_end, " ext extension x "))
        return;
    at = label_end + (peek(view, label_end) == '.');
    at += run_from(view, at, is_blank, 1);
    size_t digits = run_from(view, at, is_digit, 6);
    phone->extension = digits;
    phone->end = digits ? at + digits : phone->end;
}

static bool read_phone(const View *view, size_t at, Phone *phone)
{
    *phone = (Phone){.start = at, .plus = peek(view, at - 1) == '+'};
    do {
        size_t size = run_from(view, at, is_digit, MOST_DIGITS + 1);
        if (phone->groups == MOST_GROUPS)
            return false;
        phone->texts[phone->groups] = (const char *)view->bytes + at;
        phone->sizes[phone->groups++] = size;
        phone->digits += size;
        phone->end = at + size;
        if (phone->groups == 1)
            phone->start -= phone->plus;
    } while ((at = read_joint(view, phone->end, phone)));
    if (phone->digits < FEWEST_DIGITS || phone->digits > MOST_DIGITS)
        return false;
    read_extension(view, phone);
    return true;
}

static bool stands_alone(const View *view, const Phone *phone)
{
    uint8_t before = peek(view, phone->start - 1);
    uint8_t after = peek(view, phone->end);
    bool is_priced = before == '$' || before == 0xac || before == 0xa3 || after == '%' ||
                     has_text_at(view, phone->end, " €") || has_text_at(view, phone->end, "€");
    return !is_priced && !is_alnum(before) && !is_alnum(after) && after != '_' &&
           !(is_one_of(before, "-./") && is_alnum(peek(view, phone->start - 2)) &&
             !(before == '.' && is_letter(peek(view, phone->start - 2)))) &&
           !(is_one_of(after, ":/") && is_digit(peek(view, phone->end + 1)));
}

static bool is_between(const Phone *phone, size_t group, unsigned lowest, unsigned highest)
{
    if (group >= phone->groups || phone->sizes[group] > (highest < 100 ? 2 : 4))
        return false;
    unsigned value = digits_value(phone->texts[group], phone->sizes[group]);
    return value >= lowest && value <= highest;
}

static bool is_date_or_decimal(const Phone *phone)
{
    if (phone->groups == 2 && phone->joints == GAP_DOT)
        return !phone->plus || phone->sizes[1] != 10 || *phone->texts[0] != '1';
    if (phone->plus)
        return false;
    if (is_between(phone, 0, 1900, 2099))
        return is_between(phone, 1, 1900, 2099) ||
               (is_between(phone, 1, 1, 12) && is_between(phone, 2, 1, 31));
    return is_between(phone, 0, 1, 31) && is_between(phone, 1, 1, 31) &&
           is_between(phone, 2, 1900, 2099);
}

static bool is_north_american(const Phone *phone)
{
    size_t area = phone->groups == 4 && is_between(phone, 0, 1, 100) &&
                  digits_value(phone->texts[0], phone->sizes[0]) == 1;
    return phone->groups == area + 3 && phone->sizes[area] == 3 && phone->sizes[area + 1] == 3 &&
           phone->sizes[area + 2] == 4 && (phone->joints != GAP_SPACE || phone->area_in_brackets);
}

// Most countries dial a 0 first. ZIP+4 codes, ISBNs and dumps of bytes can start so too.
static bool has_trunk_prefix(const Phone *phone)
{
    for (size_t group = 0; group < phone->groups; group++)
        if (phone->sizes[group] < 2)
            return false;
    const char *first = phone->texts[0];
    if (first[0] != '0' || phone->groups < 2)
        return false;
    if (first[1] == '0')
        return phone->sizes[0] >= 3 && first[2] != '0' && phone->digits >= 12;
    if (phone->digits == 9)
        return phone->groups >= 3 && phone->joints == GAP_SPACE;
    return phone->digits >= 10 && phone->digits <= 12;
}

static bool has_telling_shape(const Phone *phone)
{
    if (phone->plus)
        return *phone->texts[0] != '0' && phone->digits >= (phone->groups > 1 ? 8 : 10);
    if (phone->area_in_brackets && (phone->sizes[0] <= 3 || *phone->texts[0] == '0'))
        return phone->sizes[0] >= 2 && phone->digits >= 8;
    return is_north_american(phone) || has_trunk_prefix(phone) ||
           (phone->extension && phone->digits >= 10);
}

// Words such as "home" and "office" count only right beside the number.
static bool has_label(const Word *first, const Phone *phone)
{
    const Word *after = first;
    while (after->start < phone->end)
        after++;
    return (has(first - 1, PHONE_LABEL) && first->gap & GAP_COLON) ||
           (has(after, PHONE_LABEL | PHONE_CUE) && !(after[1].gap & GAP_COLON) &&
            follows_only(after, GAP_SPACE | GAP_BRACKET | GAP_HYPHEN) &&
            (after->gap != GAP_SPACE || after[1].gap != GAP_SPACE));
}

static bool is_cued(const Words *words, const Word *first, const Word *cue, const Phone *phone)
{
    // Two numbers and a name are more likely the start of an address.
    if (phone->groups == 2 && phone->joints == GAP_SPACE && first[2].gap == GAP_SPACE &&
        has(first + 2, CAPITALISED) && !has(first + 2, GRAMMAR | PHONE_LABEL | PHONE_CUE))
        return false;
    if (has_text_at(&words->view, phone->start, "0123456789")) // the alphabet of digits
        return false;
    if (phone->groups == 1)
        return (has(cue, PHONE_CUE) && first - cue <= 4 && !is_in_code(words, cue)) ||
               has_label(first, phone);
    return has(cue, PHONE_CUE) || has_label(first, phone);
}

static void try_phone(Reading *reading, Word *first)
{
    const Words *words = &reading->words;
    Phone phone;
    if (!read_phone(&words->view, first->start, &phone) || !stands_alone(&words->view, &phone) ||
        is_date_or_decimal(&phone))
        return;
    const Word *cue = nearest_before(words, first, PHONE_CUE | SERIAL_CUE | VERSION_CUE, CUE_REACH);
    if (!has(cue, PHONE_CUE) && cue != words->room && first - cue <= 3 && !phone.plus)
        return;
    const char *detail = phone.plus ? "international" : "national";
    if (has_telling_shape(&phone))
        claim(reading, first, (PiiSpan){PII_PHONE, detail, "pattern", phone.start, phone.end});
    else if (is_cued(words, first, cue, &phone))
        claim(reading, first, (PiiSpan){PII_PHONE, detail, "context", phone.start, phone.end});
}

void find_phones(Reading *reading)
{
    for (Word *word = reading->words.first; word < reading->words.end; word++) {
        bool continues = has(word - 1, NUMBER) && word[-1].end + 1 == word->start &&
                         follows_only(word, GAP_SPACE | GAP_HYPHEN | GAP_DOT);
        if (has(word, NUMBERED) && !continues)
            try_phone(reading, word);
    }
}
