#include "plan/waiting_call.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define SLEEPS_FIELD "\nvoluntary_ctxt_switches:"

// As in /proc/TID/syscall.
struct call {
	uint64_t number, arguments[6], stack_pointer, address;
};

struct sighting {
	struct call call;
	uint64_t sleeps;
};

// By thread id. For one thread at a time, as ptrace is.
static GHashTable *sightings;

static char *read_thread_file(uint32_t tid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/%s", tid, tid, name);
	char *text = NULL;
	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

static bool read_call(uint32_t tid, struct call *ret)
{
	g_autofree char *text = read_thread_file(tid, "syscall");
	uint64_t words[sizeof(*ret) / sizeof(uint64_t)];
	if (!text || !g_ascii_isdigit(*text))
		return false;
	char *next = text;
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		words[i] = g_ascii_strtoull(next, &next, 0);
	memcpy(ret, words, sizeof(words));
	return true;
}

static uint64_t count_sleeps(uint32_t tid)
{
	g_autofree char *text = read_thread_file(tid, "status");
	char *field = text ? g_strrstr(text, SLEEPS_FIELD) : NULL;
	return field ? g_ascii_strtoull(field + strlen(SLEEPS_FIELD), NULL, 10) : 0;
}

void thread_observe(uint32_t tid)
{
	struct sighting sighting = { .sleeps = count_sleeps(tid) };
	if (!sightings)
		sightings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (read_call(tid, &sighting.call))
		g_hash_table_insert(sightings, GUINT_TO_POINTER(tid), g_memdup2(&sighting, sizeof(sighting)));
}

static void set_system_call(uint32_t tid, int number)
{
	ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){ &number, sizeof(number) });
}

void thread_skip_system_call(uint32_t tid)
{
	set_system_call(tid, -1);
}

// The kernel keeps a copy, and shows it while it takes the thread to be in a system call. Some kernels
// (such as 6.12.124) overwrite the copy when told so.
static bool ask_kernel(uint32_t tid, const struct user_regs_struct *registers, struct call *ret)
{
	set_system_call(tid, (int)registers->regs[CALL_NUMBER]);
	bool is_known = read_call(tid, ret) && ret->arguments[0] != registers->regs[0];
	thread_skip_system_call(tid);
	return is_known;
}

// A loop may read one socket after another, so then the thread must not have slept anew, but for this stop.
static bool is_same_call(uint32_t tid, const struct sighting *seen, const struct user_regs_struct *now)
{
	const struct call *call = &seen->call;
	bool has_one_subject = call->number == SYS_epoll_pwait || call->number == SYS_epoll_pwait2 ||
			       call->number == SYS_rt_sigtimedwait;
	return call->number == now->regs[CALL_NUMBER] && call->address == now->pc &&
	       call->stack_pointer == now->sp &&
	       !memcmp(call->arguments + 1, now->regs + 1, sizeof(call->arguments) - sizeof(uint64_t)) &&
	       (has_one_subject || count_sleeps(tid) <= seen->sleeps + 1);
}

bool waiting_call_first_argument(uint32_t tid, const struct user_regs_struct *registers, uint64_t *ret)
{
	const struct sighting *seen =
		sightings ? g_hash_table_lookup(sightings, GUINT_TO_POINTER(tid)) : NULL;
	struct call call;
	if (ask_kernel(tid, registers, &call))
		*ret = call.arguments[0];
	else if (seen && is_same_call(tid, seen, registers))
		*ret = seen->call.arguments[0];
	else
		return false;
	return true;
}
