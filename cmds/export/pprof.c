// pprof's profile.proto, gzipped: one sample for each call path, with its calls and its self time.

#define ZLIB_CONST
#include <zlib.h>

#include "cmds/export/export.h"
#include "cmds/export/protobuf.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define ZLIB_MEMORY_LEVEL 8
#define BATCH_SIZE (64 << 10)

// Field numbers, by message, from profile.proto.
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,

	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,

	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	ENTRY_ID = 1, // the message is called Function
	ENTRY_NAME = 2,
	ENTRY_FILE = 4,
	ENTRY_START_LINE = 5,
};

#define ONLY_MAPPING 1

struct pprof {
	struct export *export;
	GString *message; // the fields of Profile that wait for compression
	uint32_t string_count;
	GHashTable *locations; // by name; a location and its function share an id
	z_stream gzip;
};

static void compress_pending(struct pprof *pprof, int flush)
{
	struct output *out = pprof->export->out;
	pprof->gzip.next_in = (const Bytef *)pprof->message->str;
	pprof->gzip.avail_in = pprof->message->len;
	do {
		pprof->gzip.next_out = (Bytef *)output_reserve(out, BATCH_SIZE);
		pprof->gzip.avail_out = BATCH_SIZE;
		deflate(&pprof->gzip, flush);
		output_commit(out, (char *)pprof->gzip.next_out);
	} while (!pprof->gzip.avail_out);
	g_string_truncate(pprof->message, 0);
}

// Not while another message is open.
static uint32_t add_string(struct pprof *pprof, const char *text)
{
	proto_text(pprof->message, PROFILE_STRING, text);
	return pprof->string_count++;
}

static void add_sample_type(struct pprof *pprof, const char *name, const char *unit)
{
	uint32_t name_index = add_string(pprof, name), unit_index = add_string(pprof, unit);
	size_t type = proto_open(pprof->message, PROFILE_SAMPLE_TYPE);
	proto_number(pprof->message, VALUE_TYPE_NAME, name_index);
	proto_number(pprof->message, VALUE_TYPE_UNIT, unit_index);
	proto_close(pprof->message, type);
}

// Saying that it has functions keeps pprof from looking for the binary.
static void add_mapping(struct pprof *pprof)
{
	uint32_t file = add_string(pprof, export_info(pprof->export, INFO_EXECUTABLE));
	size_t mapping = proto_open(pprof->message, PROFILE_MAPPING);
	proto_number(pprof->message, MAPPING_ID, ONLY_MAPPING);
	proto_number(pprof->message, MAPPING_FILE, file);
	proto_number(pprof->message, MAPPING_HAS_FUNCTIONS, true);
	proto_close(pprof->message, mapping);
}

static uint32_t location_of(struct pprof *pprof, const struct call_node *node)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(pprof->locations, GUINT_TO_POINTER(node->name)));
	if (id)
		return id;
	id = g_hash_table_size(pprof->locations) + 1;
	g_hash_table_insert(pprof->locations, GUINT_TO_POINTER(node->name), GUINT_TO_POINTER(id));

	GString *message = pprof->message;
	const struct trace_function *function = trace_function(pprof->export->trace, node->function);
	uint32_t name = add_string(pprof, call_node_name(node));
	uint32_t file = function->source_file ? add_string(pprof, function->source_file) : 0;
	size_t entry = proto_open(message, PROFILE_FUNCTION);
	proto_number(message, ENTRY_ID, id);
	proto_number(message, ENTRY_NAME, name);
	proto_number(message, ENTRY_FILE, file);
	proto_number(message, ENTRY_START_LINE, function->source_line);
	proto_close(message, entry);

	size_t location = proto_open(message, PROFILE_LOCATION);
	proto_number(message, LOCATION_ID, id);
	proto_number(message, LOCATION_MAPPING, ONLY_MAPPING);
	size_t line = proto_open(message, LOCATION_LINE);
	proto_number(message, LINE_FUNCTION, id);
	proto_number(message, LINE_NUMBER, function->source_line);
	proto_close(message, line);
	proto_close(message, location);
	return id;
}

// `stack` has the locations from the outermost, at index 1; a sample lists them from the innermost.
static void add_sample(GString *message, const struct call_node *node, const uint32_t *stack)
{
	size_t sample = proto_open(message, PROFILE_SAMPLE);
	size_t locations = proto_open(message, SAMPLE_LOCATIONS);
	for (uint32_t depth = node->depth; depth; depth--)
		proto_varint(message, stack[depth]);
	proto_close(message, locations);
	size_t values = proto_open(message, SAMPLE_VALUES);
	proto_varint(message, node->stats.calls + node->stats.counted);
	proto_varint(message, export_stack_time(node));
	proto_close(message, values);
	proto_close(message, sample);
}

struct error *export_pprof(struct export *export, const struct call_tree *tree)
{
	g_autoptr(GString) message = g_string_new(NULL);
	g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
	struct pprof pprof = { .export = export, .message = message, .locations = locations };
	if (deflateInit2(&pprof.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, ZLIB_MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY))
		return error_create("cannot start compressing: out of memory");

	uint32_t root = call_tree_first_root(tree), stack[EXPORT_MAX_STACK + 1] = { 0 };
	add_string(&pprof, "");
	add_sample_type(&pprof, "calls", "count");
	add_sample_type(&pprof, "time", "nanoseconds"); // the last is the default
	add_mapping(&pprof);
	proto_number(message, PROFILE_DURATION, stats_total(&tree->nodes[root].stats));
	for (uint32_t id = root; (id = export_next_stack(tree, id)) != NO_NODE;) {
		const struct call_node *node = &tree->nodes[id];
		stack[node->depth] = location_of(&pprof, node);
		add_sample(message, node, stack);
		if (message->len >= BATCH_SIZE)
			compress_pending(&pprof, Z_NO_FLUSH);
	}
	compress_pending(&pprof, Z_FINISH);
	deflateEnd(&pprof.gzip);
	return NULL;
}
