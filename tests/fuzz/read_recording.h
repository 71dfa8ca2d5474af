// What the two readers' fuzz targets share: a scratch directory, and commands to run on it.
#pragma once

#include <glib/gstdio.h>

#include "cmds/options.h"

struct span {
	const uint8_t *bytes;
	size_t size;
};

// Takes what comes before the next separator off `rest`.
static inline struct span take_until(struct span *rest, const char *separator)
{
	const uint8_t *found = memmem(rest->bytes, rest->size, separator, strlen(separator));
	struct span part = { rest->bytes, found ? (size_t)(found - rest->bytes) : rest->size };
	size_t taken = found ? part.size + strlen(separator) : part.size;
	*rest = (struct span){ rest->bytes + taken, rest->size - taken };
	return part;
}

static inline void write_file(const char *directory, const char *name, const void *bytes, size_t size)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_assert_true(g_file_set_contents_full(path, bytes ? bytes : "", size, G_FILE_SET_CONTENTS_NONE, 0600,
					       NULL));
}

// `choice` picks the command. The directory is removed afterwards.
static inline void read_recording(const char *directory, uint8_t choice)
{
	static const char *const lines[] = {
		"replay",
		"replay -f all --srcline --libname --event-full --expand-structs --column-view",
		"replay --flat -t 100ns -N leaf -T mid@backtrace",
		"replay -F mid -D 2 -C leaf -H top",
		"replay -r 1us~50us -F leaf@if:arg1>1",
		"replay -T mid@trace_off -T leaf@trace_on -t 10ns",
		"replay --slowest .:3",
		"report -f all",
		"report --task",
		"graph -D 50",
		"dump -v",
		"dump --chrome",
		"info",
		"info --task --symbols --patches",
		"report --events",
		"report --branch",
		"report --histogram . --compensate",
		"graph --task",
		"dump --format=perfetto",
		"dump --format=csv",
		"dump --format=flame-svg",
		"dump --format=pprof",
		"view -o -",
	};
	g_auto(GStrv) words = g_strsplit(lines[choice % G_N_ELEMENTS(lines)], " ", -1);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_add_many(builder, "uftrace", "--no-pager", "-d", directory, NULL);
	g_strv_builder_addv(builder, (const char **)words);
	g_auto(GStrv) argv = g_strv_builder_end(builder);
	scoped(options) options = NULL;
	g_assert_null(options_parse(argv, &options));
	error_destroy(options->command->run(options));

	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	for (const char *name; (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(directory, name, NULL);
		g_unlink(path);
	}
	g_rmdir(directory);
}
