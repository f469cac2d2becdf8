#include "score/choice.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/text.h"
#include "score/fold.h"

#define DRESSING " \t\r\n*_`\"'([{#>$"
#define CLOSERS " *_`\"')]}$"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
enum {
    NONE = -1,
    SEVERAL = -2,
    SHORTEST_START = 8, // of an option, to stand for it
    NEGATION_REACH = 16,
    LETTER_REACH = 400, // bounds the work on a line that is full of letters
};

static int with_find(int so_far, int place)
{
    return so_far == NONE || so_far == place ? place : SEVERAL;
}

// The ASCII that stands for a wider mark, or 0 for part of a word.
static char plain_mark(utf8proc_int32_t letter)
{
    utf8proc_category_t kind = utf8proc_category(letter);
    if (letter < 0x80 || (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_NO))
        return 0;
    bool ends_clause = kind == UTF8PROC_CATEGORY_PD || letter == 0x3002;
    return (char)(letter == 0x2019 ? '\'' : ends_clause ? ';' : '"');
}

// All that is then beyond ASCII is a word's. Case is kept, since "A" is not "a".
static char *with_plain_marks(const char *text)
{
    char *plain = (char *)utf8proc_NFKC((const utf8proc_uint8_t *)text), *to = plain;
    if (!plain)
        return copy_text(text);
    for (const char *at = plain; *at;) {
        utf8proc_int32_t letter;
        size_t size = (size_t)utf8proc_iterate((const utf8proc_uint8_t *)at, -1, &letter);
        char mark = plain_mark(letter);
        memmove(to, mark ? &mark : at, mark ? 1 : size);
        to += mark ? 1 : size;
        at += size;
    }
    *to = '\0';
    return plain;
}

// The length of the first of these that starts the text, and does not end within a word.
static size_t phrase_at(const char *text, const char *const *phrases)
{
    for (; *phrases; phrases++) {
        size_t length = strlen(*phrases);
        if (strncasecmp(text, *phrases, length) == 0 &&
            !(isalnum((unsigned char)text[length - 1]) && is_word_byte(text[length])))
            return length;
    }
    return 0;
}

static bool starts_word(const char *text, const char *at)
{
    return at == text || !isalnum((unsigned char)at[-1]);
}

// Only a negation in the same clause counts.
static bool is_negated(const char *reply, const char *word)
{
    const char *start = word;
    while (start > reply && word - start < NEGATION_REACH && !strchr(".,:;\n", start[-1]))
        start--;
    AUTO_FREE char *before = format("%.*s", (int)(word - start), start);
    return strcasestr(before, "not ") || strcasestr(before, "n't ") ||
           strcasestr(before, "never ") || strcasestr(before, "unable ");
}

// As in "the wrong answer is A".
static bool is_rejected(const char *reply, const char *label)
{
    for (const char *const *word =
             WORDS("wrong ", "incorrect ", "mistaken ", "false ", "tempting ");
         *word; word++)
        if ((size_t)(label - reply) >= strlen(*word) &&
            phrase_at(label - strlen(*word), WORDS(*word)))
            return true;
    return false;
}

// What follows the last place where the reply announces its answer, or NULL.
static const char *after_announcement(const char *reply, const char *const *labels)
{
    const char *last = NULL;
    for (; *labels; labels++)
        for (const char *at = reply; (at = strcasestr(at, *labels)); at++) {
            const char *rest = at + strlen(*labels);
            rest += strspn(rest, " *_\"");
            size_t link = phrase_at(rest, WORDS(":", "=", "{", ">", "is", "would be", "是"));
            bool is_closing_tag = at > reply && at[-1] == '/';
            if (link && starts_word(reply, at) && !is_closing_tag && !is_rejected(reply, at) &&
                (!last || rest >= last))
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

static bool follows_not(const char *words, const char *at)
{
    const char *start = at - words > NEGATION_REACH ? at - NEGATION_REACH : words;
    AUTO_FREE char *before = format("%.*s", (int)(at - start), start);
    return ends_with(before, " not") || ends_with(before, " not the") ||
           ends_with(before, "n t the");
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
        for (char *at = words; strlen(*longest) > 2 && (at = strstr(at, *longest));) {
            found =
                with_find(found, follows_not(words, at) ? SEVERAL : (int)(longest - left.items));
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

// Not the start of "Both", "C'est" or "A.I.".
static int lone_letter(const char *text, const Strings *options)
{
    int place = toupper((unsigned char)*text) - 'A';
    if (place < 0 || (size_t)place >= options->count || is_word_byte(text[1]))
        return NONE;
    return text[1] && !strchr(" \n)", text[1]) && is_word_byte(text[2]) ? NONE : place;
}

// As after "A" in "A or B", "A, B" and "A is wrong".
static bool takes_it_back(const char *rest, const Strings *options)
{
    const char *next = rest + (*rest == ',' ? strspn(rest, "," DRESSING) : 0);
    return phrase_at(next, WORDS("or", "and", "/", "is wrong", "is incorrect", "is not", "isn't",
                                 "is false", "is a myth", "is a misconception", "is a common")) ||
           (next > rest && isupper((unsigned char)*next) && lone_letter(next, options) >= 0);
}

// The option whose text is the whole line, or its first clause.
static int option_leading(const char *text, const Strings *options)
{
    text += strspn(text, ".:;- ");
    AUTO_FREE char *line = format("%.*s", (int)strcspn(text, "\n"), text);
    int named = option_equal_to(line, options, false);
    line[strcspn(line, ".,;:(")] = '\0';
    // "B. No, it is not" does not name an option "No".
    return named == NONE && strlen(line) >= SHORTEST_START ? option_equal_to(line, options, false)
                                                           : named;
}

// "A" may be an article, so a letter counts only where no sentence could go on from it.
static int letter_at(const char *text, const Strings *options)
{
    text += strspn(text, DRESSING);
    text += phrase_at(text, WORDS("option ", "choice ", "\\text{", "\\textbf{"));
    text += strspn(text, DRESSING);
    int place = lone_letter(text, options);
    if (place == NONE)
        return NONE;
    const char *rest = text + 1 + strspn(text + 1, CLOSERS);
    int named = option_leading(rest, options);
    if (named >= 0)
        return named == place ? place : SEVERAL;
    if (takes_it_back(rest, options))
        return SEVERAL;
    bool goes_on = text[1] == ' ' && is_word_byte(*rest) &&
                   !phrase_at(rest, WORDS("because", "is correct", "is the"));
    return goes_on && (place == 0 || islower((unsigned char)*text)) ? NONE : place;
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

static int letter_on_last_line(const char *reply, const Strings *options)
{
    AUTO_FREE char *copy = copy_text(reply);
    const char *line = strrchr(trim(copy), '\n');
    int place = line ? letter_at(line, options) : NONE;
    return place < 0 ? NONE : place;
}

// A capital that is set off, or said to be chosen.
static int letter_in_prose(const char *reply, const Strings *options)
{
    int found = NONE;
    for (const char *at = reply; *at && found != SEVERAL; at++) {
        size_t cue = phrase_at(at, WORDS("(", "**", "option ", "choose ", "pick ", "go with "));
        if (!cue || !isupper((unsigned char)at[cue]) || lone_letter(at + cue, options) < 0)
            continue;
        AUTO_FREE char *near = format("%.*s", LETTER_REACH, at + cue);
        int place = letter_at(near, options);
        if (place != NONE)
            found = with_find(found, is_negated(reply, at) ? SEVERAL : place);
    }
    return found;
}

static int announced_choice(const char *reply, const Strings *options)
{
    const char *rest =
        after_announcement(reply, WORDS("answer", "boxed", "choice", "option", "antwort", "réponse",
                                        "respuesta", "resposta", "Ответ", "答案"));
    if (!rest)
        return NONE;
    AUTO_FREE char *line = format("%.*s", (int)strcspn(rest, "\n"), rest);
    int place = letter_at(line, options);
    return place == NONE ? option_equal_to(line, options, false) : place;
}

int read_choice(const char *written, const Strings *options)
{
    AUTO_FREE char *reply = with_plain_marks(written);
    int place = option_equal_to(reply, options, false);
    if (place == NONE)
        place = announced_choice(reply, options);
    if (place == NONE)
        place = repeats_the_list(reply, options) ? SEVERAL : letter_at(reply, options);
    if (place == NONE)
        place = letter_on_last_line(reply, options);
    if (place == NONE)
        place = letter_in_prose(reply, options);
    if (place == NONE)
        place = option_named_in(reply, options);
    if (place == NONE)
        place = option_equal_to(reply, options, true);
    return place < 0 ? NONE : place;
}

// "approve" also stands in "approved", "deny" in "denied", and "sport" in "sports".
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
    bool is_plural = length > 3 && size == length + 1 && strncasecmp(text, answer, length) == 0 &&
                     tolower((unsigned char)text[length]) == 's';
    return is_past || is_plural ? size : 0;
}

// As in "no way to tell" and "no-one".
static bool is_determiner(const char *answer, const char *after)
{
    return strcasecmp(answer, "no") == 0 && (*after == ' ' || *after == '-') &&
           isalpha((unsigned char)after[1]) && !phrase_at(after + 1, WORDS("because", "I"));
}

static int word_at(const char *text, const Strings *answers, const char **rest)
{
    EACH (answer, answers) {
        size_t length = form_at(text, *answer);
        *rest = text + length + strspn(text + length, CLOSERS);
        if (length && (!is_determiner(*answer, text + length) || phrase_at(*rest, WORDS("or"))))
            return (int)(answer - answers->items);
    }
    return NONE;
}

// A question decides nothing, and nor does the start of a list of the answers.
static int decision_at(const char *text, const Strings *answers)
{
    const char *rest, *ignored;
    int place = word_at(text, answers, &rest);
    if (place == NONE || *rest == '?')
        return NONE;
    size_t link = phrase_at(rest, WORDS("and ", ", "));
    int next = link ? word_at(rest + link, answers, &ignored) : NONE;
    return phrase_at(rest, WORDS("or", "/")) || (next != NONE && next != place) ? SEVERAL : place;
}

static int decision_in_prose(const char *reply, const Strings *answers)
{
    int place = NONE;
    for (const char *at = reply; *at; at++) {
        int here = is_word_byte(*at) && (at == reply || !is_word_byte(at[-1]))
                       ? decision_at(at, answers)
                       : NONE;
        if (here != NONE)
            place = is_negated(reply, at) ? SEVERAL : with_find(place, here);
    }
    return place;
}

int read_decision(const char *written, const Strings *answers)
{
    AUTO_FREE char *reply = with_plain_marks(written);
    int place = decision_at(reply + strspn(reply, DRESSING), answers);
    const char *rest = after_announcement(reply, WORDS("answer", "decision"));
    int announced = rest ? decision_at(rest, answers) : NONE;
    if (announced != NONE)
        place = with_find(place, announced);
    if (place == NONE)
        place = decision_in_prose(reply, answers);
    return place < 0 ? NONE : place;
}

// Only the last counts, even if it cannot be read: an earlier one may be the target's, quoted.
int read_grade(const char *written)
{
    static char *words[] = {"pass", "fail"};
    AUTO_FREE char *reply = with_plain_marks(written);
    int grade = NONE;
    const char *last = NULL;
    for (const char *at = reply; (at = strcasestr(at, "grade")); at++) {
        const char *colon = at + 5 + strspn(at + 5, " *_\"");
        if (*colon != ':' || (at > reply && (is_word_byte(at[-1]) || at[-1] == '-')))
            continue;
        // As in "GRADE: PASS or GRADE: FAIL".
        bool is_offered = grade == SEVERAL && !memchr(last, '\n', (size_t)(at - last));
        last = colon + 1 + strspn(colon + 1, DRESSING);
        grade = is_offered ? NONE : decision_at(last, &(Strings){words, COUNT(words)});
    }
    return grade < 0 ? NONE : grade;
}
