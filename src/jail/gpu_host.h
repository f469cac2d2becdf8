// Looking at the host's drivers, and showing their files inside.
#pragma once

#include "jail/stage.h"

// Adds each existing path that matches an absolute shell pattern.
void host_paths_matching(const char *pattern, Strings *paths);
// The trimmed text of a small kernel file, or NULL.
char *kernel_setting(const char *path);
// Runs the system's own program of the first word's name, never one from PATH. Yields what it
// printed; NULL if it is missing or failed.
char *host_tool_output(const char *words);

// Shows a host path read-only, if it exists, and the policy neither hides it nor puts another
// there.
bool show_host_path(Stage *stage, const char *path, Error *error);
// Mounts a host path at `copy`, on the stage. Leaves errno set.
bool gather_host_path(const char *path, const char *copy, bool is_folder);
// Shows a folder of the stage read-only, with all that was gathered in it.
bool show_gathered(Stage *stage, const char *folder, const char *destination, Error *error);
