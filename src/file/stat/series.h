/* Sets each interval beside its neighbours, to find its length and what the file lacks. */
#pragma once

#include "file/stat/reader.h"

struct log_extent {
	double seconds; /* 0 if unknown */
	double enabled; /* seconds for which the longest counter was, over all CPUs or threads */
};

struct event_sum {
	double count;
	double rounding; /* the most by which printing its terms can have changed it */
};

struct log_series {
	struct stat_reader reader;
	struct block next;

	/* Of the report's intervals so far. */
	double time; /* negative outside such a report */
	size_t lines;
	struct log_extent usual; /* the last of known length */
	bool lacks_some;
	name_t first_event;
	struct event_sum sum; /* of that event */
};

/* Also begins the first pass. */
struct error *series_rewind(struct log_series *series);
/* As stat_reader_next, but leaves out what --summary repeats. */
struct error *series_next(struct log_series *series, struct block *out);
void series_deinit(struct log_series *series);
