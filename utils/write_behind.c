#include "utils/write_behind.h"

struct write_behind {
	struct sink *sink;
	GThreadPool *thread;
	GAsyncQueue *finished;
	bool is_writing; // then what follows belongs to the thread
	char *buffer;
	size_t size;
	int error;
};

static void write_buffer(void *pointer, void *unused G_GNUC_UNUSED)
{
	struct write_behind *behind = pointer;
	behind->error = sink_write(behind->sink, behind->buffer, behind->size);
	g_async_queue_push(behind->finished, behind);
}

struct write_behind *write_behind_create(struct sink *sink)
{
	g_autoptr(GError) error = NULL;
	GThreadPool *thread = g_thread_pool_new(write_buffer, NULL, 1, true, &error);
	if (error)
		return NULL;
	struct write_behind *behind = g_new(struct write_behind, 1);
	*behind = (struct write_behind){ .sink = sink, .thread = thread, .finished = g_async_queue_new() };
	return behind;
}

void write_behind_destroy(struct write_behind *behind)
{
	if (!behind)
		return;
	g_thread_pool_free(behind->thread, false, true);
	g_async_queue_unref(behind->finished);
	g_free(behind->buffer);
	g_free(behind);
}

int write_behind_wait(struct write_behind *behind)
{
	if (behind->is_writing)
		g_async_queue_pop(behind->finished);
	behind->is_writing = false;
	return behind->error;
}

char *write_behind_swap(struct write_behind *behind, char *buffer, size_t size)
{
	char *spare = g_realloc(behind->buffer, WRITE_BEHIND_SIZE);
	behind->buffer = buffer;
	behind->size = size;
	behind->is_writing = true;
	g_thread_pool_push(behind->thread, behind, NULL);
	return spare;
}
