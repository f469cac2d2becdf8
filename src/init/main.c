// cloche-init: PID 1 of a sandbox.
#include <stdio.h>
#include <unistd.h>

#include "init/serve.h"

int main(void)
{
    if (getpid() == 1)
        init_serve();
    fputs("cloche-init is started by cloche, and does nothing alone\n", stderr);
    return 2;
}
