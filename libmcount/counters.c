#include "libmcount/counters.h"

#include "abi/probe.h"
#include "libmcount/memory.h"
#include "libmcount/thread.h"

// A forked child finds its table empty, and asks for the blocks of its own ring.
static uint64_t *find_block(const struct ring *ring, uint32_t block)
{
	struct thread *thread = local.thread;
	if (!thread->counters && !(thread->counters = memory_map_wiped_page()))
		return NULL;
	local.stubs.counters = thread->counters;
	if (thread->counters[block])
		return thread->counters[block];
	LOCK_IN_SCOPE();
	scoped_request request =
		request_begin(REQUEST_COUNTERS, (uint64_t)ring->slot * MAX_COUNTER_BLOCKS + block);
	if (request && request_send(request) && request->result)
		thread->counters[block] = recorder_map(request->result, request->size);
	return thread->counters[block];
}

void counters_add(uint32_t block, uint32_t counter)
{
	if (!recorder_is_active())
		return;
	BLOCK_SIGNALS_IN_SCOPE();
	struct cursor cursor;
	uint64_t *counters = cursor_acquire(&cursor) ? find_block(cursor.ring, block) : NULL;
	if (counters)
		counters[counter]++;
	else
		recorder_count_loss(LOSS_EVENT);
}
