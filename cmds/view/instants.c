#include "cmds/view/instants.h"

#define MAX_OF_A_KIND 32768 // even
#define MAX_TEXT 400

struct instant {
	uint64_t time;
	uint32_t thread;
	char text[];
};

struct kind {
	char *name;
	uint64_t seen;
	uint64_t stride; // one in this many is kept
	GPtrArray *kept;
};

struct instants {
	GPtrArray *kinds;
	GHashTable *by_name;
};

static void kind_destroy(void *pointer)
{
	struct kind *kind = pointer;
	g_ptr_array_unref(kind->kept);
	g_free(kind->name);
	g_free(kind);
}

struct instants *instants_create(void)
{
	struct instants *instants = g_new(struct instants, 1);
	*instants = (struct instants){ g_ptr_array_new_with_free_func(kind_destroy),
				       g_hash_table_new(g_str_hash, g_str_equal) };
	return instants;
}

void instants_destroy(struct instants *instants)
{
	if (!instants)
		return;
	g_hash_table_unref(instants->by_name);
	g_ptr_array_unref(instants->kinds);
	g_free(instants);
}

static struct kind *kind_named(struct instants *instants, const char *name)
{
	struct kind *kind = g_hash_table_lookup(instants->by_name, name);
	if (!kind) {
		kind = g_new(struct kind, 1);
		*kind = (struct kind){ g_strdup(name), 0, 1, g_ptr_array_new_with_free_func(g_free) };
		g_ptr_array_add(instants->kinds, kind);
		g_hash_table_insert(instants->by_name, kind->name, kind);
	}
	return kind;
}

static void drop_every_other(struct kind *kind)
{
	void **kept = kind->kept->pdata;
	for (size_t i = 0; i < MAX_OF_A_KIND / 2; i++) {
		g_clear_pointer(&kept[2 * i + 1], g_free);
		void *even = g_steal_pointer(&kept[2 * i]);
		kept[i] = even;
	}
	g_ptr_array_set_size(kind->kept, MAX_OF_A_KIND / 2);
	kind->stride *= 2;
}

void instants_add(struct instants *instants, const char *name, const char *text, uint32_t thread,
		  uint64_t time)
{
	struct kind *kind = kind_named(instants, name);
	if (kind->seen++ % kind->stride)
		return;
	if (kind->kept->len == MAX_OF_A_KIND)
		drop_every_other(kind);
	size_t size = strnlen(text, MAX_TEXT);
	const char *ending = text[size] ? "..." : "";
	struct instant *instant = g_malloc(sizeof(*instant) + size + strlen(ending) + 1);
	*instant = (struct instant){ time, thread };
	g_stpcpy(put_bytes(instant->text, text, size), ending);
	g_ptr_array_add(kind->kept, instant);
}

void instants_write(const struct instants *instants, struct payload *payload)
{
	struct list *names = payload_texts(payload, "eventKinds.name");
	struct list *counts = payload_numbers(payload, "eventKinds.count");
	struct list *kinds = payload_numbers(payload, "events.kind");
	struct list *threads = payload_numbers(payload, "events.thread");
	struct list *times = payload_numbers(payload, "events.time");
	struct list *texts = payload_texts(payload, "events.text");
	for (size_t index = 0; index < instants->kinds->len; index++) {
		const struct kind *kind = instants->kinds->pdata[index];
		list_add_text(names, kind->name);
		list_add(counts, kind->seen);
		for (size_t i = 0; i < kind->kept->len; i++) {
			const struct instant *instant = kind->kept->pdata[i];
			list_add(kinds, index);
			list_add(threads, instant->thread);
			list_add(times, instant->time);
			list_add_text(texts, instant->text);
		}
	}
}
