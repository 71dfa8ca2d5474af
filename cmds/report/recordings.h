// The recording that a report or graph is about, and under --diff the one that it is compared with.
#pragma once

#include "cmds/options.h"
#include "trace/profile/ranking.h"

struct recordings {
	struct trace *traces[2]; // by enum side
	size_t count;
	unsigned stats_flags; // that the options call for
};

struct error *recordings_open(const struct options *options, struct recordings **ret);
void recordings_destroy(struct recordings *recordings);
DEFINE_SCOPED(recordings, recordings_destroy)

// Says on stderr what the times that are about to be shown leave out or exaggerate.
void recordings_note_caveats(const struct recordings *recordings, enum side side,
			     const struct profile_totals *totals);
// Appends the same sentences, each for g_free().
void recordings_list_caveats(const struct recordings *recordings, enum side side,
			     const struct profile_totals *totals, GPtrArray *caveats);
void recordings_print_diff_heading(const struct recordings *recordings, struct output *out);
