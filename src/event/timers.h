/* perf's tool events, which no counter counts: they are made from a frame's own times. */
#pragma once

#include "model/frame.h"

struct timer_info {
	const char *name;
	const char *description; /* marked with N_() */
};

/* The entry for TIMER_NONE is empty. */
extern const struct timer_info timer_table[TIMER_COUNT];

enum event_timer timer_find(const char *name);
/* Refuses a list in -e syntax that has a timer. */
struct error *timers_refuse_sampling(const char *events);
/* Sets the value of each timer in each row. */
void timers_fill(struct frame *frame);
