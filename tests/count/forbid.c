/* forbid perf|bpf|setrlimit ERRNO COMMAND [ARG...]: runs it in a sandbox that fails one call. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workloads/workload.h"

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: forbid perf|bpf|setrlimit ERRNO COMMAND [ARG...]");

	/* Limits are read with the same call as they are set, but with no new value. */
	bool is_limit = !strcmp(argv[1], "setrlimit");
	uint32_t call = is_limit		 ? SYS_prlimit64
			: strcmp(argv[1], "bpf") ? SYS_perf_event_open
						 : SYS_bpf;
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, is_limit ? 0 : 2, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (uint32_t)argument(argc, argv, 2, 0)),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(125, "seccomp");
	execvp(argv[3], argv + 3);
	err(127, "%s", argv[3]);
}
