// The names of flags and constants, with the values of the system headers. The enums are named as in
// uftrace, because users type those names.
#include <dlfcn.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>

#include "values/prototypes.h"
#include "values/types.h"

#define E(name)             \
	{                   \
#name, name \
	}

// clang-format off
static const struct enumerator mmap_prot_names[] = {
	E(PROT_NONE), E(PROT_READ), E(PROT_WRITE), E(PROT_EXEC), E(PROT_GROWSDOWN), E(PROT_GROWSUP),
};
static const struct enumerator mmap_flag_names[] = {
	E(MAP_SHARED), E(MAP_PRIVATE), E(MAP_SHARED_VALIDATE), E(MAP_FIXED), E(MAP_ANON), E(MAP_GROWSDOWN),
	E(MAP_DENYWRITE), E(MAP_EXECUTABLE), E(MAP_LOCKED), E(MAP_NORESERVE), E(MAP_POPULATE),
	E(MAP_NONBLOCK), E(MAP_STACK), E(MAP_HUGETLB), E(MAP_SYNC), E(MAP_FIXED_NOREPLACE),
};
static const struct enumerator madvise_names[] = {
	E(MADV_NORMAL), E(MADV_RANDOM), E(MADV_SEQUENTIAL), E(MADV_WILLNEED), E(MADV_DONTNEED), E(MADV_FREE),
	E(MADV_REMOVE), E(MADV_DONTFORK), E(MADV_DOFORK), E(MADV_MERGEABLE), E(MADV_UNMERGEABLE),
	E(MADV_HUGEPAGE), E(MADV_NOHUGEPAGE), E(MADV_DONTDUMP), E(MADV_DODUMP), E(MADV_WIPEONFORK),
	E(MADV_KEEPONFORK), E(MADV_COLD), E(MADV_PAGEOUT), E(MADV_POPULATE_READ), E(MADV_POPULATE_WRITE),
	E(MADV_HWPOISON),
};
static const struct enumerator posix_madvise_names[] = {
	E(POSIX_MADV_NORMAL), E(POSIX_MADV_RANDOM), E(POSIX_MADV_SEQUENTIAL), E(POSIX_MADV_WILLNEED),
	E(POSIX_MADV_DONTNEED),
};
static const struct enumerator posix_fadvise_names[] = {
	E(POSIX_FADV_NORMAL), E(POSIX_FADV_RANDOM), E(POSIX_FADV_SEQUENTIAL), E(POSIX_FADV_WILLNEED),
	E(POSIX_FADV_DONTNEED), E(POSIX_FADV_NOREUSE),
};
static const struct enumerator open_flag_names[] = {
	E(O_RDONLY), E(O_WRONLY), E(O_RDWR), E(O_CREAT), E(O_EXCL), E(O_NOCTTY), E(O_TRUNC), E(O_APPEND),
	E(O_NONBLOCK), E(O_DSYNC), E(O_ASYNC), E(O_DIRECT), E(O_DIRECTORY), E(O_NOFOLLOW), E(O_NOATIME),
	E(O_CLOEXEC), E(O_SYNC), E(O_PATH), E(O_TMPFILE),
};
static const struct enumerator fcntl_cmd_names[] = {
	E(F_DUPFD), E(F_GETFD), E(F_SETFD), E(F_GETFL), E(F_SETFL), E(F_GETLK), E(F_SETLK), E(F_SETLKW),
	E(F_SETOWN), E(F_GETOWN), E(F_SETSIG), E(F_GETSIG), E(F_SETOWN_EX), E(F_GETOWN_EX), E(F_OFD_GETLK),
	E(F_OFD_SETLK), E(F_OFD_SETLKW), E(F_SETLEASE), E(F_GETLEASE), E(F_NOTIFY), E(F_DUPFD_CLOEXEC),
	E(F_SETPIPE_SZ), E(F_GETPIPE_SZ), E(F_ADD_SEALS), E(F_GET_SEALS),
};
static const struct enumerator seek_whence_names[] = {
	E(SEEK_SET), E(SEEK_CUR), E(SEEK_END), E(SEEK_DATA), E(SEEK_HOLE),
};
static const struct enumerator falloc_mode_names[] = {
	E(FALLOC_FL_KEEP_SIZE), E(FALLOC_FL_PUNCH_HOLE), E(FALLOC_FL_NO_HIDE_STALE),
	E(FALLOC_FL_COLLAPSE_RANGE), E(FALLOC_FL_ZERO_RANGE), E(FALLOC_FL_INSERT_RANGE),
	E(FALLOC_FL_UNSHARE_RANGE),
};
static const struct enumerator access_flag_names[] = {
	E(F_OK), E(X_OK), E(W_OK), E(R_OK),
};
static const struct enumerator dlopen_flag_names[] = {
	E(RTLD_LOCAL), E(RTLD_LAZY), E(RTLD_NOW), E(RTLD_NOLOAD), E(RTLD_DEEPBIND), E(RTLD_GLOBAL),
	E(RTLD_NODELETE),
};
static const struct enumerator socket_domain_names[] = {
	E(AF_UNSPEC), E(AF_UNIX), E(AF_INET), E(AF_AX25), E(AF_IPX), E(AF_APPLETALK), E(AF_NETROM),
	E(AF_BRIDGE), E(AF_ATMPVC), E(AF_X25), E(AF_INET6), E(AF_ROSE), E(AF_DECnet), E(AF_NETBEUI),
	E(AF_SECURITY), E(AF_KEY), E(AF_NETLINK), E(AF_PACKET), E(AF_ASH), E(AF_ECONET), E(AF_ATMSVC),
	E(AF_RDS), E(AF_SNA), E(AF_IRDA), E(AF_PPPOX), E(AF_WANPIPE), E(AF_LLC), E(AF_IB), E(AF_MPLS),
	E(AF_CAN), E(AF_TIPC), E(AF_BLUETOOTH), E(AF_IUCV), E(AF_RXRPC), E(AF_ISDN), E(AF_PHONET),
	E(AF_IEEE802154), E(AF_CAIF), E(AF_ALG), E(AF_NFC), E(AF_VSOCK), E(AF_KCM), E(AF_QIPCRTR), E(AF_SMC),
	E(AF_XDP),
};
static const struct enumerator socket_type_names[] = {
	E(SOCK_STREAM), E(SOCK_DGRAM), E(SOCK_RAW), E(SOCK_RDM), E(SOCK_SEQPACKET), E(SOCK_DCCP),
	E(SOCK_PACKET), E(SOCK_NONBLOCK), E(SOCK_CLOEXEC),
};
static const struct enumerator socket_flag_names[] = {
	E(SOCK_NONBLOCK), E(SOCK_CLOEXEC),
};
static const struct enumerator message_flag_names[] = {
	E(MSG_OOB), E(MSG_PEEK), E(MSG_DONTROUTE), E(MSG_CTRUNC), E(MSG_TRUNC), E(MSG_DONTWAIT), E(MSG_EOR),
	E(MSG_WAITALL), E(MSG_CONFIRM), E(MSG_ERRQUEUE), E(MSG_NOSIGNAL), E(MSG_MORE), E(MSG_ZEROCOPY),
	E(MSG_FASTOPEN), E(MSG_CMSG_CLOEXEC),
};
static const struct enumerator signal_names[] = {
	E(SIGHUP), E(SIGINT), E(SIGQUIT), E(SIGILL), E(SIGTRAP), E(SIGABRT), E(SIGBUS), E(SIGFPE), E(SIGKILL),
	E(SIGUSR1), E(SIGSEGV), E(SIGUSR2), E(SIGPIPE), E(SIGALRM), E(SIGTERM), E(SIGSTKFLT), E(SIGCHLD),
	E(SIGCONT), E(SIGSTOP), E(SIGTSTP), E(SIGTTIN), E(SIGTTOU), E(SIGURG), E(SIGXCPU), E(SIGXFSZ),
	E(SIGVTALRM), E(SIGPROF), E(SIGWINCH), E(SIGPOLL), E(SIGPWR), E(SIGSYS),
};
static const struct enumerator sigmask_names[] = {
	E(SIG_BLOCK), E(SIG_UNBLOCK), E(SIG_SETMASK),
};
static const struct enumerator prctl_op_names[] = {
	E(PR_SET_PDEATHSIG), E(PR_GET_PDEATHSIG), E(PR_GET_DUMPABLE), E(PR_SET_DUMPABLE), E(PR_GET_UNALIGN),
	E(PR_SET_UNALIGN), E(PR_GET_KEEPCAPS), E(PR_SET_KEEPCAPS), E(PR_GET_FPEMU), E(PR_SET_FPEMU),
	E(PR_GET_FPEXC), E(PR_SET_FPEXC), E(PR_GET_TIMING), E(PR_SET_TIMING), E(PR_SET_NAME), E(PR_GET_NAME),
	E(PR_GET_ENDIAN), E(PR_SET_ENDIAN), E(PR_GET_SECCOMP), E(PR_SET_SECCOMP), E(PR_CAPBSET_READ),
	E(PR_CAPBSET_DROP), E(PR_GET_TSC), E(PR_SET_TSC), E(PR_GET_SECUREBITS), E(PR_SET_SECUREBITS),
	E(PR_SET_TIMERSLACK), E(PR_GET_TIMERSLACK), E(PR_TASK_PERF_EVENTS_DISABLE),
	E(PR_TASK_PERF_EVENTS_ENABLE), E(PR_MCE_KILL), E(PR_MCE_KILL_GET), E(PR_SET_MM),
	E(PR_SET_CHILD_SUBREAPER), E(PR_GET_CHILD_SUBREAPER), E(PR_SET_NO_NEW_PRIVS), E(PR_GET_NO_NEW_PRIVS),
	E(PR_GET_TID_ADDRESS), E(PR_SET_THP_DISABLE), E(PR_GET_THP_DISABLE), E(PR_SET_FP_MODE),
	E(PR_GET_FP_MODE), E(PR_CAP_AMBIENT), E(PR_GET_SPECULATION_CTRL), E(PR_SET_SPECULATION_CTRL),
	E(PR_SET_PTRACER), E(PR_SET_VMA),
};
static const struct enumerator epoll_op_names[] = {
	E(EPOLL_CTL_ADD), E(EPOLL_CTL_DEL), E(EPOLL_CTL_MOD),
};
static const struct enumerator locale_names[] = {
	E(LC_CTYPE), E(LC_NUMERIC), E(LC_TIME), E(LC_COLLATE), E(LC_MONETARY), E(LC_MESSAGES), E(LC_ALL),
	E(LC_PAPER), E(LC_NAME), E(LC_ADDRESS), E(LC_TELEPHONE), E(LC_MEASUREMENT), E(LC_IDENTIFICATION),
};
static const struct enumerator mode_names[] = {
	E(S_ISUID), E(S_ISGID), E(S_ISVTX), E(S_IRWXU), E(S_IRUSR), E(S_IWUSR), E(S_IXUSR), E(S_IRWXG),
	E(S_IRGRP), E(S_IWGRP), E(S_IXGRP), E(S_IRWXO), E(S_IROTH), E(S_IWOTH), E(S_IXOTH),
};
static const struct enumerator clockid_t_names[] = {
	E(CLOCK_REALTIME), E(CLOCK_MONOTONIC), E(CLOCK_PROCESS_CPUTIME_ID), E(CLOCK_THREAD_CPUTIME_ID),
	E(CLOCK_MONOTONIC_RAW), E(CLOCK_REALTIME_COARSE), E(CLOCK_MONOTONIC_COARSE), E(CLOCK_BOOTTIME),
	E(CLOCK_REALTIME_ALARM), E(CLOCK_BOOTTIME_ALARM), E(CLOCK_TAI),
};
// clang-format on

#define TYPE(kind, name)                                                      \
	{                                                                     \
#kind, "uft_" #name, name##_names, G_N_ELEMENTS(name##_names) \
	}

static const struct {
	const char *kind, *name;
	const struct enumerator *items;
	size_t count;
} types[] = {
	TYPE(flags, mmap_prot),      TYPE(flags, mmap_flag),      TYPE(choice, madvise),
	TYPE(choice, posix_madvise), TYPE(choice, posix_fadvise), TYPE(flags, open_flag),
	TYPE(choice, fcntl_cmd),     TYPE(choice, seek_whence),   TYPE(flags, falloc_mode),
	TYPE(flags, access_flag),    TYPE(flags, dlopen_flag),    TYPE(choice, socket_domain),
	TYPE(flags, socket_type),    TYPE(flags, socket_flag),    TYPE(flags, message_flag),
	TYPE(choice, signal),        TYPE(choice, sigmask),       TYPE(choice, prctl_op),
	TYPE(choice, epoll_op),      TYPE(choice, locale),        TYPE(flags, mode),
	TYPE(choice, clockid_t),
};

char *prototype_type_definition(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		if (strcmp(types[i].name, name) != 0)
			continue;
		GString *text = g_string_new("");
		g_string_printf(text, "%s %s {", types[i].kind, name);
		for (size_t j = 0; j < types[i].count; j++)
			g_string_append_printf(text, "%s%s=%ld", j ? "," : "", types[i].items[j].name,
					       types[i].items[j].value);
		return g_string_free(g_string_append(text, "}\n"), false);
	}
	return NULL;
}
