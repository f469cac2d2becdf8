#include "bundle/request.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

#define IN_OPTIONS(member) .offset = offsetof(VerifyOptions, member)
const Field verify_fields[] = {
    {"key", FIELD_LIST, IN_OPTIONS(keys), "PEM", "trust this public key, in place of your own"},
    {"checkpoint", FIELD_LIST, IN_OPTIONS(checkpoints), "FILE",
     "a bundle's ledger must extend this checkpoint, which you kept"},
    {"overseer", FIELD_LIST, IN_OPTIONS(overseers), "PEM",
     "a bundle's trials must be approved by this public key"},
    {"accept-weaker", FIELD_CHOICE, IN_OPTIONS(weaker), "landlock",
     "read a bundle though this kernel has no Landlock"},
    {"json", FIELD_SWITCH, IN_OPTIONS(json), NULL, "print one JSON object"},
    {0},
};

bool names_bundle(const char *operand)
{
    struct stat status;
    if (stat(operand, &status) < 0)
        return ends_with(operand, ".tar");
    return !S_ISDIR(status.st_mode) && strcmp(operand, "last") != 0;
}
