// The timeline's events. Where one kind has too many, an even sample of that kind is kept.
#pragma once

#include "cmds/view/payload.h"

struct instants;

struct instants *instants_create(void);
void instants_destroy(struct instants *instants);
DEFINE_SCOPED(instants, instants_destroy)

void instants_add(struct instants *instants, const char *name, const char *text, uint32_t thread,
		  uint64_t time);
// The tables "events" and "eventKinds".
void instants_write(const struct instants *instants, struct payload *payload);
