// cloche erase
#include <stddef.h>

#include "base/say.h"
#include "cli/command.h"
#include "ledger/ledger.h"
#include "record/erase.h"

static int erase(Call *call)
{
    const char *reason = call->options.reason;
    Error error = {.text = "say why with --reason TEXT; it goes into the signed note"};
    if (!reason || !*reason)
        return report_error(call, &error, EXIT_BAD_INPUT);
    Strings names = {call->operands.items + 1, call->operands.count - 1};
    AUTO_STRINGS Strings erased = {0};
    bool ok = record_erase(&call->state, &call->run, &names, reason, &erased, &error);
    AUTO_JSON json_t *gone = json_from_texts(&erased);
    if (erased.count && call->run.in_state &&
        !ledger_note(&call->state, "erase",
                     json_pack("{ss sO}", "run", call->run.id, "attachments", gone), &error))
        ok = fail_within(&error, "the attachments are erased, but the ledger does not say so");
    if (!ok)
        return report_error(call, &error, erased.count ? EXIT_FAIL : EXIT_BAD_INPUT);
    AUTO_FREE char *list = strings_join(&erased, ", ");
    if (call->options.json)
        print_json(json_pack("{so sO}", "run", json_text(call->run.id), "erased", gone));
    else if (erased.count)
        say("erased %s from run %s; the rest still verifies", list, call->run.id);
    else
        say("run %s has nothing left to erase%s", call->run.id, names.count ? " of those" : "");
    return EXIT_PASS;
}

const Command erase_command = {
    .name = "erase",
    .operands = "RUN [ATTACHMENT...]",
    .summary = "Erase a record's attachments under a signed note",
    .details =
        "With no ATTACHMENT, all of them go. The events and the seal stay, and still verify.\n"
        "This cannot be undone.\n\n"
        "Examples:\n  cloche erase last --reason 'it printed customer data'\n"
        "  cloche erase 3f9a transcripts.jsonl --reason 'the retention period is over'\n",
    .options = (const Field[]){REASON_OPTION, JSON_OPTION, {0}},
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .takes_run = true,
    .perform = erase,
};
