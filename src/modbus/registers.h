// The register map. Each value takes two registers, the high one first.
#pragma once

#include <modbus.h>

#include "base/buffer.h"
#include "base/memory.h"

modbus_mapping_t *registers_create(size_t readings, size_t actuators);
// `readings` are the time, and then the sensors.
void registers_show(modbus_mapping_t *map, uint32_t counter, const double *readings);
// Adds the conductor's line.
void registers_add_actuators(const modbus_mapping_t *map, const Strings *names, Buffer *line);
