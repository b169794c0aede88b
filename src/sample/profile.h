/*
 * From records in order of time to frames. It adds samples up by object and offset, and finds names
 * only when a frame is taken.
 */
#pragma once

#include "base/units.h"
#include "model/source.h"
#include "sample/hists.h"
#include "sample/record.h"
#include "symbol/symbolizer.h"
#include "task/task_table.h"

/* For how long background work may keep keys waiting. */
#define WORK_SLICE_NS (5 * NS_PER_MS)

struct profile_setup {
	const struct decoder *decoder; /* must outlast the profile; may still grow */
	struct symbolizer *symbolizer; /* must outlast it too; it is told of maps and tasks */
	const struct machine *machine; /* for a focus on a core, socket or node; may be NULL */
	const struct target *target;   /* if not NULL, other samples are left out */
	struct listing *samples;       /* if not NULL, is given every sample */
	struct task_table *live_tasks; /* NULL for a recording; must outlast it */
	bool patient; /* profile_take waits for symbol tables, however long they take */
};

struct profile;

struct profile *profile_create(const struct profile_setup *setup);
void profile_destroy(struct profile *profile);

/* Sets the scopes and the focus. If either changes, it restarts and returns true. */
bool profile_configure(struct profile *profile, const struct demand *demand);
/* For records that other events will write from now on. Restart afterwards. */
void profile_set_decoder(struct profile *profile, const struct decoder *decoder);
/* Discards the sums so far. Tasks and maps stay. */
void profile_restart(struct profile *profile);

/*
 * Takes any record, and ignores the types that it has no use for. A sample with readings gives
 * each member of the group the growth of its value. Only the listing can make it fail.
 */
struct error *profile_feed(struct profile *profile, const struct record *record);
/* Whether samples' call chains and copies of the stack are put to use. */
bool profile_wants_stacks(const struct profile *profile);
/* As unwind_sample, for a sample of a known event. profile_feed does this where it must. */
void profile_unwind(struct profile *profile, struct record *sample);
/* The identity that a thread's row would have now. Its names are borrowed until the next call. */
struct identity profile_thread(struct profile *profile, pid_t pid, pid_t tid);
/* Loads symbols for a few milliseconds. True if there is more to do. */
bool profile_work(struct profile *profile);
/* The same, but only opens their files, so that they can be loaded once the processes have gone. */
bool profile_open_files(struct profile *profile);
/* Names what was sampled of generated code so far, before its addresses are used again. */
void profile_name_volatile(struct profile *profile);
/* Whether the sums hold so much memory, or so many files, that a frame should be taken. */
bool profile_is_full(const struct profile *profile, size_t descriptor_limit);
/*
 * Stacks by address take far more memory than their rows. The second turns those so far into rows
 * of the next frame, which takes the same arguments, and waits for their symbols.
 */
bool profile_is_full_of_stacks(const struct profile *profile);
void profile_name_stacks(struct profile *profile, struct machine *machine,
			 struct event_list *events);
/* Forgets the tasks that have gone, though not their sums. Taking a frame does this too. */
void profile_tidy(struct profile *profile);

/*
 * What was fed since the last call, as a FRAME_INTERVAL with its rows, scopes, notes and
 * sampling.losses. The caller fills in the times and the other sampling facts. Each of the
 * events must be some attribute's; those that are not `sampled` get no values.
 */
struct frame *profile_take(struct profile *profile, struct machine *machine,
			   struct event_list *events);
