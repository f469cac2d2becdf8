// Which settings go together with an image, a virtual machine or a GPU.
#pragma once

#include "policy/policy.h"

// Refuses what they cannot give. Call it before the oversight is settled.
bool isolation_settle(Policy *policy, Error *error);
// Settles it in lower case.
FieldCheck check_image_name;
