// Sends a recording to `uftrace recv`. If the connection is lost, whatever the receiver has not confirmed
// goes into a local recording that opens by itself. Any thread may call these.
#pragma once

#include "record/remote/options.h"
#include "trace/write/writer.h"

struct sender;

// `path` names the recording there, and here if it comes to that. Fails unless the receiver accepts.
struct error *sender_create(const struct remote_options *options, const char *path, uint64_t max_size,
			    const struct info *info, struct sender **ret);
void sender_destroy(struct sender *sender);
DEFINE_SCOPED(sender, sender_destroy)

void sender_add(struct sender *sender, const struct block_header *block);
// Call it often: it notices a lost connection, and keeps a quiet one open.
struct writer_totals sender_totals(struct sender *sender);
// Waits until the receiver has everything, and says where the recording is.
struct error *sender_finish(struct sender *sender, const struct info *info);
