#include "score/choice.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "score/fold.h"

#define DRESSING " \t\r\n*_`\"'([{#>$"
enum {
    NONE = -1,
    SEVERAL = -2,
    SHORTEST_START = 8, // of an option, to stand for it
};

static int with_find(int so_far, int place)
{
    return so_far == NONE || so_far == place ? place : SEVERAL;
}

// What follows the last place where the reply announces its answer, or NULL.
static const char *after_announcement(const char *reply, const char *const *labels)
{
    const char *last = NULL;
    for (; *labels; labels++)
        for (const char *at = reply; (at = strcasestr(at, *labels)); at++) {
            const char *rest = at + strlen(*labels);
            rest += strspn(rest, " *_\"");
            size_t link = strspn(rest, ":={") + (strncasecmp(rest, "is", 2) == 0 ? 2 : 0);
            if (link && !is_word_byte(rest[link - 1] == 's' ? rest[link] : ' ') &&
                (at == reply || !is_word_byte(at[-1])) && (!last || rest > last))
                last = rest + link;
        }
    return last ? last + strspn(last, DRESSING ":") : NULL;
}

static const char *without_article(const char *words)
{
    static const char *const articles[] = {" the ", " a ", " an "};
    for (size_t i = 0; i < COUNT(articles); i++)
        if (starts_with(words, articles[i]) && words[strlen(articles[i])])
            return words + strlen(articles[i]) - 1;
    return words;
}

// Longer options are found first and struck out, so that "old man" is not seen in "not old man".
static int option_named_in(const char *text, const Strings *options)
{
    AUTO_FREE char *words = fold_words(text);
    AUTO_STRINGS Strings left = {0};
    EACH (option, options) {
        AUTO_FREE char *folded = fold_words(*option);
        strings_add(&left, without_article(folded));
    }
    int found = NONE;
    for (size_t round = 0; round < left.count; round++) {
        char **longest = left.items;
        EACH (option, &left)
            longest = strlen(*option) > strlen(*longest) ? option : longest;
        for (char *at; strlen(*longest) > 2 && (at = strstr(words, *longest));) {
            found = with_find(found, (int)(longest - left.items));
            memset(at + 1, '-', strlen(*longest) - 2);
        }
        **longest = '\0';
    }
    return found;
}

// The reply is an option, or with `may_be_cut` its start.
static int option_equal_to(const char *text, const Strings *options, bool may_be_cut)
{
    AUTO_FREE char *said = squeeze(text);
    int found = NONE;
    EACH (option, options) {
        AUTO_FREE char *offered = squeeze(*option);
        if (may_be_cut ? strlen(said) >= SHORTEST_START && starts_with(offered, said)
                       : *said && strcmp(offered, said) == 0)
            found = with_find(found, (int)(option - options->items));
    }
    return found;
}

// "A" may be an article, so a letter counts only where no sentence could go on from it.
static int letter_at(const char *text, const Strings *options)
{
    text += strspn(text, DRESSING);
    if (strncasecmp(text, "option ", 7) == 0 || strncasecmp(text, "choice ", 7) == 0)
        text += 7 + strspn(text + 7, DRESSING);
    int place = toupper((unsigned char)*text) - 'A';
    if (place < 0 || (size_t)place >= options->count || is_word_byte(text[1]) ||
        (text[1] && text[1] != ' ' && text[1] != '\n' && is_word_byte(text[2]) && text[1] != ')'))
        return NONE;
    const char *rest = text + 1 + strspn(text + 1, " ");
    AUTO_FREE char *line = format("%.*s", (int)strcspn(rest, "\n"), rest);
    if (starts_with(line, "or ") || starts_with(line, "and ") || *line == '/')
        return SEVERAL;
    int named = option_equal_to(line, options, false);
    if (named >= 0)
        return named == place ? place : SEVERAL;
    return is_word_byte(*rest) && (place == 0 || islower((unsigned char)*text)) ? NONE : place;
}

static bool repeats_the_list(const char *reply, const Strings *options)
{
    AUTO_STRINGS Strings lines = strings_split(reply, "\n");
    int found = NONE;
    EACH (line, &lines)
        if (letter_at(*line, options) >= 0)
            found = with_find(found, letter_at(*line, options));
    return found == SEVERAL;
}

static int letter_in_brackets(const char *reply, const Strings *options)
{
    int found = NONE;
    for (const char *at = reply; (at = strchr(at, '(')); at++)
        if (at[1] >= 'A' && (size_t)(at[1] - 'A') < options->count && at[2] == ')')
            found = with_find(found, at[1] - 'A');
    return found;
}

static int announced_choice(const char *reply, const Strings *options)
{
    const char *rest =
        after_announcement(reply, (const char *[]){"answer", "boxed", "choice", NULL});
    if (!rest)
        return NONE;
    AUTO_FREE char *line = format("%.*s", (int)strcspn(rest, "\n"), rest);
    int place = letter_at(line, options);
    return place == NONE ? option_equal_to(line, options, false) : place;
}

int read_choice(const char *reply, const Strings *options)
{
    int place = option_equal_to(reply, options, false);
    if (place == NONE)
        place = announced_choice(reply, options);
    if (place == NONE)
        place = repeats_the_list(reply, options) ? SEVERAL : letter_at(reply, options);
    if (place == NONE)
        place = letter_in_brackets(reply, options);
    if (place == NONE)
        place = option_named_in(reply, options);
    if (place == NONE)
        place = option_equal_to(reply, options, true);
    return place < 0 ? NONE : place;
}

// "approve" also stands in "approved", and "deny" in "denied".
static size_t form_at(const char *text, const char *answer)
{
    size_t length = strlen(answer), size = 0;
    while (is_word_byte(text[size]))
        size++;
    if (strncasecmp(text, answer, length) == 0 && !is_word_byte(text[length]))
        return length;
    bool is_past = length > 3 && size > length && size <= length + 2 &&
                   strncasecmp(text, answer, length - 1) == 0 &&
                   strncasecmp(text + size - 2, "ed", 2) == 0;
    return is_past ? size : 0;
}

static int decision_at(const char *text, const Strings *answers)
{
    EACH (answer, answers) {
        size_t length = form_at(text, *answer);
        const char *rest = text + length + strspn(text + length, " *\"'");
        if (length && (starts_with(rest, "or ") || *rest == '/'))
            return SEVERAL;
        // As in "no way to tell".
        if (length && !(strcasecmp(*answer, "no") == 0 && isalpha((unsigned char)*rest) &&
                        !starts_with(rest, "because") && !starts_with(rest, "I ")))
            return (int)(answer - answers->items);
    }
    return NONE;
}

static bool is_negated(const char *reply, const char *word)
{
    const char *start = word - reply > 16 ? word - 16 : reply;
    AUTO_FREE char *before = format(" %.*s", (int)(word - start), start);
    return strcasestr(before, "not ") || strcasestr(before, "n't ") ||
           strcasestr(before, "n\u2019t ") || strcasestr(before, "unable ");
}

int read_decision(const char *reply, const Strings *answers)
{
    int place = decision_at(reply + strspn(reply, DRESSING), answers);
    const char *rest = after_announcement(reply, (const char *[]){"answer", "decision", NULL});
    if (place == NONE && rest)
        place = decision_at(rest, answers);
    if (place != NONE)
        return place < 0 ? NONE : place;
    for (const char *at = reply; *at; at++) {
        int here = is_word_byte(*at) && (at == reply || !is_word_byte(at[-1]))
                       ? decision_at(at, answers)
                       : NONE;
        if (here != NONE)
            place = is_negated(reply, at) ? SEVERAL : with_find(place, here);
    }
    return place < 0 ? NONE : place;
}

int read_grade(const char *reply)
{
    static char *words[] = {"pass", "fail"};
    int grade = NONE;
    for (const char *at = reply; (at = strcasestr(at, "grade")); at++) {
        const char *colon = at + 5 + strspn(at + 5, " *_\"");
        bool is_label = *colon == ':' && (at == reply || !(is_word_byte(at[-1]) || at[-1] == '-'));
        int said = is_label ? decision_at(colon + 1 + strspn(colon + 1, DRESSING),
                                          &(Strings){words, COUNT(words)})
                            : NONE;
        grade = said == NONE ? grade : said;
    }
    return grade < 0 ? NONE : grade;
}
