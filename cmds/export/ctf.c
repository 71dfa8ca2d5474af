// The Common Trace Format 1.8: a text that describes the events, and a stream of packets for each task.

#include "cmds/export/export.h"
#include "cmds/export/file_set.h"
#include "cmds/timeline/annotations.h"
#include "cmds/timeline/slices.h"
#include "trace/notice.h"
#include "utils/append.h"

#define PACKET_MAGIC 0xc1fc1fc1
#define FLUSH_BYTES (4 << 20)
#define NO_PACKET SIZE_MAX

enum {
	CLASS_ENTRY,
	CLASS_EXIT,
	CLASS_ENTRY_WITH_VALUES,
	CLASS_EXIT_WITH_VALUES,
	FIRST_OTHER_CLASS
};

struct packet_header {
	uint32_t magic;
	uint32_t stream_class;
	uint64_t stream;
	uint64_t first_time, last_time;
	uint64_t content_bits, packet_bits;
	uint32_t pid, tid;
};

static const char declarations[] =
	"/* CTF 1.8 */\n"
	"typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
	"typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
	"typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
	"trace {\n"
	"\tmajor = 1; minor = 8; byte_order = le;\n"
	"\tpacket.header := struct { uint32_t magic; uint32_t stream_id; uint64_t stream_instance_id; };\n"
	"};\n"
	"env { tracer_name = \"uftrace\"; };\n"
	"clock { name = recording; freq = 1000000000; };\n"
	"typealias integer { size = 64; align = 8; signed = false; map = clock.recording.value; } := "
	"time_ns;\n"
	"stream {\n"
	"\tid = 0;\n"
	"\tpacket.context := struct {\n"
	"\t\ttime_ns timestamp_begin; time_ns timestamp_end; uint64_t content_size; uint64_t packet_size;\n"
	"\t\tuint32_t pid; uint32_t tid; string thread;\n"
	"\t};\n"
	"\tevent.header := struct { uint32_t id; time_ns timestamp; };\n"
	"};\n"
	"event { name = \"uftrace:entry\"; id = 0; fields := struct { string function; }; };\n"
	"event { name = \"uftrace:exit\"; id = 1; fields := struct { string function; }; };\n"
	"event { name = \"uftrace:entry\"; id = 2; fields := struct { string function; string arguments; }; "
	"};\n"
	"event { name = \"uftrace:exit\"; id = 3; fields := struct { string function; string retval; }; };\n";

struct task_stream {
	GString *bytes;
	size_t packet; // where the open one starts
	struct packet_header header;
};

struct ctf {
	struct export *export;
	struct walk *walk;
	struct file_set *files;
	GString *metadata;
	GArray *streams;     // by task
	GHashTable *classes; // see class_of()
	size_t pending;      // about how many bytes are not yet in their files
};

static void put_string(struct ctf *ctf, GString *bytes, const char *text, size_t size)
{
	size = strnlen(text, size);
	append_commit(bytes, put_literal(put_bytes(append_reserve(bytes, size), text, size), "\0"));
	ctf->pending += size;
}

static GString *begin_event(struct ctf *ctf, uint32_t class, uint64_t time)
{
	const struct trace_task *task = walk_task(ctf->walk);
	if (task->id >= ctf->streams->len)
		g_array_set_size(ctf->streams, task->id + 1);
	struct task_stream *stream = &g_array_index(ctf->streams, struct task_stream, task->id);
	if (!stream->bytes)
		*stream = (struct task_stream){ file_set_open(ctf->files, "task-%u-%u", task->tid, task->id),
						NO_PACKET,
						{ PACKET_MAGIC, .stream = task->id, .pid = task->pid,
						  .tid = task->tid } };
	time = stream->header.last_time = MAX(time, stream->header.last_time);
	if (stream->packet == NO_PACKET) {
		stream->packet = stream->bytes->len;
		stream->header.first_time = time;
		g_string_set_size(stream->bytes, stream->packet + sizeof(stream->header));
		put_string(ctf, stream->bytes, task->name, SIZE_MAX);
	}
	struct __attribute__((packed)) {
		uint32_t class;
		uint64_t time;
	} header = { class, time };
	ctf->pending += sizeof(header);
	append_bytes(stream->bytes, &header, sizeof(header));
	return stream->bytes;
}

static void close_packets(struct ctf *ctf)
{
	for (guint i = 0; i < ctf->streams->len; i++) {
		struct task_stream *stream = &g_array_index(ctf->streams, struct task_stream, i);
		if (!stream->bytes || stream->packet == NO_PACKET)
			continue;
		stream->header.content_bits = stream->header.packet_bits =
			8 * (stream->bytes->len - stream->packet);
		memcpy(stream->bytes->str + stream->packet, &stream->header, sizeof(stream->header));
		stream->packet = NO_PACKET;
	}
	ctf->pending = 0;
}

static void put_call(struct ctf *ctf, uint32_t class, uint32_t function, uint64_t time,
		     const struct event *event)
{
	GString *values = ctf->export->scratch;
	bool has_values =
		event && event->details &&
		annotation_write(ctf->export->options, ctf->walk, event,
				 class == CLASS_ENTRY ? ANNOTATION_ARGUMENTS : ANNOTATION_RETVAL, values);
	GString *bytes = begin_event(ctf, has_values ? class + CLASS_ENTRY_WITH_VALUES : class, time);
	put_string(ctf, bytes, trace_function_name(ctf->export->trace, function), SIZE_MAX);
	if (has_values)
		put_string(ctf, bytes, values->str, values->len);
}

static void put_entry(void *ctf, uint32_t function, uint64_t time, const struct event *event)
{
	put_call(ctf, CLASS_ENTRY, function, time, event);
}

static void put_exit(void *ctf, uint32_t function, uint64_t time, const struct event *event)
{
	put_call(ctf, CLASS_EXIT, function, time, event);
}

// Readers drop the leading '_', which keeps a name apart from the language's keywords.
static char *unique_identifier(GHashTable *taken, const char *name, const char *suffix)
{
	GString *identifier = g_string_new("_");
	for (const char *c = name; *c; c++)
		g_string_append_c(identifier, g_ascii_isalnum(*c) ? *c : '_');
	g_string_append(identifier, suffix);
	while (identifier->len == 1 || g_hash_table_contains(taken, identifier->str))
		g_string_append_c(identifier, 'x');
	g_hash_table_add(taken, identifier->str);
	return g_string_free(identifier, false);
}

static void declare_number(GString *metadata, const struct event_field *field)
{
	if (field->kind == EVENT_FIELD_FLOAT)
		g_string_append_printf(metadata, "floating_point { exp_dig = %d; mant_dig = %d; align = 8; }",
				       field->size == sizeof(float) ? 8 : 11,
				       field->size == sizeof(float) ? 24 : 53);
	else
		g_string_append_printf(metadata, "integer { size = %d; align = 8; signed = %d; base = %d; }",
				       8 * field->size, field->kind == EVENT_FIELD_SIGNED,
				       field->kind == EVENT_FIELD_HEX     ? 16
				       : field->kind == EVENT_FIELD_OCTAL ? 8
									  : 10);
}

static void declare_fields(GString *metadata, const struct event_type *type)
{
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (const struct event_field *field = type->fields; field < type->fields + type->field_count;
	     field++) {
		const char *name = unique_identifier(taken, field->name, "");
		if (field->kind == EVENT_FIELD_CHAR) {
			g_string_append_printf(metadata, "\tstring %s;\n", name);
			continue;
		}
		const char *count = field->flags & EVENT_FIELD_SEQUENCE
					    ? unique_identifier(taken, field->name, "_count")
					    : NULL;
		if (count)
			g_string_append_printf(metadata, "\tuint16_t %s;\n", count);
		g_string_append_c(metadata, '\t');
		declare_number(metadata, field);
		if (count)
			g_string_append_printf(metadata, " %s[%s];\n", name, count);
		else
			g_string_append_printf(metadata, " %s;\n", name);
	}
}

// For an empty string, babeltrace2 2.0 shows the text that an earlier event of the class had there. So each
// set of empty strings makes a class of its own. `kind` is the event's id, or stands for its name.
static uint32_t class_of(struct ctf *ctf, uint32_t kind, uint32_t empty_strings, const char *name,
			 const struct event_type *type)
{
	gpointer key = GSIZE_TO_POINTER((uint64_t)empty_strings << 32 | kind);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(ctf->classes, key));
	if (id)
		return id;
	id = FIRST_OTHER_CLASS + g_hash_table_size(ctf->classes);
	g_hash_table_insert(ctf->classes, key, GUINT_TO_POINTER(id));
	g_autofree char *printable = escape_text(ESCAPE_TERMINAL, name),
			*quoted = g_strescape(printable, NULL);
	g_string_append_printf(ctf->metadata, "event { name = \"%s\"; id = %u; fields := struct {\n", quoted,
			       id);
	if (type)
		declare_fields(ctf->metadata, type);
	else
		g_string_append(ctf->metadata, "\tstring text;\n");
	g_string_append(ctf->metadata, "}; };\n");
	return id;
}

static void put_instant(void *context, const char *name, const char *text, uint64_t time)
{
	put_string(
		context,
		begin_event(context, class_of(context, ~g_quark_from_string(name), !*text, name, NULL), time),
		text, SIZE_MAX);
}

static void put_value(struct ctf *ctf, GString *bytes, const struct event_value *value)
{
	if (value->field->kind == EVENT_FIELD_CHAR) {
		put_string(ctf, bytes, (const char *)value->bytes, value->count);
		return;
	}
	if (value->field->flags & EVENT_FIELD_SEQUENCE)
		g_string_append_len(bytes, (const char *)&(uint16_t){ value->count }, sizeof(uint16_t));
	for (uint32_t i = 0; i < value->count; i++)
		g_string_append_len(bytes, (const char *)&(uint64_t){ field_bits(value, i) },
				    value->field->size);
	ctf->pending += (size_t)value->count * value->field->size;
}

static uint32_t find_empty_strings(struct field_reader reader)
{
	uint32_t found = 0;
	for (struct event_value value; field_reader_next(&reader, &value);)
		if (value.field->kind == EVENT_FIELD_CHAR && (!value.count || !value.bytes[0]))
			found |= 1U << reader.next % 32;
	return found;
}

// Fields that damage has cut off are written as zeros, or the rest of the stream could not be read.
static void put_fields(struct ctf *ctf, const struct event *event, const struct event_type *type)
{
	static const uint8_t zeros[sizeof(uint64_t)];
	const struct event_details *details = event->details;
	struct field_reader reader = { .type = type, .bytes = details->data, .size = details->size };
	const char *name = notice_name(ctf->export->trace, details->notice);
	GString *bytes = begin_event(
		ctf, class_of(ctf, details->notice, find_empty_strings(reader), name, type), event->time);
	for (const struct event_field *field = type->fields; field < type->fields + type->field_count;
	     field++) {
		struct event_value value = { field, zeros, !(field->flags & EVENT_FIELD_SEQUENCE) };
		field_reader_next(&reader, &value);
		put_value(ctf, bytes, &value);
	}
}

static void put_event(struct ctf *ctf, const struct event *event)
{
	static const struct slice_handlers handlers = { put_entry, put_exit, put_instant };
	const struct event_type *type =
		event->kind == EVENT_NOTICE ? notice_type(ctf->export->trace, event->details->notice) : NULL;
	if (event->kind == EVENT_ENTER || event->kind == EVENT_LEAVE)
		put_call(ctf, event->kind == EVENT_ENTER ? CLASS_ENTRY : CLASS_EXIT, event->function,
			 event->time, event);
	else if (type)
		put_fields(ctf, event, type);
	else
		ctf->export->counted_calls += slices_handle_rare(ctf->walk, *event, &handlers, ctf);
}

struct error *export_ctf(struct export *export, struct walk *walk)
{
	scoped(file_set) files = NULL;
	struct error *err = file_set_create(export->options->common.output, &files);
	if (err)
		return err;
	g_autoptr(GArray) streams = g_array_new(false, true, sizeof(struct task_stream));
	g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
	struct ctf ctf = { export, walk, files, file_set_open(files, "metadata"), streams, classes, 0 };
	g_string_append(ctf.metadata, declarations);
	for (struct event event; !err && walk_next(walk, &event);) {
		put_event(&ctf, &event);
		if (ctf.pending >= FLUSH_BYTES) {
			close_packets(&ctf);
			err = file_set_flush(files);
		}
	}
	close_packets(&ctf);
	return err ? err : file_set_finish(files);
}
