#include "base/variables.h"

#include <string.h>

static char **find(const Strings *environment, const char *name, size_t length)
{
    EACH (entry, environment)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return entry;
    return NULL;
}

void variables_put(Strings *environment, char *entry)
{
    char **slot = find(environment, entry, strcspn(entry, "="));
    replace_text(slot ? slot : APPEND(environment), entry);
}

const char *variables_get(const Strings *environment, const char *name)
{
    char **entry = find(environment, name, strlen(name));
    return entry ? *entry + strlen(name) + 1 : NULL;
}

void variables_set(Strings *environment, const char *name, const char *value)
{
    variables_put(environment, format("%s=%s", name, value));
}
