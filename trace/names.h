// Function names, each stored once and numbered from 1. Equal names have the same number and the same
// pointer in all open traces, and live as long as the process. One thread only.
//
// GLib's quarks would do, but their memory grows with the square of their number.
#pragma once

#include <stdint.h>

#define NO_NAME 0

uint32_t name_intern(const char *text);
uint32_t name_find(const char *text); // NO_NAME if it was never interned
const char *name_text(uint32_t name);
uint32_t name_limit(void); // above every number so far
