#include "cmds/view/payload.h"

#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>

#define BATCH_SIZE (1 << 16)

struct payload {
	GTree *lists;        // by name
	GHashTable *numbers; // of the functions' names, from 1
	struct list *names;
};

static void list_destroy(void *pointer)
{
	struct list *list = pointer;
	g_string_free(list->bytes, TRUE);
	g_free(list);
}

static int compare_names(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	return strcmp(left, right);
}

struct payload *payload_create(void)
{
	struct payload *payload = g_new(struct payload, 1);
	payload->lists = g_tree_new_full(compare_names, NULL, g_free, list_destroy);
	payload->numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	payload->names = payload_texts(payload, "functions.name");
	return payload;
}

void payload_destroy(struct payload *payload)
{
	if (!payload)
		return;
	g_tree_unref(payload->lists);
	g_hash_table_unref(payload->numbers);
	g_free(payload);
}

struct list *payload_numbers(struct payload *payload, const char *name)
{
	struct list *list = g_new(struct list, 1);
	*list = (struct list){ .bytes = g_string_new(NULL) };
	g_tree_insert(payload->lists, g_strdup(name), list);
	return list;
}

struct list *payload_texts(struct payload *payload, const char *name)
{
	struct list *list = payload_numbers(payload, name);
	list->holds_text = true;
	return list;
}

void payload_set_number(struct payload *payload, const char *name, uint64_t value)
{
	list_add(payload_numbers(payload, name), value);
}

uint32_t payload_name(struct payload *payload, const char *name)
{
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(payload->numbers, name));
	if (!number) {
		list_add_text(payload->names, name);
		number = payload->names->count;
		g_hash_table_insert(payload->numbers, g_strdup(name), GUINT_TO_POINTER(number));
	}
	return number - 1;
}

void list_add_text(struct list *list, const char *text)
{
	GString *bytes = list->bytes;
	size_t length = bytes->len, size = text ? strlen(text) : 0;
	g_string_set_size(bytes, length + size * ESCAPE_GROWTH);
	char *end = put_escaped(bytes->str + length, ESCAPE_TERMINAL, text ? text : "", size);
	g_string_append_c(g_string_truncate(bytes, end - bytes->str), '\n');
	list->count++;
}

struct encoder {
	z_stream zlib;
	int base64_state, base64_rest;
	struct output *out;
};

static void encode(struct encoder *encoder, const char *bytes, size_t size, int flush)
{
	g_autofree uint8_t *packed = g_malloc(BATCH_SIZE);
	encoder->zlib.next_in = (const Bytef *)bytes;
	encoder->zlib.avail_in = size;
	do {
		encoder->zlib.next_out = packed;
		encoder->zlib.avail_out = BATCH_SIZE;
		deflate(&encoder->zlib, flush);
		char *to = output_reserve(encoder->out, 2 * BATCH_SIZE);
		to += g_base64_encode_step(packed, encoder->zlib.next_out - packed, FALSE, to,
					   &encoder->base64_state, &encoder->base64_rest);
		output_commit(encoder->out, to);
	} while (!encoder->zlib.avail_out);
}

static gboolean encode_list(void *name, void *value, void *encoder)
{
	const struct list *list = value;
	g_autofree char *heading =
		g_strdup_printf("%s %s %" PRIu64 " %zu\n", (const char *)name,
				list->holds_text ? "texts" : "numbers", list->count, list->bytes->len);
	encode(encoder, heading, strlen(heading), Z_NO_FLUSH);
	// Each list gets a block, and so a code table, of its own.
	encode(encoder, list->bytes->str, list->bytes->len, Z_BLOCK);
	return FALSE;
}

void payload_write(const struct payload *payload, struct output *out)
{
	struct encoder encoder = { .out = out };
	if (deflateInit(&encoder.zlib, Z_BEST_SPEED) != Z_OK)
		g_error("out of memory");
	g_tree_foreach(payload->lists, encode_list, &encoder);
	encode(&encoder, "", 0, Z_FINISH);
	deflateEnd(&encoder.zlib);
	char *to = output_reserve(out, 0);
	output_commit(out,
		      to + g_base64_encode_close(FALSE, to, &encoder.base64_state, &encoder.base64_rest));
}
