// Which changes `apply` holds back until they are named: those that the host would later run
// unasked, or that lead out of the folder.
#pragma once

#include "workspace/change.h"

typedef struct {
    const Changes *changes;
    const char *workspace_path;
    int workspace;
    Strings configured; // what the host's git settings, and its links with held names, lead to
} HoldRules;

void hold_rules_load(HoldRules *rules, const Changes *changes, const char *workspace_path,
                     int workspace);
void hold_rules_free(HoldRules *rules);
// Each returns the reason, or NULL.
const char *held_path(const HoldRules *rules, const char *path);
const char *held_change(const HoldRules *rules, const Change *change);
bool link_leads_out(const char *workspace_path, const char *link_path, const char *target);
