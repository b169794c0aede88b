/* Putting the records of several CPUs, each in order by itself, into one order of time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

struct order_run;

/* A zeroed one is empty. Records of equal time keep the order in which they were added. */
struct order {
	VEC(struct order_run *) heap;
	struct order_run *open;	 /* the run that is being added to */
	struct order_run *spent; /* holds the last record taken */
	uint64_t runs;		 /* how many were ever begun */
	uint64_t newest_ns;	 /* the latest time ever added */
	size_t bytes;		 /* of the records that wait */
};

struct ordered {
	uint64_t time_ns;
	const void *bytes; /* until the next call of any of these functions */
	size_t size;
};

void order_deinit(struct order *order);
/* Copies the record. */
void order_add(struct order *order, uint64_t time_ns, const void *bytes, size_t size);
/*
 * Removes the earliest record, unless it is later than limit_ns. After a round of every CPU, the
 * safe limit is what newest_ns was when the round before ended.
 */
bool order_take(struct order *order, uint64_t limit_ns, struct ordered *out);
