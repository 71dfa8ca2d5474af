#include "record/throttle.h"

// A function is throttled once it makes this many calls within a window, and they are this short on average.
#define HOT_CALLS 400
#define WINDOW_NS 100000000
#define TINY_NS 2000
// Calls that begin in one batch of words and end in another, or this deep in it, are not looked at.
#define MAX_DEPTH 1024

struct tally {
	uint64_t ticks;
	uint32_t calls;
	uint32_t window; // DECIDED for good
};

#define DECIDED UINT32_MAX

struct throttle {
	GMutex lock;
	struct segment *segment;
	bool (*is_eligible)(void *context, uint32_t function);
	void *context;
	struct tally *tallies; // by function id
	GArray *found, *published;
};

struct throttle *throttle_create(struct segment *segment,
				 bool (*is_eligible)(void *context, uint32_t function), void *context)
{
	struct throttle *throttle = g_new(struct throttle, 1);
	*throttle = (struct throttle){ .segment = segment,
				       .is_eligible = is_eligible,
				       .context = context,
				       .tallies = g_new0(struct tally, EVENT_CODE_MASK + 1),
				       .found = g_array_new(false, false, sizeof(uint32_t)),
				       .published = g_array_new(false, false, sizeof(uint32_t)) };
	g_mutex_init(&throttle->lock);
	return throttle;
}

void throttle_destroy(struct throttle *throttle)
{
	if (!throttle)
		return;
	g_mutex_clear(&throttle->lock);
	g_array_unref(throttle->found);
	g_array_unref(throttle->published);
	g_free(throttle->tallies);
	g_free(throttle);
}

static void add_call(struct throttle *throttle, uint64_t entry, uint64_t exit, const struct clock_line *line,
		     uint32_t window)
{
	uint32_t function = entry & EVENT_CODE_MASK;
	struct tally *tally = &throttle->tallies[function];
	if (tally->window == DECIDED)
		return;
	if (tally->window != window)
		*tally = (struct tally){ .window = window };
	tally->ticks += ((exit | EVENT_CODE_MASK) - entry) >> EVENT_CODE_BITS;
	if (++tally->calls < HOT_CALLS)
		return;
	bool is_tiny = (__int128)tally->ticks * line->slope >> 32 < TINY_NS * HOT_CALLS;
	*tally = (struct tally){ .window = is_tiny ? DECIDED : window };
	if (is_tiny && throttle->is_eligible(throttle->context, function))
		g_array_append_val(throttle->found, function);
}

void throttle_observe(struct throttle *throttle, const uint64_t *words, size_t count,
		      const struct clock_line *line)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&throttle->lock);
	uint64_t entries[MAX_DEPTH];
	uint32_t depth = 0, window = line->to.nanoseconds / WINDOW_NS % DECIDED;
	for (size_t i = 0; i < count; i++) {
		uint32_t code = words[i] & EVENT_CODE_MASK;
		if (code >= OP_FIRST_ENTER) {
			depth %= MAX_DEPTH;
			entries[depth++] = words[i];
		} else if (code < OP_PAUSE && depth) {
			add_call(throttle, entries[--depth], words[i], line, window);
		} else if (code >= OP_FIRST_PAYLOAD && i + 1 < count) {
			depth = code >= OP_SUSPEND && code <= OP_RESTACK ? 0 : depth;
			i += 1 + payload_words(MIN(words[i + 1], count * sizeof(*words)));
		}
	}
}

void throttle_publish(struct throttle *throttle)
{
	struct session *session = throttle->segment->session;
	GArray *published = throttle->published;
	guint count = MIN(throttle->found->len, MAX_COUNTERS - published->len);
	if (!count)
		return;
	memcpy(session->throttled + published->len, throttle->found->data, count * sizeof(uint32_t));
	g_array_append_vals(published, throttle->found->data, count);
	g_array_set_size(throttle->found, 0);
	__atomic_store_n(&session->throttled_count, published->len, __ATOMIC_RELEASE);
	segment_call_attention(throttle->segment);
}

const GArray *throttle_functions(const struct throttle *throttle)
{
	return throttle->published;
}
