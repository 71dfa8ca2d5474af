// Enters a sandbox: `strict`, `few` calls allowed, `no-shmat`, `known` calls only, or a `harmless` one. Then
// it echoes a byte.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "transparency/traced.h"

#define IF_CALL(number, action) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)

DEFINE_LEAF

TRACED static void confine(const char *kind)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		IF_CALL(SYS_read, SECCOMP_RET_ALLOW),
		IF_CALL(SYS_write, SECCOMP_RET_ALLOW),
		IF_CALL(SYS_exit, SECCOMP_RET_ALLOW),
		IF_CALL(!strcmp(kind, "known") ? -1 : SYS_reboot, SECCOMP_RET_KILL_PROCESS),
		IF_CALL(!strcmp(kind, "no-shmat") ? SYS_shmat : SYS_reboot, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, !strcmp(kind, "few") ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ALLOW)
	};
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (!strcmp(kind, "strict"))
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0);
	else
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
			&(struct sock_fprog){ sizeof(steps) / sizeof(*steps), steps });
}

int main(int argc, char **argv)
{
	char byte = (char)leaf(0);
	confine(argv[1]);
	if (argc > 2)
		execv(argv[2], argv + 2);
	return (int)syscall(SYS_exit, leaf(write(1, "in\n", 3) + read(0, &byte, 1)));
}
