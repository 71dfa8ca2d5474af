// Records in a child process, and reads the calls as they come. What was read is erased, and the recorder
// waits when the reader falls behind, so neither the disk nor memory fills.
#pragma once

#include "cmds/options.h"
#include "trace/profile/profile.h"

struct feed;

// With `keeps_off_terminal`, the program gets no input, and what it and the recorder would write to the
// terminal is collected. Returns once the program runs.
struct error *feed_start(const struct options *options, bool keeps_off_terminal, struct feed **ret);
void feed_destroy(struct feed *feed); // ends a recording that still runs
DEFINE_SCOPED(feed, feed_destroy)

struct trace *feed_trace(const struct feed *feed);
// Reads what has come, which takes a twentieth of a second or so. False at the end of the recording.
bool feed_read(struct feed *feed);
// The calls that ended since the previous take.
struct profile *feed_take(struct feed *feed);
// The newest of the output that was collected.
const GString *feed_output(const struct feed *feed);

// The first time, asks the program to end, or detaches from it. The second time, leaves it running.
void feed_stop(struct feed *feed);
bool feed_is_stopping(const struct feed *feed); // also after Ctrl-C
// After the end: prints the collected output, and returns the program's exit status.
int feed_finish(struct feed *feed);
