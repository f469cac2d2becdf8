#include "trial/words.h"

#include "config/flags.h"
#include "policy/named.h"

static const Field policy_files[] = {{"policy", FIELD_LIST, 0, "FILE"}, {0}};

static bool read_flags(Strings *words, Strings *files, Policy *policy, Error *error)
{
    Arguments arguments = {0};
    bool ok = flags_parse(&(FlagSyntax){{{policy_files, files}, {policy_fields, policy}}, true},
                          words->items, &arguments, error);
    strings_free(&arguments.operands);
    return ok;
}

bool policy_from_words(Strings *words, Policy *policy, Error *error)
{
    AUTO_STRINGS Strings files = {0};
    strings_take(words, NULL);
    bool ok = read_flags(words, &files, NULL, error);
    EACH (file, &files)
        ok = ok && policy_load(policy, *file, error);
    replace_text(&policy->workspace, NULL);
    policy->no_workspace = false;
    return ok && read_flags(words, NULL, policy, error);
}
