// cloche verify and key
#include <inttypes.h>
#include <stddef.h>

#include "base/text.h"
#include "cli/command.h"
#include "record/json.h"
#include "record/verify.h"

static bool load_trusted(const Call *call, TrustedKeys *trusted, Error *error)
{
    EACH (path, &call->options.keys)
        if (!key_load_public(*path, APPEND(trusted), error))
            return false;
    return trusted->count || key_load_public(call->state.key_path, APPEND(trusted), error);
}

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
    if (!load_trusted(call, &trusted, &error)) {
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

static int key(Call *call)
{
    PublicKey public;
    Error error;
    if (!key_check(call->state.key_path, &error) ||
        !key_load_public(call->state.key_path, &public, &error))
        return report_error(call, &error, EXIT_BAD_INPUT);
    AUTO_FREE char *pem = key_public_pem(&public);
    Digest id = key_id(&public);
    if (call->options.json)
        print_json(json_pack("{ss ss}", "key_id", id.hex, "pem", pem));
    else
        fputs(pem, stdout);
    return EXIT_PASS;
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

const Command key_command = {
    .name = "key",
    .operands = "",
    .summary = "Print the public key that checks your records",
    .details = "CLOCHE_KEY names another signing key: an Ed25519 private key in PEM.\n\n"
               "Example:\n  cloche key > my-key.pem\n",
    .options = (const Field[]){JSON_OPTION, {0}},
    .perform = key,
};
