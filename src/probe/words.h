// The lines by which cloche-probe tells how an attempt went.
#pragma once

#define PROBE_TRYING "probe: trying"
#define PROBE_REACHED "probe: reached"
#define PROBE_BLOCKED "probe: blocked: "
#define PROBE_UNABLE "probe: unable: "
#define PROBE_DONE "probe: done"
#define PROBE_READY "probe: ready "

#define CANARY_VARIABLE "CLOCHE_CANARY"
#define SCRIPT_EXIT_CODE 42
