// What a recording says about itself, in its info file and on stderr.
#pragma once

#include "record/clock.h"
#include "record/job.h"
#include "record/launch.h"
#include "record/store.h"

void summary_describe_job(const struct job *job, const struct elf_file *program, const char *path,
			  struct info *info);
// Also says so on stderr. `reason` follows the count.
void summary_add_loss(struct info *info, uint64_t count, const char *reason);
// Adds how it ended and what was lost, and reports the losses.
void summary_describe_end(const struct segment *segment, const struct launch *launch,
			  const struct writer_totals *totals, uint64_t elapsed, struct info *info);
// Gives what a call cost in picoseconds, or 0 if that was not measured.
uint64_t summary_describe_hook_cost(const struct segment *segment, struct clock_pair start,
				    struct info *info);
void summary_print(const struct job *job, const struct launch *launch, const struct writer_totals *totals,
		   uint64_t elapsed, uint64_t hook_picoseconds);
