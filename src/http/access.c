#include "http/access.h"

#include <string.h>
#include <sys/random.h>

#include "base/text.h"
#include "fleet/fleet.h"
#include "http/routes.h"
#include "record/digest.h"
#include "team/tokens.h"

// A pass is this process's epoch, the token's id, and a MAC, in hex.
enum {
    EPOCH_LENGTH = 8,
    MAC_BYTES = 16,
    PASS_LENGTH = EPOCH_LENGTH + RUN_ID_LENGTH + 2 * MAC_BYTES,
    MOST_GUESTS = 16,
};

static struct {
    unsigned char key[crypto_generichash_KEYBYTES];
    unsigned char epoch[EPOCH_LENGTH / 2];
} secret;

void access_open(void)
{
    if (getrandom(&secret, sizeof secret, 0) != sizeof secret)
        abort();
}

static char *pass_for(const char *token, const char *kind, const char *name)
{
    AUTO_FREE char *subject = format("%s %s %s", token, kind, name);
    unsigned char mac[MAC_BYTES];
    crypto_generichash(mac, sizeof mac, (unsigned char *)subject, strlen(subject), secret.key,
                       sizeof secret.key);
    AUTO_FREE char *epoch = hex_encode(secret.epoch, sizeof secret.epoch),
                   *hex = hex_encode(mac, sizeof mac);
    return format("%s%s%s", epoch, token, hex);
}

char *pass_for_model(const Asker *asker, const char *model)
{
    return pass_for(asker->token.text, "model", model);
}

char *pass_for_sandbox(const Asker *asker, Box *box)
{
    AUTO_FLEET_LOCK;
    bool is_known = false;
    EACH (guest, &box->guests)
        is_known |= strcmp(guest->text, asker->token.text) == 0;
    if (!is_known)
        *(box->guests.count < MOST_GUESTS ? APPEND(&box->guests)
                                          : &box->guests.items[MOST_GUESTS - 1]) = asker->token;
    return pass_for(asker->token.text, "sandbox", box->id.text);
}

static bool same_secret(const char *given, const char *right)
{
    return strlen(given) == strlen(right) && sodium_memcmp(given, right, strlen(right)) == 0;
}

static bool looks_like_pass(const char *text)
{
    return strlen(text) == PASS_LENGTH && !text[strspn(text, "0123456789abcdef")];
}

// One from before a restart is for a sandbox that is gone, and its holder should hear that.
static bool identify_pass(Request *request, const char *pass, const char *kind, const char *name,
                          Error *error)
{
    AUTO_FREE char *token =
        format("%.*s", RUN_ID_LENGTH, looks_like_pass(pass) ? pass + EPOCH_LENGTH : "");
    AUTO_FREE char *right = pass_for(token, kind, name);
    if (same_secret(pass, right))
        return token_identify_by_id(token, &request->asker, error);
    if (looks_like_pass(pass) && request->route->is_inside &&
        strncmp(pass, right, EPOCH_LENGTH) != 0)
        return box_fail_as_gone(NULL, name, error);
    return refuse(error, STATUS_UNAUTHORIZED, "this access token is not for this %s", kind);
}

// The URL names no sandbox, so each is tried. They all start alike.
static bool is_signed_by(const Request *request, const crypto_hash_sha256_state *start,
                         const char *pass)
{
    const char *expiry = request_given(request, "signature_expiration");
    AUTO_FREE char *rest = format("%s%s%.20s", pass, *expiry ? ":" : "", expiry);
    crypto_hash_sha256_state hash = *start;
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_update(&hash, (unsigned char *)rest, strlen(rest));
    crypto_hash_sha256_final(&hash, digest);
    AUTO_FREE char *encoded = to_base64(digest, sizeof digest);
    AUTO_FREE char *signature = format("v1_%.*s", (int)strcspn(encoded, "="), encoded);
    return same_secret(request_given(request, "signature"), signature);
}

static RunId guest_of(Box *box, size_t index)
{
    AUTO_FLEET_LOCK;
    return index < box->guests.count ? box->guests.items[index] : (RunId){""};
}

static bool identify_signature(Request *request, RunId *sandbox, Error *error)
{
    const char *expiry = request_given(request, "signature_expiration");
    AUTO_FREE char *text = format("%s:%s:%s:", request_given(request, "path"),
                                  strcmp(request->method, "GET") == 0 ? "read" : "write",
                                  request_given(request, "username"));
    crypto_hash_sha256_state start;
    crypto_hash_sha256_init(&start);
    crypto_hash_sha256_update(&start, (unsigned char *)text, strlen(text));
    if (*expiry && (strlen(expiry) > 18 || strtoll(expiry, NULL, 10) < wall_now() / SECOND))
        return refuse(error, STATUS_UNAUTHORIZED, "signature is already expired");
    AUTO_BOXES Boxes boxes = fleet_list(NULL);
    EACH (box, &boxes)
        for (size_t i = 0; *guest_of(*box, i).text; i++) {
            RunId guest = guest_of(*box, i);
            AUTO_FREE char *pass = pass_for(guest.text, "sandbox", (*box)->id.text);
            *sandbox = (*box)->id;
            if (is_signed_by(request, &start, pass))
                return token_identify_by_id(guest.text, &request->asker, error);
        }
    return refuse(error, STATUS_UNAUTHORIZED, "the signature is not that of any live sandbox");
}

// Older SDKs name no sandbox, since E2B gives each a host name of its own.
static RunId sandbox_of_pass(const char *pass)
{
    AUTO_BOXES Boxes boxes = looks_like_pass(pass) ? fleet_list(NULL) : (Boxes){0};
    EACH (box, &boxes) {
        AUTO_FREE char *token = format("%.*s", RUN_ID_LENGTH, pass + EPOCH_LENGTH);
        AUTO_FREE char *right = pass_for(token, "sandbox", (*box)->id.text);
        if (same_secret(pass, right))
            return (*box)->id;
    }
    return (RunId){""};
}

static const char *presented_token(const Request *request)
{
    const char *bearer = request_header(request, "Authorization"),
               *key = request_header(request, "X-API-KEY");
    return *key || strncasecmp(bearer, "Bearer ", strlen("Bearer ")) != 0
               ? key
               : bearer + strlen("Bearer ");
}

static bool identify(Request *request, RunId *sandbox, Error *error)
{
    const Route *route = request->route;
    const char *token = presented_token(request),
               *named = request_header(request, "E2b-Sandbox-Id");
    const char *pass = request_header(request, "X-Access-Token");
    pass = *pass ? pass : request_header(request, "E2B-Traffic-Access-Token");
    snprintf(sandbox->text, sizeof sandbox->text, "%s", is_run_id(named) ? named : "");
    if (route->is_inside && !*named)
        *sandbox = sandbox_of_pass(pass);
    if (route->is_inside && *pass)
        return identify_pass(request, pass, "sandbox", sandbox->text, error);
    if (json_at(route->operation, "x-signed") && *request_given(request, "signature"))
        return identify_signature(request, sandbox, error);
    if (json_at(route->operation, "x-model") && looks_like_pass(token))
        return identify_pass(request, token, "model", request_given(request, "name"), error);
    return *token ? token_identify(token, &request->asker, error)
                  : refuse(error, STATUS_UNAUTHORIZED,
                           "give a token, as `Authorization: Bearer TOKEN` or as X-API-KEY; "
                           "`cloche token create` makes one");
}

bool access_check(Request *request, Error *error)
{
    const Route *route = request->route;
    RunId sandbox;
    if (route->is_open)
        return true;
    if (!identify(request, &sandbox, error))
        return false;
    if (!(route->roles & request->asker.roles)) {
        AUTO_JSON json_t *roles = roles_describe(route->roles);
        AUTO_STRINGS Strings names = json_to_texts(roles);
        AUTO_FREE char *joined = strings_join(&names, " or ");
        return refuse(error, STATUS_FORBIDDEN, "%s takes the role %s", route->label, joined);
    }
    return !route->is_inside || (request->box = fleet_find(request->asker.project, sandbox.text)) ||
           box_fail_as_gone(request->asker.project, sandbox.text, error);
}

char *request_user(const Request *request)
{
    const char *given = request_header(request, "Authorization");
    AUTO_BUFFER Buffer pair = buffer_with_maximum(KIB);
    if (*request_given(request, "username"))
        return copy_text(request_given(request, "username"));
    if (!*request_given(request, "signature") &&
        strncasecmp(given, "Basic ", strlen("Basic ")) == 0)
        from_base64(given + strlen("Basic "), &pair);
    return format("%.*s", (int)strcspn(buffer_text(&pair), ":"), buffer_text(&pair));
}
