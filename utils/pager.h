// The user's pager: $PAGER, else pager, else less.
#pragma once

#include "utils/error.h"

struct pager;

struct pager *pager_start(void); // NULL if there is none, or the user wants none
int pager_fd(const struct pager *pager);
// Ends its input, waits until the user leaves it, and frees it. Accepts NULL.
struct error *pager_finish(struct pager *pager);
