// Which records count in one stage.
#pragma once

#include "claim/docket.h"

typedef LIST(Exhibit *) Pieces;

typedef struct {
    const Docket *docket;
    Pieces named;          // each record once, whatever its standing
    Pieces admitted;       // those that are supporting or contrary here
    Pieces work;           // the runs, evaluations and simulations among these
    const Exhibit *system; // whose system is meant; NULL if the stage has no test
} Scope;

// Also sets the standing of what it admits, and says why it does not admit the rest.
Scope scope_open(const Docket *docket, const Strings *names);
void scope_close(Scope *scope);

// Whether it is an evaluation or a simulation of the stage's system, in whichever stage it is
// named.
bool scope_shares_system(const Scope *scope, const Exhibit *exhibit);
// The same for a measurement of the sandbox that the stage is about.
bool scope_shares_sandbox(const Scope *scope, const Exhibit *exhibit);
bool scope_has_work(const Scope *scope, const char *id);
