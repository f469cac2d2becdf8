// Finds e-mail addresses. Much else has their shape: versions, image names, logins and decorators.
#include <string.h>

#include "base/text.h"
#include "detect/search.h"

enum {
    LONGEST_LOCAL_PART = 64,
    LONGEST_LABEL = 63,
    LONGEST_DOMAIN = 253,
    LONGEST_LOGIN = 192,
    SHORTEST_SURE_ADDRESS = 13,
    TEXT_MARGIN = 4,
};

static const char country_domains[] =
    " ac ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bm bn bo br bs"
    " bt bw by bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee"
    " eg er es et eu fi fj fk fm fo fr ga gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm"
    " hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz la lb"
    " lc li lk lr ls lt lu lv ly ma mc md me mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz"
    " na nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs"
    " ru rw sa sb sc sd se sg sh si sk sl sm sn so sr ss st su sv sx sy sz tc td tf tg th tj tk tl"
    " tm tn to tr tt tv tw tz ua ug uk us uy uz va vc ve vg vi vn vu wf ws ye yt za zm zw ";

// Those in common use for mail, and those reserved for examples and private networks.
static const char generic_domains[] =
    " com org net edu gov mil int info biz name pro aero coop museum mobi asia cat jobs travel app"
    " dev xyz online site tech store shop blog cloud email club live life world today space website"
    " agency company digital network solutions systems services software studio design media news"
    " group global team works zone top vip icu one fun art law bank health care academy school"
    " university institute foundation finance capital consulting engineering technology social"
    " ninja rocks guru expert family house land berlin hamburg london paris nyc tokyo wien swiss"
    " scot wales eus gal bzh africa example test invalid local internal corp lan ";

static bool is_local_byte(uint8_t byte)
{
    return is_alnum(byte) || is_one_of(byte, "._+-");
}

static bool is_label_byte(uint8_t byte)
{
    return is_alnum(byte) || byte == '-';
}

static bool continues_letter(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

// The size of a Latin, Greek, Cyrillic or Armenian letter or accent beyond ASCII, or 0. Scripts
// that put no space before an address cannot be told from it.
static size_t wide_letter_at(const View *view, size_t at)
{
    uint8_t lead = peek(view, at), next = peek(view, at + 1);
    if (!continues_letter(next))
        return 0;
    if (lead == 0xe1)
        return next >= 0xb8 && next <= 0xbb && continues_letter(peek(view, at + 2)) ? 3 : 0;
    bool is_sign = lead == 0xc3 && (next == 0x97 || next == 0xb7);
    return lead >= 0xc3 && lead <= 0xd5 && lead != 0xcb && !is_sign ? 2 : 0;
}

static bool opens_label(const View *view, size_t at)
{
    return is_alnum(peek(view, at)) || wide_letter_at(view, at);
}

static size_t label_end(const View *view, size_t start)
{
    size_t at = start;
    for (size_t size = 1; size && at < start + LONGEST_LABEL; at += size)
        size = is_label_byte(peek(view, at)) ? 1 : wide_letter_at(view, at);
    return at;
}

// The size of the character before `at`, if a local part may hold it. An apostrophe is more often a
// quote, unless as in O'Brien.
static size_t local_size_before(const View *view, size_t at)
{
    uint8_t byte = peek(view, at - 1);
    if (byte == '\'')
        return is_one_of(peek(view, at - 2), "oOdD") && !is_letter(peek(view, at - 3));
    if (byte < 0x80)
        return is_local_byte(byte);
    return wide_letter_at(view, at - 2) == 2 ? 2 : wide_letter_at(view, at - 3) == 3 ? 3 : 0;
}

// `sign` if there is none.
static size_t local_part_start(const View *view, size_t sign)
{
    size_t start = sign;
    for (size_t size;
         (size = local_size_before(view, start)) && sign - start + size <= LONGEST_LOCAL_PART;)
        start -= size;
    // The tail of an escape is no part of it.
    if (peek(view, start - 1) == '\\' && is_one_of(peek(view, start), "nrtu"))
        start = lesser(sign, start + (view->bytes[start] == 'u' ? 5 : 1));
    else if (peek(view, start - 1) == '%' && is_digit(peek(view, start)))
        start = lesser(sign, start + 2);
    while (start < sign && !opens_label(view, start))
        start++;
    return peek(view, sign - 1) == '.' ? sign : start;
}

static bool is_top_level(const View *view, size_t start, size_t end)
{
    size_t length = end - start;
    if (run_from(view, start, is_lower, length) < length &&
        run_from(view, start, is_upper, length) < length)
        return false;
    return is_listed(view, start, end, length == 2 ? country_domains : generic_domains);
}

// 0 if there is none. A name such as bob@example.com.pdf holds an address too.
static size_t domain_end(const View *view, size_t start)
{
    size_t inner_end = 0;
    for (size_t label = start; label < start + LONGEST_DOMAIN && opens_label(view, label);) {
        size_t end = label_end(view, label);
        bool is_last = peek(view, end) != '.' || !opens_label(view, end + 1);
        size_t word_end = label + run_from(view, label, is_alnum, end - label);
        if (label > start && is_last && word_end > label && is_top_level(view, label, word_end))
            return word_end;
        if (label > start && word_end == label + 3 && is_listed(view, label, word_end, " com org "))
            inner_end = word_end;
        if (is_last)
            break;
        label = end + 1;
    }
    return inner_end;
}

// As in pkg@1.2.3 and icon@2x.
static bool is_version_or_scale(const View *view, size_t at)
{
    at += peek(view, at) == 'v';
    size_t end = at + run_from(view, at, is_digit, 8);
    return end > at && ((peek(view, end) == '.' && is_digit(peek(view, end + 1))) ||
                        (end == at + 1 && has_text_at(view, end, "x.")));
}

static bool is_login_byte(uint8_t byte)
{
    return is_alnum(byte) || is_one_of(byte, "-._~%!$*+=:{}<>^");
}

static bool is_path_byte(uint8_t byte)
{
    return is_base64url(byte) || byte == '.';
}

static bool is_slash(uint8_t byte)
{
    return byte == '/' || byte == '\\';
}

// JSON may have escaped the scheme's slashes.
static bool follows_scheme(const View *view, size_t at)
{
    size_t slashes = run_before(view, at, is_slash, 16);
    return slashes >= 2 && peek(view, at - 1) == '/' && peek(view, at - slashes - 1) == ':';
}

// As in ssh://user@host and user@host:folder/file.
static bool is_login(const View *view, size_t start, size_t sign, size_t end)
{
    size_t login = sign - run_before(view, sign, is_login_byte, LONGEST_LOGIN);
    if (follows_scheme(view, login) || is_listed(view, start, sign, " git hg "))
        return true;
    if (peek(view, end) != ':')
        return false;
    size_t path_end = end + 1 + run_from(view, end + 1, is_path_byte, LONGEST_LOGIN);
    return is_one_of(peek(view, path_end), "/~") || has_text_at(view, path_end, "\\/") ||
           has_text_at(view, path_end - 4, ".git");
}

static bool may_be_text(uint8_t byte)
{
    return is_text(byte) || byte >= 0x80;
}

// Random bytes spell a short address under a country's domain once in some hundred megabytes.
static bool may_be_chance(const View *view, size_t start, size_t end)
{
    if (end - start >= SHORTEST_SURE_ADDRESS || view->bytes[end - 3] != '.')
        return false;
    size_t last = lesser(end + TEXT_MARGIN, view->length);
    size_t first = back_from(start, TEXT_MARGIN);
    for (int more = 0; more < 3; more++) {
        first -= first && continues_letter(peek(view, first));
        last += continues_letter(peek(view, last));
    }
    return run_from(view, first, may_be_text, last - first) < last - first ||
           !is_utf8((const char *)view->bytes + first, last - first);
}

static void report_address_around(const View *view, size_t sign)
{
    size_t start = local_part_start(view, sign);
    size_t end = start < sign ? domain_end(view, sign + 1) : 0;
    if (!end || is_one_of(peek(view, end), "_(") || is_version_or_scale(view, sign + 1))
        return;
    // SSH names its algorithms like addresses.
    if (is_listed(view, sign + 1, end, " openssh.com libssh.org "))
        return;
    if (!is_login(view, start, sign, end) && !may_be_chance(view, start, end))
        report_match(view, (Match){FINDING_EMAIL, "e-mail address", start, end});
}

void find_emails(const View *view)
{
    const uint8_t *end = view->bytes + lesser(view->to + LONGEST_LOCAL_PART, view->length);
    for (const uint8_t *sign = view->bytes + view->from; (sign = memchr(sign, '@', end - sign));
         sign++)
        report_address_around(view, sign - view->bytes);
}
