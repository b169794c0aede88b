#include "sys/descriptor.h"

#include <unistd.h>

void sys_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}
