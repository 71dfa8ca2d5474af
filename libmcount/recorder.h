// This process's link to the recorder.
#pragma once

#include "abi/session.h"
#include "libmcount/system.h"

struct recorder_link {
	struct session *session; // NULL until libmcount has started
	uint32_t session_id;
	bool is_stopped; // the recording has finished, or the recorder has died
	const uint64_t *coarse_time;
};

extern INTERNAL struct recorder_link recorder;

static inline bool recorder_is_active(void)
{
	return recorder.session && !recorder.is_stopped;
}

bool recorder_connect(int segment_id);
// These three need the lock. The first undoes all that the others have done.
void recorder_disconnect(void);
// Maps whole pages of the segment. NULL means out of memory.
void *recorder_map(uint64_t offset, uint64_t size);
const void *recorder_map_plan(uint64_t offset, uint64_t size);
void recorder_wake(void);
// Sleeps a little while `*word` is `value`. False if the recorder has gone.
bool recorder_wait(uint32_t *word, uint32_t value);
// This process's id as the recorder sees it, or 0 if that cannot be known.
uint32_t recorder_visible_pid(void);
void recorder_count_loss(enum loss loss);

// Requests need signals blocked. NULL or false means that the recorder has gone.
struct request *request_begin(enum request_kind kind, uint64_t argument);
// Copies a string to `position` in the text. Gives the position after it; it is cut if it is too long.
size_t request_add_text(struct request *request, size_t position, const char *text);
bool request_send(struct request *request);
void request_end(struct request *const *request);
#define scoped_request __attribute__((cleanup(request_end))) struct request *
