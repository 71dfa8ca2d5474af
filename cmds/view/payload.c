#include "cmds/view/payload.h"

#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>

#include "trace/id_table.h"
#include "trace/names.h"

#define BATCH_SIZE (1 << 16)

struct payload {
	GTree *lists;      // by name
	uint32_t *numbers; // in `names`, from 1; by name
	uint32_t number_count;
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
	struct payload *payload = g_new0(struct payload, 1);
	payload->lists = g_tree_new_full(compare_names, NULL, g_free, list_destroy);
	payload->names = payload_texts(payload, "functions.name");
	return payload;
}

void payload_destroy(struct payload *payload)
{
	if (!payload)
		return;
	g_tree_unref(payload->lists);
	g_free(payload->numbers);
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

uint32_t payload_name(struct payload *payload, uint32_t name)
{
	id_table_reach(payload->numbers, payload->number_count, name);
	if (!payload->numbers[name]) {
		list_add_text(payload->names, name_text(name));
		payload->numbers[name] = payload->names->count;
	}
	return payload->numbers[name] - 1;
}

void list_add_text(struct list *list, const char *text)
{
	if (text)
		append_escaped(list->bytes, ESCAPE_TERMINAL, text, strlen(text));
	append_text(list->bytes, "\n");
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
