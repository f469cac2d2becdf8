// The life of a sandbox's init, on the host or in a guest.
#pragma once

_Noreturn void init_serve(void);
