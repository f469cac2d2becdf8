// Finds out, in a cell, what a source is and which of its images is meant.
#pragma once

#include "image/source.h"

typedef struct {
    const char *tag;    // which the image must have, or NULL
    const char *name;   // chooses among several, if one has it as a tag; or NULL
    const char *digest; // the same, for a digest
    int64_t most_bytes;
} ImageWish;

// Takes an ImageWish. The answer's `kind` is folder, tarball, compressed (to be expanded and looked
// at again), oci or docker. The last two come with the members of an offer, and its `tag`.
CellWork image_inspect;

// Each adds an offer for each image that suits this machine: {tags, digests, config, layers}, where
// `config` and each layer is a blob. `others` gets the platforms that were passed over.
bool oci_list_offers(const ImageSource *source, json_t *offers, Strings *others, Error *error);
bool docker_list_offers(const ImageSource *source, json_t *offers, Error *error);

// The name that a tag suggests.
char *image_name_from_tag(const char *tag);
