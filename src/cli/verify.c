// cloche verify
#include <inttypes.h>
#include <stddef.h>

#include "base/text.h"
#include "cli/command.h"
#include "record/json.h"
#include "record/trust.h"
#include "record/verify.h"

static void print_result(const Call *call, const Verification *result, const char *verdict)
{
    const Statement *statement = &result->statement;
    bool whole = !result->problems.count;
    AUTO_FREE char *id = text_for_terminal(whole ? statement->run : call->run.id);
    if (call->options.json) {
        json_t *problems = json_array();
        EACH (problem, &result->problems)
            json_array_append_new(problems, json_text(*problem));
        print_json(json_pack("{ss ss sb so ss? so?}", "run", id, "verdict", verdict, "verified",
                             whole, "problems", problems, "key_id",
                             whole ? result->signer.hex : NULL, "events",
                             whole ? json_integer((json_int_t)statement->event_count) : NULL));
    } else if (whole) {
        size_t attachments = statement->files.count - 1;
        printf("run %s verifies: %" PRIu64
               " events and %zu attachment%s, sealed by the key %.16s\n",
               id, statement->event_count, attachments, plural(attachments), result->signer.hex);
    } else {
        printf("run %s does not verify:\n", id);
        EACH (problem, &result->problems) {
            AUTO_FREE char *safe = text_for_terminal(*problem);
            printf("  %s\n", safe);
        }
    }
}

static int verify(Call *call)
{
    TrustedKeys trusted = {0};
    Error error;
    if (!trust_load(&call->state, &call->options.keys, &trusted, &error)) {
        free(trusted.items);
        return report_error(call, &error, EXIT_BAD_INPUT);
    }
    bool running = call->run.in_state && run_is_live(&call->state, call->run.id);
    Verification result = {0};
    if (running)
        strings_add(&result.problems, "it is still running");
    else
        result =
            record_verify(call->run.folder, call->run.in_state ? call->run.id : NULL, &trusted);
    int exit_code = running ? EXIT_INCONCLUSIVE : result.problems.count ? EXIT_FAIL : EXIT_PASS;
    print_result(call, &result, running ? "inconclusive" : exit_code ? "fail" : "pass");
    verification_free(&result);
    free(trusted.items);
    return exit_code;
}

const Command verify_command = {
    .name = "verify",
    .operands = "RUN",
    .summary = "Check a run's record against its seal",
    .details =
        "Exits with 0 if it is whole, 1 if it was changed, interrupted or sealed by an untrusted\n"
        "key, and 3 while the run goes on.\n\n"
        "Examples:\n  cloche verify last\n  cloche verify ./their-record --key their-key.pem\n",
    .options = (const Field[]){{"key", FIELD_LIST, OPTION(keys), "PEM",
                                "trust this public key, in place of your own"},
                               JSON_OPTION,
                               {0}},
    .least_operands = 1,
    .most_operands = 1,
    .takes_run = true,
    .perform = verify,
};
