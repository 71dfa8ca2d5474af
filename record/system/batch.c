#include "record/system/batch.h"

#include <stdbool.h>
#include <string.h>

struct place {
	struct moment moment;
	size_t offset;
};

struct batch {
	GArray *places;
	GByteArray *bytes, *spare;
	bool is_sorted;
};

struct batch *batch_create(void)
{
	struct batch *batch = g_new(struct batch, 1);
	*batch = (struct batch){ g_array_new(false, false, sizeof(struct place)), g_byte_array_new(),
				 g_byte_array_new(), true };
	return batch;
}

void batch_destroy(struct batch *batch)
{
	if (!batch)
		return;
	g_array_unref(batch->places);
	g_byte_array_unref(batch->bytes);
	g_byte_array_unref(batch->spare);
	g_free(batch);
}

void *batch_add(struct batch *batch, struct moment moment, uint16_t size)
{
	GArray *places = batch->places;
	struct place place = { moment, batch->bytes->len };
	batch->is_sorted &= !places->len ||
			    g_array_index(places, struct place, places->len - 1).moment.time <= moment.time;
	g_array_append_val(places, place);
	return g_byte_array_set_size(batch->bytes, place.offset + size)->data + place.offset;
}

static int compare_times(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	return (a->moment.time > b->moment.time) - (a->moment.time < b->moment.time);
}

void batch_drain(struct batch *batch, uint64_t horizon,
		 void (*visit)(void *context, struct moment moment, const struct perf_event_header *record),
		 void *context)
{
	if (!batch->is_sorted)
		g_array_sort(batch->places, compare_times);
	batch->is_sorted = true;

	GByteArray *bytes = batch->bytes, *later = g_byte_array_set_size(batch->spare, 0);
	struct place *places = (void *)batch->places->data;
	guint kept = 0;
	for (guint i = 0; i < batch->places->len; i++) {
		const struct perf_event_header *record = (const void *)(bytes->data + places[i].offset);
		if (places[i].moment.time <= horizon) {
			visit(context, places[i].moment, record);
			continue;
		}
		places[kept++] = (struct place){ places[i].moment, later->len };
		g_byte_array_append(later, (const void *)record, record->size);
	}
	g_array_set_size(batch->places, kept);
	batch->bytes = later;
	batch->spare = bytes;
}
