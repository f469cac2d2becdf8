// Writes an image as one archive that is both an OCI layout and what `docker load` takes.
#pragma once

#include "image/shelf.h"

// Its layers are packed anew, so the copy has a digest of its own, which this yields; or NULL.
char *image_export(const ImageShelf *shelf, const char *name, int output, Error *error);
