// The one stack walk: filtered events of either data format, with durations and the open frames.
// Every ENTER gets its LEAVE, whatever happened to the program or the data. Damage is reported on
// stderr and skipped, so nothing fails after walk_create().
//
//	struct event event;
//	while (walk_next(walk, &event))
//		if (event.kind == EVENT_ENTER)
//			event.frame->word = child_node(event.frame[-1].word, event.function);
#pragma once

#include "trace/filter_options.h"
#include "trace/step.h"
#include "trace/trace.h"

enum event_kind {
	EVENT_LEAVE,
	EVENT_ENTER,
	EVENT_SUSPEND, // the `count` frames that end at `frame` are set aside: another fiber runs
	EVENT_RESUME,  // they are back, words and all, maybe on another task. If UNSEEN, only to be closed
	EVENT_NOTICE,  // a point in time: a marker, a counter reading, a line of extern.dat
	EVENT_LOST,    // `count` calls were not recorded here
	EVENT_COUNT,   // `count` calls of `function` were only counted; their time is in their callers
	EVENT_IDLE,    // only when following: nothing more has been recorded yet
};

// An open call. Its caller is frame[-1]. Below depth 0 lies a root whose word starts as 0.
struct frame {
	uint64_t start;
	uint64_t children; // time in callees, off the CPU or suspended
	uintptr_t word;    // the consumer's own; 0 at ENTER
	uint32_t function;
	uint32_t flags;
};

// What few events have.
struct event_details {
	const uint8_t *data; // ENTER: arguments. LEAVE: return value. NOTICE: fields. Or NULL
	uint32_t size;
	uint32_t notice;           // NOTICE: its id, for trace/notice.h
	uint64_t callsite;         // ENTER: the return address, or 0
	const uint32_t *backtrace; // ENTER under that trigger: all callers, shown or not, outermost first
	uint32_t backtrace_count;
	uint64_t count;
};

// Its pointers are valid until the next walk_next().
struct event {
	uint16_t kind;
	uint16_t flags;    // enum event_flag
	uint32_t function; // ENTER, LEAVE, COUNT
	uint64_t time;
	uint64_t duration; // LEAVE
	// ENTER, LEAVE: this call. Otherwise the innermost open call, or the root.
	struct frame *frame;
	const struct event_details *details; // NULL for a plain ENTER or LEAVE
};

enum walk_flag {
	// Only each task's own order matters, which is quicker and needs less memory. Tasks can
	// still interleave, when fibers move between them.
	WALK_ANY_TASK_ORDER = 1 << 0,
	WALK_FOLLOW = 1 << 1,      // wait for more data until the recorder is done
	WALK_PROGRESS = 1 << 2,    // show progress on a terminal when it takes long
	WALK_QUIET = 1 << 3,       // a repeated walk: do not report unmatched filters again
	WALK_OWN_RECORDS = 1 << 4, // leave out the kernel's events and extern.dat
	// When following: erase from the recording what has been read. Needs WALK_OWN_RECORDS and no filter.
	WALK_CONSUME = 1 << 5,
	WALK_NO_VALUES = 1 << 6, // arguments and return values may be left out, which is quicker
};

// The part of a walk that the inline functions below use.
struct walk {
	const struct step *step;
	uint64_t time_limit; // from here on it is another task's turn
	struct frame *top, *root, *last;
	const struct trace_task *task;
	struct event_details values; // of a call that has no other details
};

// `filter` may be NULL, and must outlive the walk. Several walks may be open on one trace.
struct error *walk_create(struct trace *trace, const struct filter_options *filter, unsigned flags,
			  struct walk **ret);
void walk_destroy(struct walk *walk);
DEFINE_SCOPED(walk, walk_destroy)

struct trace *walk_trace(const struct walk *walk);

// The color= trigger's colour for a function, as one of the words that it accepts; or NULL.
const char *walk_function_color(struct walk *walk, uint32_t function);

struct unfinished_call {
	const struct trace_task *task;
	uint32_t depth;
	uint32_t function;
};

// After the last event: each task's calls that never returned, innermost first, whatever the filters show.
const GArray *walk_open_calls(const struct walk *walk);

// The task of the latest event. NULL for EVENT_IDLE.
static inline const struct trace_task *walk_task(const struct walk *walk)
{
	return walk->task;
}

// The depth of the latest event's frame, from 0; -1 for the root.
static inline int walk_depth(const struct walk *walk, const struct event *event)
{
	return event->frame - walk->root - 1;
}

// Of a LEAVE.
static inline uint64_t event_self_time(const struct event *event)
{
	return event->duration - MIN(event->frame->children, event->duration);
}

static inline void walk_enter(struct walk *walk, const struct step *step, struct event *event)
{
	struct frame *frame = ++walk->top;
	*frame = (struct frame){ .start = step->time, .function = step->value, .flags = step->flags };
	*event = (struct event){ EVENT_ENTER, step->flags, step->value, step->time, 0, frame, NULL };
}

static inline void walk_leave(struct walk *walk, const struct step *step, struct event *event)
{
	struct frame *frame = walk->top--;
	uint64_t duration = step->time - MIN(frame->start, step->time);
	frame[-1].children += duration;
	*event = (struct event){
		EVENT_LEAVE, frame->flags | step->flags, frame->function, step->time, duration, frame, NULL
	};
}

const struct event *walk_next_slow(struct walk *walk);

// False at the end. With `event` a local variable, a plain call costs a few nanoseconds.
static inline __attribute__((always_inline)) bool walk_next(struct walk *walk, struct event *event)
{
	const struct step *step = walk->step;
	const struct event_details *details = NULL;
	if (G_UNLIKELY(step->kind == STEP_ARGUMENTS || step->kind == STEP_RETVAL)) {
		walk->values.data = step_payload(step);
		walk->values.size = step->value;
		details = &walk->values;
		step += step_length(step);
	}
	if (G_LIKELY(step->time < walk->time_limit)) {
		if (step->kind == STEP_ENTER && G_LIKELY(walk->top < walk->last)) {
			walk->step = step + 1;
			walk_enter(walk, step, event);
			event->details = details;
			return true;
		}
		if (G_LIKELY(step->kind == STEP_LEAVE && walk->top > walk->root)) {
			walk->step = step + 1;
			walk_leave(walk, step, event);
			event->details = details;
			return true;
		}
	}
	const struct event *next = walk_next_slow(walk);
	if (next)
		*event = *next;
	return next != NULL;
}
