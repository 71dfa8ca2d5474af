// --signal SIG@ACTION.
#pragma once

#include <stdint.h>

#include "utils/error.h"

// Sets an enum signal_action for each signal that `items` (may be NULL) names.
struct error *signal_actions_parse(const GPtrArray *items, uint8_t *actions);
