// The headers of a request, with what they take from the environment.
#pragma once

#include "chat/endpoint.h"

// Fills in `request_headers` and `secrets`. Comes after `request_url` is known.
bool settle_request_headers(Api *endpoint, Error *error);
