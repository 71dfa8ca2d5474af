// Runs the recipes of patched no-ops. The invariants in general.c hold here too.
#pragma once

#include "abi/probe.h"
#include "runtime/probe_registers.h"

void probe_trampoline(void);
void hook_probe(const struct probe_recipe *recipe, const struct probe_registers *registers);
