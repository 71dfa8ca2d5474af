#include "values/prototypes.h"

#include <string.h>

// The formats of the result and of the parameters, which are numbered in order. A buffer that the
// function is about to fill is a pointer, not a string.
static const struct prototype {
	const char *result, *names, *parameters;
} prototypes[] = {
	// C++ allocation
	{ "x", "_Znwm _Znam _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t", "u" },
	{ "x", "_ZnwmSt11align_val_t _ZnamSt11align_val_t", "u" },
	{ "x", "_ZnwmSt11align_val_tRKSt9nothrow_t _ZnamSt11align_val_tRKSt9nothrow_t", "u" },
	{ "", "_ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t", "x" },
	{ "", "_ZdlPvSt11align_val_t _ZdaPvSt11align_val_t _ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t",
	  "x" },

	// Memory
	{ "p", "malloc valloc pvalloc", "u" },
	{ "p", "calloc memalign aligned_alloc", "u u" },
	{ "p", "realloc", "p u" },
	{ "p", "reallocarray", "p u u" },
	{ "", "free freeaddrinfo pthread_exit rewind clearerr", "p" },
	{ "d32", "posix_memalign", "p u u" },
	{ "u", "malloc_usable_size", "p" },
	{ "p", "mmap mmap64", "p u e:uft_mmap_prot e:uft_mmap_flag d32 d" },
	{ "p", "mremap", "p u u d32" },
	{ "d32", "munmap mlock munlock gethostname", "p u" },
	{ "d32", "mprotect", "p u e:uft_mmap_prot" },
	{ "d32", "madvise", "p u e:uft_madvise" },
	{ "d32", "posix_madvise", "p u e:uft_posix_madvise" },
	{ "d32", "msync", "p u d32" },
	{ "d32", "brk", "p" },
	{ "p", "sbrk", "d" },
	{ "", "memcpy memmove __memcpy_chk __memmove_chk", "p p u" },
	{ "p", "mempcpy", "p p u" },
	{ "", "memset __memset_chk", "p d32 u" },
	{ "", "bzero explicit_bzero", "p u" },
	{ "d32", "memcmp bcmp", "p p u" },
	{ "p", "memchr memrchr", "p d32 u" },
	{ "p", "rawmemchr", "p d32" },
	{ "p", "memmem", "p u p u" },

	// Strings and numbers
	{ "u", "strlen", "s" },
	{ "u", "strnlen", "s u" },
	{ "", "strcpy __strcpy_chk", "p s" },
	{ "", "strncpy __strncpy_chk", "p s u" },
	{ "p", "stpcpy __stpcpy_chk", "p s" },
	{ "u", "strlcpy strxfrm", "p s u" },
	{ "s", "strcat __strcat_chk strstr strcasestr strpbrk strtok", "s s" },
	{ "s", "strncat __strncat_chk", "s s u" },
	{ "d32", "strcmp strcasecmp strcoll strverscmp", "s s" },
	{ "d32", "strncmp strncasecmp", "s s u" },
	{ "s", "strdup dirname basename __xpg_basename getenv secure_getenv gettext", "s" },
	{ "s", "strndup", "s u" },
	{ "s", "strchr strrchr strchrnul index rindex", "s c" },
	{ "s", "strtok_r", "s s p" },
	{ "s", "strsep", "p s" },
	{ "u", "strspn strcspn", "s s" },
	{ "s", "strerror gai_strerror nl_langinfo ttyname", "d32" },
	{ "s", "strsignal", "e:uft_signal" },
	{ "d32", "fnmatch setenv", "s s d32" },
	{ "d32", "regcomp", "p s d32" },
	{ "d32", "regexec", "p s u p d32" },
	{ "c", "tolower toupper", "c" },
	{ "d32", "atoi", "s" },
	{ "d", "atol atoll", "s" },
	{ "f", "atof", "s" },
	{ "d", "strtol strtoll strtoimax __isoc23_strtol __isoc23_strtoll", "s p d32" },
	{ "u", "strtoul strtoull strtoumax __isoc23_strtoul __isoc23_strtoull", "s p d32" },
	{ "f", "strtod", "s p" },
	{ "f32", "strtof", "s p" },
	{ "f80", "strtold", "s p" },
	{ "", "qsort", "p u u p" },
	{ "", "qsort_r", "p u u p p" },
	{ "p", "bsearch", "p p u u p" },
	{ "d32", "rand", "" },
	{ "d", "random clock", "" },
	{ "", "srand srandom", "u32" },
	{ "f", "sqrt cbrt exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh tanh", "f" },
	{ "f", "floor ceil round trunc", "f" },
	{ "f", "pow fmod atan2 hypot", "f f" },
	{ "f32", "sqrtf expf logf sinf cosf tanf floorf ceilf roundf", "f32" },
	{ "f32", "powf fmodf atan2f", "f32 f32" },

	// Streams
	{ "d32", "printf puts scanf __isoc99_scanf", "s" },
	{ "d32", "fprintf sprintf asprintf fscanf __isoc99_fscanf", "p s" },
	{ "d32", "vfprintf vsprintf vasprintf", "p s p" },
	{ "d32", "dprintf __printf_chk", "d32 s" },
	{ "d32", "__fprintf_chk __vfprintf_chk __asprintf_chk", "p d32 s" },
	{ "d32", "__sprintf_chk __vsprintf_chk", "p d32 u s" },
	{ "d32", "snprintf vsnprintf", "p u s" },
	{ "d32", "__snprintf_chk __vsnprintf_chk", "p u d32 u s" },
	{ "d32", "sscanf __isoc99_sscanf __isoc23_sscanf", "s s" },
	{ "d32", "fputc putc fputc_unlocked putc_unlocked", "c p" },
	{ "d32", "putchar", "c" },
	{ "d32", "fputs fputs_unlocked vprintf", "s p" },
	{ "", "perror", "s" },
	{ "c", "fgetc getc getc_unlocked", "p" },
	{ "c", "getchar", "" },
	{ "c", "ungetc", "c p" },
	{ "s", "fgets fgets_unlocked", "p d32 p" },
	{ "d", "getline", "p p p" },
	{ "d", "getdelim __getdelim", "p p c p" },
	{ "p", "fopen fopen64 popen", "s s" },
	{ "p", "fdopen", "d32 s" },
	{ "p", "freopen freopen64", "s s p" },
	{ "d32", "fclose pclose fflush feof ferror fileno closedir", "p" },
	{ "d32", "fseek fseeko fseeko64", "p d d32" },
	{ "d", "ftell ftello ftello64 time mktime", "p" },
	{ "u", "fread fwrite fread_unlocked fwrite_unlocked", "p u u p" },
	{ "d32", "setvbuf", "p p d32 u" },

	// Files
	{ "d32", "open open64 __open_2 __open64_2 shm_open", "s e:uft_open_flag" },
	{ "d32", "openat openat64 __openat_2 __openat64_2", "d32 s e:uft_open_flag" },
	{ "d32", "creat creat64 chmod mkdir mkfifo", "s o32" },
	{ "d32", "mkdirat", "d32 s o32" },
	{ "d32", "fchmod", "d32 o32" },
	{ "o32", "umask", "o32" },
	{ "d32", "close dup fsync fdatasync fchdir isatty epoll_create epoll_create1", "d32" },
	{ "d32", "dup2 flock listen shutdown", "d32 d32" },
	{ "d32", "dup3", "d32 d32 e:uft_open_flag" },
	{ "d32", "pipe uname", "p" },
	{ "d32", "pipe2", "p e:uft_open_flag" },
	{ "d32", "fcntl fcntl64", "d32 e:uft_fcntl_cmd" },
	{ "d32", "ioctl", "d32 u d" },
	{ "d", "lseek lseek64", "d32 d e:uft_seek_whence" },
	{ "d", "read write __read_chk", "d32 p u" },
	{ "d", "pread pread64 pwrite pwrite64", "d32 p u d" },
	{ "d", "readv writev sendmsg recvmsg", "d32 p d32" },
	{ "d", "sendfile sendfile64", "d32 d32 p u" },
	{ "d32", "ftruncate ftruncate64", "d32 d" },
	{ "d32", "truncate truncate64", "s d" },
	{ "d32", "fallocate fallocate64", "d32 e:uft_falloc_mode d d" },
	{ "d32", "posix_fadvise posix_fadvise64", "d32 d d e:uft_posix_fadvise" },
	{ "d32", "access eaccess", "s e:uft_access_flag" },
	{ "d32", "faccessat", "d32 s e:uft_access_flag d32" },
	{ "d32", "stat stat64 lstat lstat64 statfs statvfs", "s p" },
	{ "d32", "fstat fstat64 getrlimit getrlimit64 setrlimit setrlimit64 getrusage", "d32 p" },
	{ "d32", "fstatat fstatat64", "d32 s p d32" },
	{ "d32", "unlink remove rmdir chdir chroot mkstemp mkstemp64 shm_unlink", "s" },
	{ "d32", "unlinkat", "d32 s d32" },
	{ "d32", "rename link symlink", "s s" },
	{ "d", "readlink", "s p u" },
	{ "s", "realpath", "s p" },
	{ "s", "getcwd", "p u" },
	{ "p", "opendir getpwnam getgrnam gethostbyname", "s" },
	{ "p", "readdir readdir64 localtime gmtime", "p" },
	{ "d32", "chown lchown", "s i32 i32" },
	{ "d32", "fchown", "d32 i32 i32" },

	// Processes
	{ "", "exit _exit _Exit", "d32" },
	{ "i32", "fork vfork getpid getppid gettid getpgrp setsid getuid geteuid getgid getegid", "" },
	{ "d32", "execl execlp execle", "s s" },
	{ "d32", "execv execvp execve execvpe system unsetenv putenv", "s" },
	{ "d32", "posix_spawn posix_spawnp", "p s" },
	{ "i32", "wait", "p" },
	{ "i32", "waitpid", "i32 p d32" },
	{ "i32", "wait4", "i32 p d32 p" },
	{ "d32", "setuid seteuid setgid setegid", "i32" },
	{ "d32", "setreuid setregid setpgid", "i32 i32" },
	{ "d32", "setresuid setresgid", "i32 i32 i32" },
	{ "d32", "prctl", "e:uft_prctl_op u u u u" },
	{ "d", "syscall", "d" },
	{ "d", "sysconf", "d32" },
	{ "d", "getrandom", "p u u32" },
	{ "d32", "getopt getopt_long getopt_long_only", "d32 p s" },
	{ "", "__assert_fail", "s s u32 s" },
	{ "", "syslog", "d32 s" },
	{ "p", "dlopen", "s e:uft_dlopen_flag" },
	{ "p", "dlmopen", "d s e:uft_dlopen_flag" },
	{ "p", "dlsym", "p s" },
	{ "p", "dlvsym", "p s s" },
	{ "d32", "dlclose", "p" },
	{ "s", "dlerror", "" },

	// Signals
	{ "d32", "kill killpg", "i32 e:uft_signal" },
	{ "d32", "raise", "e:uft_signal" },
	{ "p", "signal __sysv_signal", "e:uft_signal p" },
	{ "d32", "sigaction", "e:uft_signal p p" },
	{ "d32", "sigemptyset sigfillset sigsuspend sigpending", "p" },
	{ "d32", "sigaddset sigdelset sigismember", "p e:uft_signal" },
	{ "d32", "sigprocmask pthread_sigmask", "e:uft_sigmask p p" },
	{ "d32", "sigwait sigaltstack", "p p" },

	// Threads
	{ "d32", "pthread_create", "p p p p" },
	{ "d32", "pthread_join", "d p" },
	{ "d32", "pthread_detach pthread_cancel", "d" },
	{ "d32", "pthread_kill", "d e:uft_signal" },
	{ "d32", "pthread_setname_np", "d s" },
	{ "d", "pthread_self", "" },
	{ "d32", "sched_yield pause", "" },
	{ "d32", "pthread_once pthread_key_create pthread_mutex_init pthread_mutex_timedlock", "p p" },
	{ "d32", "pthread_cond_init pthread_cond_wait pthread_rwlock_init sem_timedwait", "p p" },
	{ "d32", "pthread_cond_timedwait", "p p p" },
	{ "d32", "pthread_cond_clockwait", "p p e:uft_clockid_t p" },
	{ "d32", "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_mutex_destroy", "p" },
	{ "d32", "pthread_cond_signal pthread_cond_broadcast pthread_cond_destroy pthread_barrier_wait",
	  "p" },
	{ "d32", "pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock pthread_rwlock_destroy",
	  "p" },
	{ "d32", "pthread_rwlock_tryrdlock pthread_rwlock_trywrlock pthread_spin_lock pthread_spin_unlock",
	  "p" },
	{ "d32", "sem_wait sem_trywait sem_post sem_destroy", "p" },
	{ "d32", "sem_init", "p d32 u32" },
	{ "p", "pthread_getspecific getpwuid getgrgid", "u32" },
	{ "d32", "pthread_setspecific", "u32 p" },

	// Sockets, and waiting for descriptors
	{ "d32", "socket", "e:uft_socket_domain e:uft_socket_type d32" },
	{ "d32", "socketpair", "e:uft_socket_domain e:uft_socket_type d32 p" },
	{ "d32", "bind connect", "d32 p u32" },
	{ "d32", "accept getsockname getpeername", "d32 p p" },
	{ "d32", "accept4", "d32 p p e:uft_socket_flag" },
	{ "d", "send recv sendto recvfrom", "d32 p u e:uft_message_flag" },
	{ "d32", "setsockopt", "d32 d32 d32 p u32" },
	{ "d32", "getsockopt", "d32 d32 d32 p p" },
	{ "p", "gethostbyaddr", "p u32 e:uft_socket_domain" },
	{ "d32", "getaddrinfo", "s s p p" },
	{ "d32", "inet_pton", "e:uft_socket_domain s p" },
	{ "s", "inet_ntop", "e:uft_socket_domain p p u32" },
	{ "d32", "inet_aton", "s p" },
	{ "s", "inet_ntoa", "u32" },
	{ "u32", "inet_addr inet_network", "s" },
	{ "d32", "select", "d32 p p p p" },
	{ "d32", "pselect", "d32 p p p p p" },
	{ "d32", "poll", "p u d32" },
	{ "d32", "ppoll", "p u p p" },
	{ "d32", "epoll_ctl", "d32 e:uft_epoll_op d32 p" },
	{ "d32", "epoll_wait", "d32 p d32 d32" },
	{ "d32", "epoll_pwait", "d32 p d32 d32 p" },
	{ "d32", "eventfd", "u32 d32" },

	// Time
	{ "u32", "sleep alarm", "u32" },
	{ "d32", "usleep", "u32" },
	{ "d32", "nanosleep gettimeofday", "p p" },
	{ "d32", "clock_gettime clock_settime clock_getres", "e:uft_clockid_t p" },
	{ "d32", "clock_nanosleep", "e:uft_clockid_t d32 p p" },
	{ "p", "localtime_r gmtime_r", "p p" },
	{ "u", "strftime", "p u s p" },

	// Locales
	{ "s", "setlocale", "e:uft_locale s" },
	{ "", "textdomain", "s" },
	{ "", "bindtextdomain", "s s" },
	{ "s", "dgettext", "s s" },
	{ "s", "dcgettext", "s s d32" },
};

static GHashTable *index_prototypes(void)
{
	GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < G_N_ELEMENTS(prototypes); i++) {
		char *names = g_strdup(prototypes[i].names);
		for (char *name; (name = strsep(&names, " "));)
			g_hash_table_insert(index, name, (void *)&prototypes[i]);
	}
	return index;
}

static char *number_parameters(const char *parameters)
{
	g_auto(GStrv) formats = g_strsplit(parameters, " ", 0);
	GString *text = g_string_new("");
	unsigned counts[2] = { 0 };
	for (char **format = formats; *format; format++) {
		bool is_float = **format == VALUE_FLOAT;
		g_string_append_printf(text, "%s%s%u/%s", text->len ? "," : "", is_float ? "fparg" : "arg",
				       ++counts[is_float], *format);
	}
	return g_string_free(text, !text->len);
}

char *prototype_specs(const char *symbol, enum value_side side)
{
	static GHashTable *index;
	if (!index)
		index = index_prototypes();
	const struct prototype *prototype = g_hash_table_lookup(index, symbol);
	if (!prototype)
		return NULL;
	if (side == SIDE_ARGUMENTS)
		return number_parameters(prototype->parameters);
	return *prototype->result ? g_strconcat("retval/", prototype->result, NULL) : NULL;
}
