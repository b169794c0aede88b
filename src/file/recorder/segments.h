/* The files of a recorder's directory. Each is a run of blocks, and is named by order and time. */
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "base/vec.h"

/* Locked by the recorder. It says how much is kept. */
#define RECORDER_LOCK_NAME "pmtop.lock"
#define SEGMENT_SUFFIX ".pmrec"
/* A segment's intervals all end within this of its stamp. */
#define SEGMENT_SPAN_MAX_NS (600 * NS_PER_S)

struct segment {
	uint64_t number;   /* rises even if the clock steps back */
	uint64_t stamp_ns; /* the second in which its first interval ends */
};

struct segment_list {
	VEC_FIELDS(struct segment);
};

/* "00000042-20260301T140210Z.pmrec", to be freed. */
char *segment_name(struct segment segment);
/* Replaces the list with the files that have such a name, in order. Returns a negative errno. */
int segments_list(int directory_fd, struct segment_list *out);
