/* What descriptors of every kind have in common. */
#pragma once

/* Sets *fd to -1; closing that again is harmless. */
void sys_close(int *fd);
