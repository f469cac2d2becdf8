// cloche key
#include <stddef.h>

#include "cli/command.h"
#include "record/key.h"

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

const Command key_command = {
    .name = "key",
    .operands = "",
    .summary = "Print the public key that checks your records",
    .details = "CLOCHE_KEY names another signing key: an Ed25519 private key in PEM.\n\n"
               "Example:\n  cloche key > my-key.pem\n",
    .options = (const Field[]){JSON_OPTION, {0}},
    .perform = key,
};
