// An image's OCI configuration: its platform, its settings, and the diff IDs of its layers.
#pragma once

#include "record/json.h"

#ifdef __x86_64__
#define OWN_ARCHITECTURE "amd64"
#else
#define OWN_ARCHITECTURE "arm64"
#endif

// These two take a configuration, or an index's `platform`.
bool is_own_platform(const json_t *platform);
char *platform_name(const json_t *platform);
bool refuse_platform(const char *platforms, Error *error);
// The architecture of the program that starts with these bytes; NULL if they are no ELF header.
const char *elf_architecture(const void *start, size_t length);

bool configuration_check(const json_t *config, size_t layers, Error *error);
// The part of `config.config` that a run uses.
json_t *configuration_settings(const json_t *config);
// For an image that came without one. It holds no date, so the same layers give the same digest.
char *configuration_make_up(const json_t *settings, const json_t *layers);
