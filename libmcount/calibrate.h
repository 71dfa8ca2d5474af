// Measures what the hooks cost, now and then, under the conditions that the program runs in.
#pragma once

// Needs signals blocked, and the fast hooks on.
void calibrate_hooks(void);
