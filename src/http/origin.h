// Keeps other sites' pages out: by Origin, and by Host against a name that was rebound to this one.
#pragma once

#include "http/request.h"

// Checks that the two belong together. The certificate's names then count as the server's.
bool origin_adopt_certificate(const char *certificate, const char *key, Error *error);
// It also refuses a head that two parsers could read differently.
bool origin_check(const Request *request, const Strings *names, Error *error);
