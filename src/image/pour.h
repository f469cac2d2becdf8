// The cells that write a layer, as a plain tar stream, to their output.
#pragma once

#include "image/cell.h"

// Expands a blob, which is the context, and verifies it on the way. With none, it is all the input.
CellWork pour_blob;
// Both pack the cell's root, and answer with `notes`. The second reads an overlay's marks.
CellWork pour_folder, pour_upper;

// Counts something that was left out or changed, and keeps its first path. `notes` is an object.
void note_entry(json_t *notes, const char *kind, const char *path);
// Only the user namespace, and none of an overlay's.
bool is_harmless_xattr(const char *name);
