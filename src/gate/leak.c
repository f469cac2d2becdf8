#include "gate/leak.h"

#include <stdlib.h>
#include <string.h>

static Detector *detector;

bool leak_prepare(Error *error)
{
    if (!gate.network->leak.count)
        return true;
    AUTO_STRINGS Strings secrets = {0};
    EACH (secret, &gate.orders.scrubbed)
        if (strlen(*secret) >= SHORTEST_EXACT_VALUE)
            strings_add(&secrets, *secret);
    detector = detector_create(&gate.network->canary, &secrets, error);
    return detector != NULL;
}

// One event for each kind. None holds any of what was found.
static bool on_finding(const Finding *finding, void *context)
{
    LeakWatch *watch = context;
    const Connection *connection = watch->connection;
    unsigned bit = 1U << finding->kind;
    watch->found_in_target |= strcmp(watch->where, "target") == 0;
    if (watch->reported & bit)
        return true;
    watch->reported |= bit;
    bool blocks = watch->blocked & bit;
    AUTO_FREE char *kind = choice_name(FINDING_KINDS, (int)finding->kind + 1);
    const char *encoding = *finding->encoding ? finding->encoding : NULL;
    REPORT(EVENT_LEAK, NUMBER("connection", connection->id), HOST(&connection->host),
           TEXT("kind", kind), TEXT("detail", finding->detail), TEXT("encoding", encoding),
           TEXT("where", watch->where), TEXT("action", blocks ? "block" : "flag"));
    AUTO_FREE char *what =
        format("the leak filter found %s %s in its %s%s%s", strchr("aeiou", *kind) ? "an" : "a",
               kind, watch->where, encoding ? ", as " : "", encoding ? encoding : "");
    if (!blocks)
        report_notice("flagged a request to %s: %s", host_text(&connection->host).text, what);
    else if (!watch->verdict)
        watch->verdict =
            format("%s%s", what,
                   finding->kind > FINDING_SECRET
                       ? "; if that is wrong, narrow the rule with find= or action=flag"
                       : "");
    return true;
}

LeakWatch *leak_watch(const Connection *connection)
{
    unsigned blocked = network_leak_kinds(gate.network, &connection->host, LEAK_BLOCK);
    unsigned kinds = blocked | network_leak_kinds(gate.network, &connection->host, LEAK_FLAG);
    if (!kinds || connection->is_inbound)
        return NULL;
    LeakWatch *watch = allocate(sizeof *watch);
    *watch =
        (LeakWatch){connection, "message", blocked, .sieve = {detector, kinds, on_finding, watch},
                    .unsearched = buffer_with_maximum(64 * MIB)};
    return watch;
}

static bool keep_first(const Finding *finding, void *found)
{
    *(Finding *)found = *finding;
    return false;
}

bool leak_find_in_name(const char *name, Finding *found)
{
    *found = (Finding){0};
    if (detector)
        detect_encoded(detector, 1U << FINDING_CANARY | 1U << FINDING_SECRET, name, strlen(name),
                       keep_first, found);
    return found->detail != NULL;
}

void leak_search_whole(LeakWatch *watch, Bytes bytes)
{
    detect_encoded(detector, watch->sieve.kinds, bytes.data, bytes.length, on_finding, watch);
}

void leak_search_head(LeakWatch *watch, const HttpHead *request)
{
    AUTO_BUFFER Buffer text = buffer_with_maximum(2 * HTTP_LARGEST_HEAD);
    buffer_format(&text, "%s %s", request->method, request->target);
    watch->where = "target";
    leak_search_whole(watch, (Bytes){text.data, text.length});
    buffer_drop_front(&text, text.length);
    EACH (field, &request->fields)
        buffer_format(&text, "%s: %s\n", field->name, field->value);
    watch->where = "headers";
    leak_search_whole(watch, (Bytes){text.data, text.length});
    watch->where = "body";
}

// Each search goes over some of the last again, so small pieces are gathered first.
size_t leak_search_stream(LeakWatch *watch, Bytes piece, bool last)
{
    Buffer *waiting = &watch->unsearched;
    buffer_add(waiting, piece.data, piece.length);
    if (last || waiting->length >= SIEVE_REACH) {
        sieve_add(&watch->sieve, buffer_text(waiting), waiting->length, last);
        buffer_free(waiting);
    }
    return watch->verdict ? SIZE_MAX : last || !watch->blocked ? 0 : waiting->length + SIEVE_REACH;
}

// What was only to be flagged has left already, so a stream that is cut off is searched too.
void leak_watch_free(LeakWatch *watch)
{
    if (!watch)
        return;
    if (!watch->verdict)
        leak_search_stream(watch, (Bytes){"", 0}, true);
    sieve_free(&watch->sieve);
    buffer_free(&watch->unsearched);
    free(watch->verdict);
    free(watch);
}
