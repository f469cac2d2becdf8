// Recognises the compact JSON that cloche writes, without building it. This is only a shortcut:
// whatever it accepts, json_parse_object accepts too, and what it declines may still be JSON.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A NUL must follow the bytes.
bool is_plain_json_object(const char *bytes, size_t length);
