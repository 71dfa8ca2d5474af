#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct system_options, member)

static const struct option_def rows[] = {
	{ .name = "syscalls",
	  .commands = CMD_SAVING,
	  .type = &option_flag,
	  .offset = FIELD(syscalls),
	  .help = "Record system calls, with their arguments and results; needs root",
	  .example = "sudo uftrace --syscalls ./a.out" },
	{ .name = "kernel",
	  .letter = 'k',
	  .commands = CMD_SAVING,
	  .type = &option_flag,
	  .offset = FIELD(kernel),
	  .help = "Record the kernel's outermost functions; needs root" },
	{ .name = "kernel-depth",
	  .letter = 'K',
	  .value = "DEPTH",
	  .commands = CMD_SAVING,
	  .type = &option_count,
	  .offset = FIELD(kernel_depth),
	  .min = 1,
	  .max = 50,
	  .help = "Record DEPTH levels of the kernel's functions" },
	{ .name = "kernel-buffer",
	  .value = "SIZE",
	  .commands = CMD_SAVING,
	  .type = &option_size,
	  .offset = FIELD(kernel_buffer),
	  .min = 16 << 10,
	  .max = 1 << 30,
	  .help = "Each processor's buffer for the kernel's events" },
};

DEFINE_OPTION_GROUP(system, "The system", rows);
