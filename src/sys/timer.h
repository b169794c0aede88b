/* A descriptor that becomes readable at a steady pace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns the descriptor, or a negative errno. */
int sys_timer_open(uint64_t period_ns);
/* Whether it has fired since the last call. Does not wait. */
bool sys_timer_take(int fd);
