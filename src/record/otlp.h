// A record as OpenTelemetry's JSON, in the form that a collector's HTTP receiver takes.
#pragma once

#include <stdio.h>

#include "record/json.h"

#define OTLP_SIGNALS "traces|logs"
typedef enum {
    OTLP_UNSET,
    OTLP_TRACES,
    OTLP_LOGS,
} OtlpSignal;

// Streams, so a record of any size fits. The same record always gets the same ids.
bool otlp_write(int folder, const char *run_id, OtlpSignal signal, FILE *out, Error *error);
