// A stable sort of records that start with a uint64_t address. It is a radix sort, because comparing
// took half of the time that a large program's symbols need.
#pragma once

#include <glib.h>

void sort_by_address(GArray *records);
