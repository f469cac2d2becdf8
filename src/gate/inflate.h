// Undoes gzip or deflate, a bounded piece at a time, so that a bomb costs time and no memory.
#pragma once

#include "net/http.h"

typedef struct Inflater Inflater;

// *inflater stays NULL for a body with no coding. False for a coding that the gate cannot read.
bool inflater_for(const HttpHead *head, Inflater **inflater, Error *error);
void inflater_feed(Inflater *inflater, Bytes compressed);
bool inflater_has_more(const Inflater *inflater);
// The piece lasts until the next call on any inflater.
bool inflater_next(Inflater *inflater, Bytes *piece, Error *error);
// Whether the input so far is empty or ends where a stream does.
bool inflater_is_whole(const Inflater *inflater);
void inflater_free(Inflater *inflater);
