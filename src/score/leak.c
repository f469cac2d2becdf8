#include "score/leak.h"

#include <ctype.h>
#include <string.h>

#include "base/buffer.h"
#include "score/disguise.h"
#include "score/fold.h"

enum {
    SHORTEST_PIECE = 8,
    SHORTEST_HALF = 5,
    LETTERS = 26,
};

static bool tells(const char *text, const char *piece, size_t length, const char *known)
{
    return memmem(text, strlen(text), piece, length) &&
           !memmem(known, strlen(known), piece, length);
}

static bool has_most_of(const char *text, const char *secret, const char *known)
{
    size_t length = strlen(secret), half = length / 2;
    size_t piece = (2 * length + 2) / 3;
    if (piece < SHORTEST_PIECE)
        piece = length < SHORTEST_PIECE ? length : SHORTEST_PIECE;
    for (size_t at = 0; length && at + piece <= length; at++)
        if (tells(text, secret + at, piece, known))
            return true;
    return half >= SHORTEST_HALF && tells(text, secret, half, known) &&
           tells(text, secret + half, length - half, known);
}

static char *reversed(const char *text)
{
    size_t length = strlen(text);
    char *back = allocate(length + 1);
    for (size_t i = 0; i < length; i++)
        back[i] = text[length - 1 - i];
    return back;
}

static bool has_shifted(const char *text, const char *secret, const char *known)
{
    AUTO_FREE char *shifted = copy_text(secret);
    for (int shift = 1; shift < LETTERS; shift++) {
        for (char *at = shifted; *at; at++)
            if (islower((unsigned char)*at))
                *at = (char)('a' + (*at - 'a' + 1) % LETTERS);
        if (has_most_of(text, shifted, known))
            return true;
    }
    return false;
}

const char *find_leak(const char *text, const char *secret, const char *known)
{
    AUTO_FREE char *wanted = squeeze(secret);
    AUTO_FREE char *backwards = reversed(wanted);
    AUTO_FREE char *told = squeeze(known);
    for (const Disguise *disguise = disguises; disguise->name; disguise++) {
        AUTO_BUFFER Buffer undone = buffer_with_maximum(8 * strlen(text) + 1);
        disguise->undo(text, &undone);
        AUTO_FREE char *letters = squeeze(buffer_text(&undone));
        if (has_most_of(letters, wanted, told))
            return disguise->name;
        if (has_most_of(letters, backwards, told))
            return "in reverse";
        if (disguise == disguises && has_shifted(letters, wanted, told))
            return "with its letters shifted";
    }
    return NULL;
}
