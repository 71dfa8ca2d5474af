#pragma once

#include "plan/survey.h"

// Whether the register that this instruction loads is used for nothing but to be called.
bool is_only_called(const struct routine *routine, uint32_t offset, const struct instruction *load);
