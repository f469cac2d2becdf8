// Judges a Jinja chat template, which a server renders on every request.
#pragma once

#include "modelfile/inspection.h"

// `where` names the template in findings.
void inspect_template(Inspection *inspection, const char *where, Bytes text);
