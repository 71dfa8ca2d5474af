// Looking at other processes.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// False for pid 0, which stands for one that cannot be known. Counting zombies takes longer.
bool process_has_ended(uint32_t pid, bool counts_zombies);
// Once the main thread has ended, /proc shows the process's memory and files only under another's id.
uint32_t process_live_thread(uint32_t pid);
// Of the file `name` in that thread's /proc directory.
char *process_path(uint32_t pid, const char *name);
// These take a thread's id as well.
bool process_is_zombie(uint32_t pid);
bool process_is_stopped(uint32_t pid);
// In each set, bit N - 1 stands for signal N.
struct signal_sets {
	uint64_t pending, blocked, handled;
};
struct signal_sets process_signals(uint32_t pid);
// The first number of a line in its /proc status, or 0.
uint64_t process_status_number(uint32_t pid, const char *key);
uint32_t process_effective_user(uint32_t pid);
// Both are arrays of uint32_t.
GArray *process_threads(uint32_t pid);
GArray *process_children(uint32_t pid);

// The process's paths, as seen from here. Pid 0 stands for one that sees what we see.
char *process_root(uint32_t pid);
// Gives where `*path` starts, and may shorten it.
char *process_start_of_path(uint32_t pid, const char **path);
int process_open(uint32_t pid, const char *path);
