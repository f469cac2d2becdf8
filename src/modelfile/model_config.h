// The code that a model's configuration would make its library load.
#pragma once

#include "modelfile/inspection.h"

// `name` is the file's, or the HDF5 attribute's, and decides which library's rules apply too.
void inspect_json_config(Inspection *inspection, const char *name, Bytes text);
void inspect_yaml_config(Inspection *inspection, Bytes text);
// One key whose value is text, in either syntax.
void inspect_setting(Inspection *inspection, const char *key, const char *value);
// Any JSON object; it is judged only if it describes a Keras object.
void inspect_keras_object(Inspection *inspection, Bytes object);
