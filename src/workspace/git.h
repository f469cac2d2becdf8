// The little that cloche must know of git's files.
#pragma once

#include "base/buffer.h"
#include "base/memory.h"

#define GIT_INDEX ".git/index"

// Adds each value of `section`.`key` in a config file's text. Includes are not followed.
void git_config_values(const char *text, const char *section, const char *key, Strings *values);
// Whether `path` is a repository's own folder, or lies in one.
bool git_is_internal(const char *path);
// That folder, or NULL.
char *git_folder_of(const char *path);
bool git_is_index(const char *path);
bool git_is_object(const char *path);
// The id that a reflog's last line moved to; NULL unless it is well formed.
char *git_last_logged_commit(int log);
// Whether two index files differ only in the file times and inode numbers that git caches, which a
// mere `git status` rewrites. Only `trusted` is parsed; `other` is compared as opaque bytes.
bool git_index_only_refreshed(const Buffer *trusted, const Buffer *other);
bool git_index_files_match(int trusted, int other);
