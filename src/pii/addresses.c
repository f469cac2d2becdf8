// Finds postal addresses. A street, a box or a flat anchors one, which then grows over the numbers
// and names around it, across lines too.
#include "pii/recognisers.h"

enum {
    LONGEST_STREET_NAME = 4,
    LONGEST_TAIL = 16,
};

#define STREET (STREET_LAST | STREET_FIRST | STREET_BEFORE_NUMBER | MAYBE_STREET)

typedef struct {
    Word *first, *last;
} Anchor;

static bool is_caseless(const Words *words)
{
    return !(words->seen & (CAPITALISED | ALL_CAPITALS));
}

static bool is_house_number(const Word *word)
{
    bool runs_on = word[1].gap == GAP_DOT || word[1].gap == GAP_COLON || word[1].gap == GAP_COMMA;
    return has(word, NUMBERED) && length_of(word) <= 6 && !(runs_on && has(word + 1, NUMBER));
}

static bool is_proper(const Words *words, const Word *word)
{
    if (has(word, GRAMMAR) && !has(word, PLACE))
        return false;
    return has(word, CAPITALISED | ALL_CAPITALS | INITIAL) ||
           (has(word, LOWER_CASE) && is_caseless(words) &&
            (has(word, PLACE | STREET) || !is_ordinary(words, word)));
}

static bool is_unusual(const Words *words, const Word *word)
{
    return is_proper(words, word) && !has(word, ALL_CAPITALS | INITIAL | MONTH) &&
           !is_ordinary(words, word);
}

// On the same line, with at most an abbreviation's dot between.
static bool adjoins(const Word *word)
{
    bool is_short = has(word - 1, ABBREVIATION | INITIAL);
    return word->gap == GAP_HYPHEN || word->gap == GAP_APOSTROPHE ||
           follows_only(word, GAP_SPACE | (is_short ? GAP_DOT : 0));
}

static bool is_in_street_name(const Words *words, const Word *word)
{
    return is_proper(words, word) || has(word, PARTICLE | STREET_FIRST) ||
           (has(word, ACCENTED) && has(word, LOWER_CASE));
}

static Word *name_start(const Words *words, Word *word)
{
    Word *first = word;
    // Hungarian writes a person's rank in lower case, as in Szent László király útja.
    while (word - first < LONGEST_STREET_NAME && adjoins(first) &&
           (is_in_street_name(words, first - 1) ||
            (has(first, STREET_BEFORE_NUMBER) && has(first - 1, LOWER_CASE) &&
             has(first - 2, CAPITALISED) && !is_ordinary(words, first - 1))))
        first--;
    while (first < word && has(first, PARTICLE) && has(first, LOWER_CASE) &&
           !has(first - 1, NUMBERED))
        first++;
    return first;
}

static Word *name_end(const Words *words, Word *word)
{
    Word *last = word;
    while (last - word <= LONGEST_STREET_NAME && adjoins(last + 1) &&
           is_in_street_name(words, last + 1))
        last++;
    return last;
}

static bool has_number_before(const Word *word)
{
    return is_house_number(word - 1) && follows_only(word, GAP_SPACE | GAP_COMMA) &&
           word->gap & GAP_SPACE && word[-1].gap != GAP_DOT && word[-1].gap != GAP_COLON;
}

static bool has_number_after(const Word *word)
{
    return is_house_number(word + 1) && word[1].gap & GAP_SPACE &&
           (adjoins(word + 1) || follows_only(word + 1, GAP_SPACE | GAP_HASH));
}

static bool is_cued(const Words *words, const Word *first)
{
    return has(nearest_before(words, first, ADDRESS_CUE, 5), ADDRESS_CUE);
}

// 221B Baker Street, 5th Avenue, 9 Mill Close.
static bool read_english(const Words *words, Word *word, Anchor *anchor)
{
    if (!has(word, STREET_LAST | MAYBE_STREET) || word->gap != GAP_SPACE)
        return false;
    Word *first = name_start(words, word);
    if (first == word && has(word, STREET_LAST) && has_number_before(word - 1) &&
        has(word - 1, LOWER_CASE) && !has(word - 1, GRAMMAR | STREET_LAST))
        first--;
    bool is_ordinal = has(first - 1, NUMBERED) && !has(first - 1, NUMBER) && adjoins(first);
    *anchor = (Anchor){first, word};
    if (first == word)
        return has(word, STREET_LAST) &&
               (is_ordinal || (has_number_before(word) && first[-1].gap == GAP_SPACE &&
                               is_unusual(words, word - 2)));
    if (has(word, STREET_LAST))
        return has_number_before(first) ||
               (has(word, CAPITALISED) && !has(word, ABBREVIATION) && !has(first - 1, DETERMINER) &&
                (is_unusual(words, word - 1) || has(first - 1, PREPOSITION_OF_PLACE)));
    return is_proper(words, word) && has_number_before(first) &&
           (is_unusual(words, first) || has(first - 2, PREPOSITION_OF_PLACE) ||
            word[1].gap & GAP_COMMA || is_cued(words, first));
}

// 12 rue de la Paix, Calle Mayor 5, ul. Długa 7.
static bool read_romance(const Words *words, Word *word, Anchor *anchor)
{
    if (!has(word, STREET_FIRST))
        return false;
    Word *last = name_end(words, word);
    *anchor = (Anchor){word, last};
    if (last == word && !has(word, COMMON | GRAMMAR | ABBREVIATION) && has_number_before(word))
        return adjoins(word + 1) && has(word + 1, LETTERS) && !is_ordinary(words, word + 1);
    if (last == word || !is_proper(words, last))
        return false;
    bool is_numbered = has_number_before(word) || has_number_after(last) ||
                       (is_house_number(last + 1) && last[1].gap == (GAP_COMMA | GAP_SPACE));
    if (has(word, COMMON | GRAMMAR))
        return is_numbered && !has(word, LOWER_CASE) && is_unusual(words, last);
    return is_numbered || (has(word, CAPITALISED) && is_unusual(words, last));
}

// Hauptstraße 5, Berliner Allee 20, Váci utca 3.
static bool read_germanic(const Words *words, Word *word, Anchor *anchor)
{
    if (!has(word, LETTERS) || !has_number_after(word))
        return false;
    *anchor = (Anchor){name_start(words, word), word + 1};
    if (has(word, STREET_BEFORE_NUMBER))
        return anchor->first < word;
    if (has(word, COMMON | GRAMMAR | GIVEN_NAME))
        return false;
    Spelling spelling = spelling_of(words, word);
    return has_ending(&spelling, 3,
                      "allee bakken braut damm dijk dreef gade gasse gata gatan gracht grand "
                      "kade katu kuja laan plads plass platz plein polku singel steeg stigur "
                      "str straat strade straede strase strasse strati tie torget ufer "
                      "vag vagen veg vegen vegur vei veien vej weg");
}

// P.O. Box 12, Apt. 4B, and the forces' APO AE 09012.
static bool read_box_or_flat(const Words *words, Word *word, Anchor *anchor)
{
    if (!has(word, POST_BOX | UNIT) || !has_number_after(word))
        return false;
    *anchor = (Anchor){word, word + 1};
    while (word - anchor->first < 2 && has(anchor->first - 1, POST_BOX) && adjoins(anchor->first))
        anchor->first--;
    if (has(word, POST_BOX))
        return true;
    // Other things have units and suites too, so more of an address must be in sight.
    bool follows_number =
        is_house_number(word - 1) && follows_only(word, GAP_SPACE | GAP_COMMA | GAP_LINE);
    bool follows_street = follows_number && is_unusual(words, word - 2);
    if (follows_street)
        anchor->first = name_start(words, word - 2);
    else if (adjoins(word) && has_number_before(name_start(words, word)))
        anchor->first = name_start(words, word);
    return follows_street || !has(word, COMMON) ||
           (has(word, CAPITALISED) &&
            (anchor->first < word || has(word + 2, UNIT) || is_cued(words, word) ||
             (word->gap & GAP_LINE && word[2].gap & GAP_LINE && length_of(word + 1) > 1)));
}

// Whether a flat, a known place or a postcode with its town comes next.
static bool has_locality_after(const Words *words, const Word *last)
{
    if (!(last[1].gap & (GAP_COMMA | GAP_LINE)))
        return false;
    for (const Word *word = last + 1; word < last + 6 && !(word->gap & (GAP_EDGE | GAP_PARAGRAPH));
         word++) {
        if (has(word, PLACE | UNIT))
            return is_proper(words, word);
        if (has(word, NUMBER))
            return length_of(word) == 5 &&
                   (is_proper(words, word - 1) || is_proper(words, word + 1));
        if (!is_proper(words, word))
            break;
    }
    return false;
}

// A name and a number, with no word for "street": only what stands around them can tell.
static bool read_bare(const Words *words, Word *word, Anchor *anchor)
{
    if (!is_house_number(word))
        return false;
    if (has_number_after(word - 1) && is_unusual(words, word - 1))
        *anchor = (Anchor){name_start(words, word - 1), word};
    else if (word[1].gap == GAP_SPACE && has(word, NUMBER) && is_unusual(words, word + 1))
        *anchor = (Anchor){word, name_end(words, word)};
    else
        return false;
    const Word *first = anchor->first - has_number_before(anchor->first);
    bool is_placed = has(first - 1, PREPOSITION_OF_PLACE) && adjoins(first);
    return is_cued(words, first) || has_locality_after(words, anchor->last) ||
           (has(anchor->last + 1, STREET_LAST) && adjoins(anchor->last + 1)) ||
           (is_placed && anchor->last == word &&
            (has(word - 1, ACCENTED) || first < anchor->first));
}

// The corner of Fifth and Main.
static bool read_corner(const Words *words, Word *word, Anchor *anchor)
{
    if (!has(word, CORNER) || !has(word - 1, CORNER) ||
        !(is_proper(words, word + 1) || has(word + 1, NUMBERED)))
        return false;
    Word *last = name_end(words, word + 1);
    last += has_number_after(last);
    if (!is_among(words, last + 1, " and ") ||
        !(is_proper(words, last + 2) || has(last + 2, NUMBERED)))
        return false;
    *anchor = (Anchor){word + 1, name_end(words, last + 2)};
    return true;
}

static bool read_postcode(const Words *words, Word *word, Anchor *anchor)
{
    const Word *cue = word - 1 - is_among(words, word - 1, " is ");
    *anchor = (Anchor){word, word};
    return has(word, HAS_DIGIT) && has(cue, POSTCODE_CUE) &&
           follows_only(word, GAP_SPACE | GAP_COLON) && length_of(word) <= 7 &&
           (length_of(word) >= 4 || has(word + 1, NUMBERED)) && word[1].gap != GAP_DOT &&
           (word->gap & GAP_COLON || cue < word - 1 || has(cue - 1, POSTCODE_CUE) ||
            length_of(word) == 5);
}

static bool continues_address(const Words *words, const Word *word)
{
    unsigned joints = GAP_SPACE | GAP_COMMA | GAP_LINE | GAP_HYPHEN | GAP_HASH | GAP_SLASH;
    if (has(word - 1, ABBREVIATION | NUMBER) && has(word, NUMBERED | UNIT))
        joints |= GAP_DOT;
    if (has(word, PLACE) && has(word + 1, PLACE | NUMBER)) // the country may stand apart
        joints |= GAP_PARAGRAPH;
    if (word->gap & (GAP_LINE | GAP_COMMA)) // quoted mail has marks before each line
        joints |=
            word->gap & GAP_LINE
                ? GAP_SYMBOL | (has(word - 1, NUMBERED) || has(word, PLACE | UNIT) ? GAP_STOP : 0)
                : GAP_DOT;
    if (!follows_only(word, joints) || word[1].gap & GAP_COLON || has(word, TITLE | MONTH))
        return false;
    if (has(word, HAS_DIGIT))
        return length_of(word) <= 7;
    if (has(word, UNIT | POST_BOX | STREET_LAST))
        return !has(word, COMMON) || !has(word, LOWER_CASE) || has(word + 1, NUMBERED);
    if (has(word, PARTICLE))
        return is_proper(words, word + 1);
    if (has(word, ALL_CAPITALS) && length_of(word) == 2)
        return true;
    if (word->gap & GAP_LINE && !has(word, PLACE) && is_ordinary(words, word))
        return word[1].gap & GAP_COMMA || is_unusual(words, word + 1);
    if (has(word, INITIAL)) // a staircase or a wing
        return has(word - 1, NUMBER) && word->gap == GAP_SPACE &&
               (has(word + 1, NUMBERED) || word[1].gap & GAP_COMMA);
    return is_proper(words, word);
}

static void claim_around(Reading *reading, Anchor anchor, const char *by)
{
    for (int numbers = 0; numbers < 2 && has_number_before(anchor.first); numbers++)
        anchor.first--;
    // 310 W 85th St.
    if (is_among(&reading->words, anchor.first - 1,
                 " e east n ne north nw s se south sw w west ") &&
        follows_only(anchor.first, GAP_SPACE | GAP_DOT) && has_number_before(anchor.first - 1))
        anchor.first -= 2;
    if (has(anchor.first - 1, UNIT) && has_number_after(anchor.first - 1))
        anchor.first--;
    const Word *last = anchor.last;
    while (last - anchor.last < LONGEST_TAIL && continues_address(&reading->words, last + 1))
        last++;
    claim_words(reading, anchor.first, last, PII_ADDRESS, "street address", by);
}

void find_addresses(Reading *reading)
{
    const Words *words = &reading->words;
    if (!(words->seen & (HAS_DIGIT | STREET | CORNER)))
        return;
    for (Word *word = words->first; word < words->end; word++) {
        Anchor anchor;
        if (!has(word, HAS_DIGIT | STREET | CORNER) && !has(word + 1, NUMBERED))
            continue;
        if (read_english(words, word, &anchor) || read_romance(words, word, &anchor) ||
            read_germanic(words, word, &anchor) || read_box_or_flat(words, word, &anchor))
            claim_around(reading, anchor, "pattern");
        else if (read_corner(words, word, &anchor) || read_postcode(words, word, &anchor) ||
                 read_bare(words, word, &anchor))
            claim_around(reading, anchor, "context");
    }
}
