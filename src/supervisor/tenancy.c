// What differs in a sandbox that `cloche serve` keeps.
#include <unistd.h>

#include "base/files.h"
#include "base/path.h"
#include "supervisor/sandbox.h"

// The one share from the state folder, so it does not pass through the policy. Set-up follows no
// link on the way to it.
bool tenancy_show_weights(Sandbox *sandbox, Error *error)
{
    const char *name = sandbox->tenancy ? sandbox->tenancy->weights : NULL;
    if (!name)
        return true;
    if (!path_is_plain(name) || sandbox->view.shares.count)
        return fail(error, "a model server is shown its weights, and nothing else");
    Share *share = APPEND(&sandbox->view.shares);
    *share = (Share){.kind = SHARE_READ_ONLY,
                     .source = format("%s/" WEIGHTS_FOLDER "/%s", sandbox->state->root_path, name),
                     .destination = copy_text(WEIGHTS_INSIDE)};
    return stat(share->source, &share->status) == 0 || fail_errno(error, "cannot find the weights");
}

void tenancy_announce(const Sandbox *sandbox)
{
    AUTO_CLOSE int ready = (int)sandbox->tenancy->ready;
    write_all(ready, sandbox->id.text, RUN_ID_LENGTH);
}
