/* hog: spins at a real-time priority, so that it never leaves its CPU. For the guest only. */
#include <sched.h>

#include "workloads/workload.h"

int main(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		err(1, "sched_setscheduler");
	spin(0);
	return 0;
}
