// What the parts of `cloche show` share.
#pragma once

#include "record/json.h"

// Takes `text` over, and prints nothing if it is empty.
void print_line(const char *label, char *text);
void print_network(const json_t *summary);
