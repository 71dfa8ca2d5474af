// Perfetto's own format: a stream of TracePacket. Each task is a packet sequence with its own track,
// interned names and a clock that counts in deltas, so that a plain event takes about 14 bytes.

#include "cmds/export/export.h"
#include "cmds/export/protobuf.h"
#include "cmds/timeline/annotations.h"
#include "cmds/timeline/slices.h"
#include "utils/append.h"

// Field numbers and constants, by message, from perfetto_trace.proto.
enum {
	TRACE_PACKET = 1,

	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK_DESCRIPTOR = 60,
	SEQUENCE_STATE_CLEARED = 1,
	SEQUENCE_NEEDS_STATE = 2,

	DEFAULTS_TRACK_EVENT = 11,
	DEFAULTS_CLOCK_ID = 58,

	SNAPSHOT_CLOCK = 1,
	SNAPSHOT_CLOCK_ID = 1,
	SNAPSHOT_CLOCK_TIMESTAMP = 2,
	SNAPSHOT_CLOCK_IS_INCREMENTAL = 3,
	TRACE_CLOCK_ID = 6, // the default one; times pass through it unchanged
	SEQUENCE_CLOCK_ID = 64,

	TRACK_UUID = 1,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	OWNER_PID = 1,
	OWNER_TID = 2,
	OWNER_THREAD_NAME = 5,
	OWNER_PROCESS_NAME = 6,

	TRACK_EVENT_ANNOTATION = 4,
	TRACK_EVENT_TYPE = 9,
	TRACK_EVENT_NAME_ID = 10,
	TRACK_EVENT_TRACK_UUID = 11,
	TRACK_EVENT_NAME = 23,
	TYPE_SLICE_BEGIN = 1,
	TYPE_SLICE_END = 2,
	TYPE_INSTANT = 3,

	ANNOTATION_STRING = 6,
	ANNOTATION_NAME = 10,

	INTERNED_EVENT_NAME = 2,
	INTERNED_ID = 1,
	INTERNED_TEXT = 2,
};

struct sequence {
	uint32_t id; // 0 until the task's first event
	uint64_t time;
};

// Ids are given in the order of first use, which keeps the frequent ones short.
struct interned_name {
	uint32_t id;
	uint32_t sequence; // the latest that was told the name
};

struct perfetto {
	struct export *export;
	struct walk *walk;
	struct sequence *sequences; // by task
	uint32_t sequence_count;
	GArray *names; // struct interned_name, by function
	uint32_t name_count;
	GString *packet;
};

static GString *open_packet(struct perfetto *perfetto, const struct sequence *sequence, uint32_t flags)
{
	proto_number(append_restart(perfetto->packet), PACKET_SEQUENCE_ID, sequence->id);
	proto_number(perfetto->packet, PACKET_SEQUENCE_FLAGS, flags);
	return perfetto->packet;
}

static void close_packet(struct perfetto *perfetto)
{
	struct output *out = perfetto->export->out;
	const GString *packet = perfetto->packet;
	char *to =
		put_varint(put_tag(output_reserve(out, packet->len), TRACE_PACKET, WIRE_BYTES), packet->len);
	output_commit(out, put_bytes(to, packet->str, packet->len));
}

static uint64_t track_uuid(const struct trace_task *task, uint32_t kind)
{
	return ((uint64_t)task->pid << 32 | task->tid) << 1 | (kind == TRACK_PROCESS);
}

static void describe_track(struct perfetto *perfetto, const struct trace_task *task, uint32_t kind)
{
	GString *packet = append_restart(perfetto->packet);
	size_t track = proto_open(packet, PACKET_TRACK_DESCRIPTOR);
	proto_number(packet, TRACK_UUID, track_uuid(task, kind));
	size_t owner = proto_open(packet, kind);
	proto_number(packet, OWNER_PID, task->pid);
	if (kind == TRACK_THREAD)
		proto_number(packet, OWNER_TID, task->tid);
	proto_text(packet, kind == TRACK_THREAD ? OWNER_THREAD_NAME : OWNER_PROCESS_NAME, task->name);
	proto_close(packet, owner);
	proto_close(packet, track);
	close_packet(perfetto);
}

static void describe_tracks(struct perfetto *perfetto)
{
	const struct trace *trace = perfetto->export->trace;
	for (uint32_t id = 0; id < trace_task_count(trace); id++) {
		const struct trace_task *task = trace_task(trace, id);
		if (task->ends_in_exec)
			continue;
		if (task->tid == task->pid)
			describe_track(perfetto, task, TRACK_PROCESS);
		describe_track(perfetto, task, TRACK_THREAD);
	}
}

static void add_clock(GString *packet, uint32_t id, uint64_t time)
{
	size_t clock = proto_open(packet, SNAPSHOT_CLOCK);
	proto_number(packet, SNAPSHOT_CLOCK_ID, id);
	proto_number(packet, SNAPSHOT_CLOCK_TIMESTAMP, time);
	if (id == SEQUENCE_CLOCK_ID)
		proto_number(packet, SNAPSHOT_CLOCK_IS_INCREMENTAL, true);
	proto_close(packet, clock);
}

// Every sequence starts its clock at the same moment: Perfetto rejects snapshots that go back in time.
static void start_sequence(struct perfetto *perfetto, struct sequence *sequence)
{
	*sequence =
		(struct sequence){ ++perfetto->sequence_count, trace_start_time(perfetto->export->trace) };
	GString *packet = open_packet(perfetto, sequence, SEQUENCE_STATE_CLEARED);
	size_t defaults = proto_open(packet, PACKET_DEFAULTS);
	proto_number(packet, DEFAULTS_CLOCK_ID, SEQUENCE_CLOCK_ID);
	size_t event_defaults = proto_open(packet, DEFAULTS_TRACK_EVENT);
	proto_number(packet, TRACK_EVENT_TRACK_UUID, track_uuid(walk_task(perfetto->walk), TRACK_THREAD));
	proto_close(packet, event_defaults);
	proto_close(packet, defaults);
	size_t snapshot = proto_open(packet, PACKET_CLOCK_SNAPSHOT);
	add_clock(packet, TRACE_CLOCK_ID, sequence->time);
	add_clock(packet, SEQUENCE_CLOCK_ID, sequence->time);
	proto_close(packet, snapshot);
	close_packet(perfetto);
}

static inline struct sequence *current_sequence(struct perfetto *perfetto)
{
	struct sequence *sequence = &perfetto->sequences[walk_task(perfetto->walk)->id];
	if (G_UNLIKELY(!sequence->id))
		start_sequence(perfetto, sequence);
	return sequence;
}

static inline uint64_t advance(struct sequence *sequence, uint64_t time)
{
	uint64_t delta = time - MIN(sequence->time, time);
	sequence->time += delta;
	return delta;
}

static void intern_name(struct perfetto *perfetto, const struct sequence *sequence, uint32_t function)
{
	if (function >= perfetto->names->len)
		g_array_set_size(perfetto->names, function + 1);
	struct interned_name *name = &g_array_index(perfetto->names, struct interned_name, function);
	*name = (struct interned_name){ name->id ? name->id : ++perfetto->name_count, sequence->id };

	GString *packet = open_packet(perfetto, sequence, SEQUENCE_NEEDS_STATE);
	size_t interned = proto_open(packet, PACKET_INTERNED_DATA);
	size_t entry = proto_open(packet, INTERNED_EVENT_NAME);
	proto_number(packet, INTERNED_ID, name->id);
	proto_text(packet, INTERNED_TEXT, trace_function_name(perfetto->export->trace, function));
	proto_close(packet, entry);
	proto_close(packet, interned);
	close_packet(perfetto);
}

static inline uint32_t name_id(struct perfetto *perfetto, const struct sequence *sequence, uint32_t function)
{
	const GArray *names = perfetto->names;
	if (G_UNLIKELY(function >= names->len ||
		       g_array_index(names, struct interned_name, function).sequence != sequence->id))
		intern_name(perfetto, sequence, function);
	return g_array_index(names, struct interned_name, function).id;
}

static size_t open_event(struct perfetto *perfetto, uint32_t type, uint64_t time)
{
	struct sequence *sequence = current_sequence(perfetto);
	GString *packet = open_packet(perfetto, sequence, SEQUENCE_NEEDS_STATE);
	proto_number(packet, PACKET_TIMESTAMP, advance(sequence, time));
	size_t opened = proto_open(packet, PACKET_TRACK_EVENT);
	proto_number(packet, TRACK_EVENT_TYPE, type);
	return opened;
}

static void add_annotation(GString *packet, const char *key, const char *text)
{
	if (!*text)
		return;
	size_t annotation = proto_open(packet, TRACK_EVENT_ANNOTATION);
	proto_text(packet, ANNOTATION_NAME, key);
	proto_text(packet, ANNOTATION_STRING, text);
	proto_close(packet, annotation);
}

static void write_annotated(struct perfetto *perfetto, uint32_t type, uint32_t name, struct event event)
{
	size_t opened = open_event(perfetto, type, event.time);
	if (name)
		proto_number(perfetto->packet, TRACK_EVENT_NAME_ID, name);
	for (enum annotation kind = 0; kind < ANNOTATION_COUNT; kind++) {
		if (annotation_write(perfetto->export->options, perfetto->walk, &event, kind,
				     perfetto->export->scratch))
			add_annotation(perfetto->packet, annotation_keys[kind],
				       perfetto->export->scratch->str);
	}
	proto_close(perfetto->packet, opened);
	close_packet(perfetto);
}

// The same packet without annotations is short enough for each length to be one byte.
static inline void write_plain(struct output *out, struct sequence *sequence, uint32_t type, uint32_t name,
			       uint64_t time)
{
	char *packet = put_tag(output_reserve(out, 0), TRACE_PACKET, WIRE_BYTES) + 1;
	char *to = put_number_field(packet, PACKET_SEQUENCE_ID, sequence->id);
	to = put_number_field(to, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
	to = put_number_field(to, PACKET_TIMESTAMP, advance(sequence, time));
	char *event = put_tag(to, PACKET_TRACK_EVENT, WIRE_BYTES) + 1;
	to = put_number_field(event, TRACK_EVENT_TYPE, type);
	if (type == TYPE_SLICE_BEGIN)
		to = put_number_field(to, TRACK_EVENT_NAME_ID, name);
	event[-1] = to - event;
	packet[-1] = to - packet;
	output_commit(out, to);
}

static inline void begin_slice(void *context, uint32_t function, uint64_t time, const struct event *event)
{
	struct perfetto *perfetto = context;
	struct sequence *sequence = current_sequence(perfetto);
	uint32_t name = name_id(perfetto, sequence, function);
	if (may_be_annotated(perfetto->export->options, event))
		write_annotated(perfetto, TYPE_SLICE_BEGIN, name, *event);
	else
		write_plain(perfetto->export->out, sequence, TYPE_SLICE_BEGIN, name, time);
}

static inline void end_slice(void *context, G_GNUC_UNUSED uint32_t function, uint64_t time,
			     const struct event *event)
{
	struct perfetto *perfetto = context;
	if (may_be_annotated(perfetto->export->options, event))
		write_annotated(perfetto, TYPE_SLICE_END, 0, *event);
	else
		write_plain(perfetto->export->out, current_sequence(perfetto), TYPE_SLICE_END, 0, time);
}

static void write_instant(void *context, const char *name, const char *text, uint64_t time)
{
	struct perfetto *perfetto = context;
	size_t opened = open_event(perfetto, TYPE_INSTANT, time);
	proto_text(perfetto->packet, TRACK_EVENT_NAME, name);
	add_annotation(perfetto->packet, "data", text);
	proto_close(perfetto->packet, opened);
	close_packet(perfetto);
}

struct error *export_perfetto(struct export *export, struct walk *walk)
{
	static const struct slice_handlers handlers = { begin_slice, end_slice, write_instant };
	g_autofree struct sequence *sequences = g_new0(struct sequence, trace_task_count(export->trace));
	g_autoptr(GArray) names = g_array_new(FALSE, TRUE, sizeof(struct interned_name));
	g_autoptr(GString) packet = g_string_new(NULL);
	struct perfetto perfetto = {
		.export = export, .walk = walk, .sequences = sequences, .names = names, .packet = packet
	};
	describe_tracks(&perfetto);
	export->counted_calls = slices_read(walk, &export->out->error, &handlers, &perfetto);
	return NULL;
}
