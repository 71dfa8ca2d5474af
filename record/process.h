// Looking at other processes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// False for pid 0, which stands for one that cannot be known. Counting zombies takes longer.
bool process_has_ended(uint32_t pid, bool counts_zombies);
