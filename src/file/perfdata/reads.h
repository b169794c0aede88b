/* The READ records of perf record -s: what each thread had counted on each CPU when it ended. */
#pragma once

#include "model/frame.h"
#include "sample/record.h"

/* A zeroed one is empty. */
struct thread_reads {
	struct table threads;
	bool any; /* the recording has such records, whether or not they were kept */
};

void thread_reads_deinit(struct thread_reads *reads);
void thread_reads_add(struct thread_reads *reads, const struct decoder *decoder,
		      const struct identity *id, const struct record *record);
/* Puts exact counts in place of the estimates of a total's threads, and notes where it cannot. */
void thread_reads_apply(const struct thread_reads *reads, const struct decoder *decoder,
			const struct identity *focus, struct frame *total);
