/* The counts that perf record -s stores for each thread, in READ records. */
#pragma once

#include "file/perfdata/pass.h"

void thread_reads_add(struct table *reads, const struct decoder *decoder, const struct identity *id,
		      const struct record *record);
/* Puts exact counts in place of the estimates of a total's threads, and notes where it cannot. */
void thread_reads_apply(const struct table *reads, const struct pass *pass, struct frame *total);
void thread_reads_deinit(struct table *reads);
