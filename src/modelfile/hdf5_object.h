// An HDF5 object is a list of messages. This reads those that describe data: datasets, attributes.
#pragma once

#include "modelfile/wire.h"

#define HDF5_NOWHERE UINT64_MAX

typedef struct {
    Inspection *inspection;
    Bytes file;
    // What may still be read. Structures that share bytes would otherwise take quadratic time.
    uint64_t budget;
    void *visited; // a tsearch tree of objects' addresses
} Hdf5;

typedef struct {
    Bytes space, type, layout;
} Hdf5Dataset;

// Each of these yields false once it has reported why.
bool hdf5_refuse(Hdf5 *hdf5, const char *path, const char *why);
bool hdf5_read_dataset(Hdf5 *hdf5, const char *path, const Hdf5Dataset *dataset);
bool hdf5_read_attribute(Hdf5 *hdf5, const char *path, Bytes message);

// Part of the file, charged to the budget; the wire has failed if either is too small.
Wire hdf5_region(Hdf5 *hdf5, uint64_t address, uint64_t size);
