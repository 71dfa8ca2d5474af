// Gives each kind of event its id, and describes it in the recording.
#pragma once

#include "record/store.h"
#include "trace/event_type.h"

struct event_registry;

struct event_registry *event_registry_create(struct store *store);
void event_registry_destroy(struct event_registry *registry);

// Equal types get the same id. Any thread may call this; `type` need not outlive the call.
uint32_t event_registry_add(struct event_registry *registry, const struct event_type *type);
