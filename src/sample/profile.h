/*
 * From records in order of time to frames. It follows tasks and their maps, adds samples up by
 * object and offset, and finds names only when a frame is taken.
 */
#pragma once

#include "model/source.h"
#include "sample/record.h"
#include "symbol/symbolizer.h"

struct profile_setup {
	const struct decoder *decoder; /* must outlast the profile; may still grow */
	struct symbolizer *symbolizer; /* must outlast it too; it is told of maps and tasks */
	struct listing *samples;       /* if not NULL, is given every sample */
	bool live;	   /* the pids are this machine's, now, so /proc may be asked about them */
	bool without_idle; /* leaves out the samples of pid 0 */
	bool patient;	   /* profile_take waits for symbol tables, however long they take */
};

struct profile;

struct profile *profile_create(const struct profile_setup *setup);
void profile_destroy(struct profile *profile);
DEFINE_CLEANUP(struct profile *, profile_destroy)

/* Sets the scopes and the focus. Tasks and maps stay; if either changes, the sums so far go. */
void profile_configure(struct profile *profile, const struct demand *demand);

/*
 * Takes any record, and ignores the types that it has no use for. A sample with readings gives
 * each member of the group the growth of its value. Only the listing can make it fail.
 */
struct error *profile_feed(struct profile *profile, const struct record *record);
/* Loads symbols for a few milliseconds. True if there is more to do. */
bool profile_work(struct profile *profile);

/*
 * What was fed since the last call, as a FRAME_INTERVAL with its rows, scopes, notes and
 * sampling.losses. The caller fills in the times and the other sampling facts. Each of the
 * events must be some attribute's; those that are not `sampled` get no values.
 */
struct frame *profile_take(struct profile *profile, struct machine *machine,
			   struct event_list *events);
