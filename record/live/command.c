#include "record/live/command.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "record/live/mappings.h"
#include "record/segment.h"

#define COMMAND_TYPE "(buuubtaayaayaayaayaay)"
#define POLL_NS 50000000

static GVariant *list_encode(const GPtrArray *items)
{
	return g_variant_new_bytestring_array(items ? (const char *const *)items->pdata : NULL,
					      items ? items->len : 0);
}

static GPtrArray *list_decode(GVariant *command, size_t index)
{
	g_autoptr(GVariant) list = g_variant_get_child_value(command, index);
	g_autofree char **texts = g_variant_dup_bytestring_array(list, NULL);
	GPtrArray *items = *texts ? g_ptr_array_new_with_free_func(g_free) : NULL;
	for (char **text = texts; *text; text++)
		g_ptr_array_add(items, *text);
	return items;
}

static GVariant *encode(const struct live_command *command)
{
	const struct filter_options *filter = &command->filter;
	return g_variant_ref_sink(g_variant_new(
		"(buuubt@aay@aay@aay@aay@aay)", command->takes_snapshot, command->trace, filter->syntax,
		filter->depth, filter->has_threshold, filter->threshold, list_encode(filter->filters),
		list_encode(filter->callers), list_encode(filter->triggers), list_encode(command->patches),
		list_encode(command->events)));
}

struct live_command live_command_decode(const struct request *request)
{
	g_autoptr(GBytes) bytes = g_bytes_new(request->text, MIN(request->size, sizeof(request->text)));
	g_autoptr(GVariant) value =
		g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(COMMAND_TYPE), bytes, false));
	struct live_command command = { 0 };
	struct filter_options *filter = &command.filter;
	gboolean takes_snapshot, has_threshold;
	guint32 trace, syntax;
	g_variant_get(value, "(buuubt*****)", &takes_snapshot, &trace, &syntax, &filter->depth,
		      &has_threshold, &filter->threshold, NULL, NULL, NULL, NULL, NULL);
	command.takes_snapshot = takes_snapshot;
	command.trace = trace <= TRACE_TURN_OFF ? trace : TRACE_UNCHANGED;
	filter->syntax = syntax == PATTERN_GLOB ? PATTERN_GLOB : PATTERN_REGEX;
	filter->has_threshold = has_threshold;
	GPtrArray **lists[] = { &filter->filters, &filter->callers, &filter->triggers, &command.patches,
				&command.events };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		*lists[i] = list_decode(value, g_variant_n_children(value) - G_N_ELEMENTS(lists) + i);
	return command;
}

void live_command_clear(struct live_command *command)
{
	g_clear_pointer(&command->filter.filters, g_ptr_array_unref);
	g_clear_pointer(&command->filter.callers, g_ptr_array_unref);
	g_clear_pointer(&command->filter.triggers, g_ptr_array_unref);
	g_clear_pointer(&command->patches, g_ptr_array_unref);
	g_clear_pointer(&command->events, g_ptr_array_unref);
}

// A robust mutex holds the id of its owner, which is the recorder's main thread.
uint32_t session_recorder(const struct session *session)
{
	return __atomic_load_n(session->recorder_lock, __ATOMIC_RELAXED) & FUTEX_TID_MASK;
}

static void session_release(struct session **session)
{
	if (*session)
		shmdt(*session);
}

static struct error *open_session(uint32_t pid, struct session **ret)
{
	g_autoptr(GArray) mappings = mappings_read(pid);
	if (!mappings)
		return error_create(errno == ENOENT
					    ? "there is no process %u; see ps"
					    : "process %u belongs to another user; run uftrace as that user",
				    pid);
	for (guint i = 0; i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		if (!mapping_is_segment(mapping) || mapping->offset ||
		    mapping->end - mapping->start < sizeof(struct session))
			continue;
		struct session *session = shmat(mapping->inode, NULL, 0);
		if (session == (void *)-1)
			continue;
		if (session->magic == SESSION_MAGIC && session_recorder(session)) {
			*ret = session;
			return NULL;
		}
		shmdt(session);
	}
	return error_create("process %u is not being recorded; start with: uftrace attach %u", pid, pid);
}

uint32_t live_recorder_of(uint32_t pid)
{
	scoped(session) session = NULL;
	scoped(error) err = open_session(pid, &session);
	return err ? 0 : session_recorder(session);
}

static bool wait_while(const struct session *session, uint32_t *word, uint32_t value)
{
	syscall(SYS_futex, word, FUTEX_WAIT, value, &(struct timespec){ .tv_nsec = POLL_NS });
	return session_recorder(session) || __atomic_load_n(word, __ATOMIC_ACQUIRE) != value;
}

// -1 if the recorder has gone.
static int claim_request(struct session *session)
{
	for (int index = 0;; index = (index + 1) % MAX_REQUESTS) {
		uint32_t *state = &session->request_states[index], seen = SLOT_FREE;
		if (__atomic_compare_exchange_n(state, &seen, SLOT_CLAIMED, false, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			return index;
		if (index == MAX_REQUESTS - 1 && !wait_while(session, state, seen))
			return -1;
	}
}

struct error *live_command_send(uint32_t pid, const struct live_command *command, char **reply)
{
	g_autoptr(GVariant) value = encode(command);
	scoped(session) session = NULL;
	struct error *err = open_session(pid, &session);
	if (!session)
		return err;
	if (g_variant_get_size(value) > sizeof(session->requests[0].text))
		return error_create("the options are longer than %zu bytes; send them in several commands",
				    sizeof(session->requests[0].text));
	int index = claim_request(session);
	if (index < 0)
		return error_create("the recording has ended");

	struct request *request = &session->requests[index];
	uint32_t *state = &session->request_states[index];
	*request = (struct request){ .kind = REQUEST_COMMAND,
				     .pid = getpid(),
				     .size = g_variant_get_size(value) };
	g_variant_store(value, request->text);
	__atomic_store_n(state, SLOT_READY, __ATOMIC_RELEASE);
	segment_ring_doorbell(&(struct segment){ .session = session });
	while (__atomic_load_n(state, __ATOMIC_ACQUIRE) == SLOT_READY)
		if (!wait_while(session, state, SLOT_READY))
			return error_create("the recording has ended");

	g_autofree char *text = g_strndup(request->text, sizeof(request->text));
	err = request->result ? error_create("%s", text) : NULL;
	request->pid = 0;
	__atomic_store_n(state, SLOT_FREE, __ATOMIC_RELEASE);
	*reply = g_steal_pointer(&text);
	return err;
}
