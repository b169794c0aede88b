/* stuck [MS]: sleeps uninterruptibly for so long, or for ever, as vfork does until its child ends.
 */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "workloads/workload.h"

static int hold(void *ms)
{
	prctl(PR_SET_NAME, "holder");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return poll(NULL, 0, *(int *)ms ? *(int *)ms : -1);
}

int main(int argc, char **argv)
{
	static _Alignas(16) char stack[1 << 16];
	int ms = (int)argument(argc, argv, 1, 0);

	return clone(hold, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, &ms) < 0;
}
