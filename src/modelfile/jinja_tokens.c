#include "modelfile/jinja_tokens.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "modelfile/wire.h"

#define BLANKS " \t\r\n\f\v"

typedef struct {
    const char *at;
    const char *counted; // lines are counted up to here
    unsigned line;
    JinjaTokens *tokens;
} Lexer;

static char *add_token(Lexer *lexer, JinjaKind kind, size_t length)
{
    for (; lexer->counted < lexer->at; lexer->counted++)
        lexer->line += *lexer->counted == '\n';
    char *text = spelling_copy((Bytes){(const uint8_t *)lexer->at, length});
    *APPEND(lexer->tokens) = (JinjaToken){kind, lexer->line, text};
    lexer->at += length;
    return text;
}

static char read_code(const char **at, size_t most_digits, int base)
{
    char digits[9] = "";
    for (size_t i = 0; i < most_digits; i++) {
        if (base == 8 ? **at < '0' || **at > '7' : !isxdigit((unsigned char)**at))
            break;
        digits[i] = *(*at)++;
    }
    unsigned long code = strtoul(digits, NULL, base);
    return (char)(code && code < 0x80 ? code : '?');
}

// In place, and without the quotes. Characters given by name, as \N{...}, are not understood.
static bool decode_string(char *text)
{
    text[strlen(text) - 1] = 0;
    for (const char *at = text + 1; (*text = *at++);) {
        if (*text != '\\') {
            text++;
        } else if (*at == 'N') {
            return false;
        } else if (*at >= '0' && *at <= '7') {
            *text++ = read_code(&at, 3, 8);
        } else if (*at == '\r' || *at == '\n') {
            at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
        } else if (*at == 'x' || *at == 'u' || *at == 'U') {
            char letter = *at++;
            *text++ = read_code(&at, letter == 'x' ? 2 : letter == 'u' ? 4 : 8, 16);
        } else if (*at) {
            *text++ = (char)(isalpha((unsigned char)*at) ? ' ' : *at);
            at++;
        }
    }
    return true;
}

static bool read_string(Lexer *lexer)
{
    const char *end = lexer->at + 1;
    while (*end && *end != *lexer->at)
        end += end[0] == '\\' && end[1] ? 2 : 1;
    return *end && decode_string(add_token(lexer, JINJA_STRING, (size_t)(end + 1 - lexer->at)));
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length;
}

static bool read_token(Lexer *lexer, int *open_brackets)
{
    const char *at = lexer->at;
    if (*at == '"' || *at == '\'')
        return read_string(lexer);
    if (isdigit((unsigned char)*at))
        return add_token(lexer, JINJA_NUMBER, strspn(at, "0123456789"));
    if (word_length(at))
        return add_token(lexer, JINJA_NAME, word_length(at));
    if (!*at || !strchr("+-*/%~<>=!()[]{}.,:|", *at))
        return false;
    *open_brackets += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    bool is_pair = spells_one_of((Bytes){(const uint8_t *)at, 2}, "== != <= >= // **");
    add_token(lexer, JINJA_SIGN, is_pair ? 2 : 1);
    return *open_brackets >= 0;
}

static const char *after_sign(const char *at)
{
    return at + (*at == '-' || *at == '+');
}

// As in Jinja, a tag does not end while a bracket is open.
static bool read_tag(Lexer *lexer)
{
    bool is_statement = lexer->at[1] == '%', whole = true;
    add_token(lexer, is_statement ? JINJA_STATEMENT : JINJA_OUTPUT, 2);
    lexer->at = after_sign(lexer->at);
    for (int open_brackets = 0; whole; whole = read_token(lexer, &open_brackets)) {
        lexer->at += strspn(lexer->at, BLANKS);
        const char *end = after_sign(lexer->at);
        if (!open_brackets && end[0] == (is_statement ? '%' : '}') && end[1] == '}') {
            lexer->at = end + 2;
            break;
        }
    }
    add_token(lexer, JINJA_END, 0);
    return whole;
}

static const char *find_pair(const char *at, char first, const char *seconds)
{
    for (; *at; at++)
        if (at[0] == first && at[1] && strchr(seconds, at[1]))
            return at;
    return NULL;
}

static bool last_tag_is(const JinjaTokens *tokens, const char *word)
{
    const JinjaToken *end = tokens->items + tokens->count;
    return tokens->count >= 3 && end[-3].kind == JINJA_STATEMENT && strcmp(end[-2].text, word) == 0;
}

// Stops at whatever Jinja might take for the end, whose blanks may be Unicode's.
static bool skip_raw_block(Lexer *lexer)
{
    while ((lexer->at = find_pair(lexer->at, '{', "%"))) {
        const char *word = after_sign(lexer->at + 2);
        while (*word && !isgraph((unsigned char)*word))
            word++;
        if (strncmp(word, "endraw", strlen("endraw")) == 0)
            return read_tag(lexer) && last_tag_is(lexer->tokens, "endraw");
        lexer->at = word;
    }
    return false;
}

bool jinja_tokenise(Bytes text, JinjaTokens *tokens)
{
    AUTO_FREE char *source = allocate(text.size + 2);
    memcpy(source, text.data, text.size);
    Lexer lexer = {source, source, 1, tokens};
    while ((lexer.at = find_pair(lexer.at, '{', "{%#"))) {
        if (lexer.at[1] == '#') {
            lexer.at = find_pair(lexer.at + 2, '#', "}");
            if (!lexer.at)
                return false;
        } else if (!read_tag(&lexer) || (last_tag_is(tokens, "raw") && !skip_raw_block(&lexer))) {
            return false;
        }
    }
    return strlen(source) == text.size;
}

void jinja_tokens_free(JinjaTokens *tokens)
{
    EACH (token, tokens)
        free(token->text);
    free(tokens->items);
}
