// A request's path, in each way that a server might read it.
#pragma once

#include <stdbool.h>

// Leaves the escapes of NUL and of the characters in `keep` as they are.
char *percent_decode(const char *text, const char *keep);
// `*` stands for any text, slashes too.
bool glob_matches(const char *pattern, const char *text);

// Each takes a target in origin form, and ignores its query.
// Dot segments, backslashes and control characters, escaped or not, lead servers to other paths.
bool target_is_ambiguous(const char *target);
// True only if the path matches whether or not the server decodes "%2f".
bool target_surely_matches(const char *target, const char *pattern);
// True also if a server that ignores letter case, repeated or closing slashes and ";parameters",
// or that decodes twice, would find a match.
bool target_may_match(const char *target, const char *pattern);
