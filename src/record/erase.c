#include "record/erase.h"
