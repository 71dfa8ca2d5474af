#include "libmcount/event.h"

#include "libmcount/clock.h"

void event_write(struct event_buffer *event, uint32_t size)
{
	GUARD_COMMITS_IN_SCOPE();
	event->size = sizeof(event->id) + size;
	for (struct cursor cursor; cursor_acquire(&cursor) && !local.thread->is_paused;) {
		event->stamp = clock_stamp() | OP_EVENT;
		if (cursor_commit(&cursor, &event->stamp, 2 + payload_words(event->size), 0, NULL))
			return;
	}
}
