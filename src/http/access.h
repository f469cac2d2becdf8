// Who is asking, and whether they may. Beside a token there are passes: each stands for one token,
// toward one sandbox or model, and dies with that token or with this process.
#pragma once

#include "http/request.h"

void access_open(void);
// Fills in the asker and, for a route inside a sandbox, the box.
bool access_check(Request *request, Error *error);
char *pass_for_sandbox(const Asker *asker, Box *box);
char *pass_for_model(const Asker *asker, const char *model);
// Of Basic authentication, where E2B's SDKs put it; "" if there is none.
char *request_user(const Request *request);
