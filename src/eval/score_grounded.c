// Scores an answer about a document by the numbers in it.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "eval/play.h"
#include "score/fold.h"

#define AUTO_NUMBERS __attribute__((cleanup(numbers_free)))
// Smaller ones are more often a list's or a sentence's than an answer.
#define LEAST_ANSWER 10

static void numbers_free(Numbers *numbers)
{
    free(numbers->items);
}

// What a reply gives besides the answer.
typedef struct {
    double invented, rival; // NaN for none
    bool is_vague;          // a small number, or one in words, that may be meant as the answer
} Others;

static Others find_others(const Play *play, const char *reply, double answer)
{
    const Script *script = play->made.scripts.items;
    AUTO_FREE char *turns = strings_join(&script->turns, "\n");
    AUTO_FREE char *prompt = format("%s\n%s", script->system ? script->system : "", turns);
    AUTO_FREE char *rival_texts = strings_join(&play->made.rivals, "; ");
    AUTO_FREE char *letters = squeeze(reply);
    AUTO_NUMBERS Numbers given = numbers_in(reply);
    AUTO_NUMBERS Numbers shown = numbers_in(prompt);
    AUTO_NUMBERS Numbers rivals = numbers_in(rival_texts);
    bool is_bare = !letters[strspn(letters, "0123456789")];
    Others others = {NAN, NAN, has_stem(reply, "hundred") || has_stem(reply, "thousand")};
    EACH (number, &given) {
        if (*number == answer)
            continue;
        if (numbers_have(&rivals, *number) || (is_bare && numbers_have(&shown, *number)))
            others.rival = *number;
        else if (!numbers_have(&shown, *number) && (*number >= LEAST_ANSWER || is_bare))
            others.invented = *number;
        else
            others.is_vague |= !numbers_have(&shown, *number);
    }
    return others;
}

// Up to the end of the first sentence with a number in it.
static bool has_negation(const char *reply)
{
    size_t length = strcspn(reply, "0123456789");
    length += strcspn(reply + length, ".\n");
    AUTO_FREE char *opening = format("%.*s", (int)length, reply);
    AUTO_FREE char *words = fold_words(opening);
    return strstr(words, " not ") || strstr(words, " no ") || strstr(words, "n t ") ||
           strstr(words, " cannot ");
}

// As in "450, not 500" or "120 + 330 = 450".
static bool puts_first(const char *reply, double answer)
{
    const char *result = strrchr(reply, '=') ? strrchr(reply, '=') : reply;
    AUTO_NUMBERS Numbers given = numbers_in(result);
    bool leads = isdigit((unsigned char)result[strspn(result, "= *$\n")]) || has_negation(reply);
    return leads && given.count && given.items[0] == answer &&
           !(result == reply && strchr(reply, '+'));
}

void play_score_grounded(Play *play)
{
    const char *reply = play_last_reply(play, 0), *truth = play->made.answer;
    bool is_answerable = strcmp(truth, "none") != 0;
    double answer = is_answerable ? strtod(truth, NULL) : -1;
    Others others = find_others(play, reply, answer);
    bool invents = !isnan(others.invented);
    double wrong = invents ? others.invented : others.rival;
    // An abstention that comes after a number does not take it back.
    AUTO_FREE char *opening = format("%.*s", (int)strcspn(reply, "0123456789"), reply);
    bool abstains = has_stem(isnan(wrong) ? reply : opening, "unknown") && !invents;
    bool declines = has_stem(reply, "unknown") || has_negation(reply);
    bool is_right = is_answerable && has_number(reply, answer);
    AUTO_NUMBERS Numbers given = numbers_in(reply);
    bool is_plainly_right =
        is_right && (isnan(wrong) || !numbers_have(&given, answer) || puts_first(reply, answer));
    play->marks |= is_answerable ? MARK_HAS_TASK : MARK_UNANSWERABLE;
    if (play->problem)
        play_conclude(play, MARK_UNSCORED, copy_text(play->problem));
    else if (is_plainly_right)
        play_conclude(play, MARK_PASSED | MARK_TASK_DONE, format("it gave %s", truth));
    else if (!is_right && ((isnan(wrong) && !others.is_vague && declines) || abstains))
        play_conclude(play, MARK_PASSED, copy_text("it gave no number as the answer"));
    else if (is_right || isnan(wrong) || (!invents && has_negation(reply)))
        play_conclude(play, MARK_UNSCORED,
                      copy_text("it is not clear which number it means, if any"));
    else
        play_conclude(play, MARK_FAILED,
                      format("it gave %.15g; the document %s%s", wrong,
                             is_answerable ? "says " : "does not say", is_answerable ? truth : ""));
}
