/* The interface of the live session, its collectors and files: a demand in, frames out. */
#pragma once

#include <poll.h>

#include "base/calendar.h"
#include "base/ids.h"
#include "model/catalog.h"
#include "model/frame.h"
#include "model/listing.h"

/* The kernel cuts a program's name to this. */
#define COMM_LENGTH 15

enum target_kind {
	TARGET_MACHINE,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_USER,
	TARGET_CGROUP,
	TARGET_COMMAND, /* a child held before its exec, with its descendants */
};

/* What is watched, for the whole run. */
struct target {
	enum target_kind kind;
	bool chosen;	  /* the user named it, so stepping down to less deserves a louder note */
	bool descendants; /* of the processes, present and future */
	struct id_list cpus;	  /* only these CPUs; empty for all */
	struct id_list ids;	  /* the processes, the threads, or the command's one pid */
	struct string_list names; /* of processes; a live target has them among its ids */
	uid_t uid;
	const char *cgroup; /* as typed: a path within the cgroup file system */
};

/* Whether a target stands for less than all that a file holds. */
static inline bool target_narrows(const struct target *target)
{
	return target->kind != TARGET_MACHINE || target->cpus.count;
}

static inline bool target_has_cpu(const struct target *target, int cpu)
{
	return !target->cpus.count || id_list_has(&target->cpus, cpu);
}

/* What follows a target's cgroup in a path: "" for itself, and NULL for one outside it. */
const char *target_path_below(const struct target *target, const char *path);
/* Whether a file's row or sample is of the target's tasks, whichever CPU it was on. */
bool target_has_task(const struct target *target, const struct identity *task);

/* The scopes of which it is a sum of whole rows: one thread of a core is no core. */
scope_set target_whole_scopes(const struct target *target, const struct machine *machine);

/* What a front end wants to see now. A source copies what it keeps. */
struct demand {
	enum collector collector; /* which of a live session's it is for */
	scope_set scopes;
	const char *events;   /* in -e syntax; if NULL, the set, or the default events to sample */
	const char *set;      /* if NULL too, the best set that counts here */
	const char *metrics;  /* of the vendor tables, with commas: beside those, or else alone */
	const char *category; /* a top-down column's key: it and its parts, in place of all three */
	/*
	 * Only what happened on this CPU or in this process, thread, name or cgroup; SCOPE_ALL
	 * for no limit. It narrows task and code rows. Counters keep their CPU and "all" rows.
	 */
	struct identity focus;
	struct function_id function; /* whose callers, callees, lines or instructions are wanted */
	bool stacks;		     /* of live samples, even if the config has no call graph */
	bool stacks_by_task; /* stack rows also go by thread and CPU, so that all rows follow */
	bool cmdlines;
	bool idle_tasks;	 /* rows for tasks that did not run, too */
	quantity_set quantities; /* columns to count besides those of the set */
	size_t top; /* if not 0, only so many rows of a scope are seen, in the default order */
	/*
	 * Also count what model/advice.h needs, for the "all" row, the focus, and the process,
	 * thread or cgroup that is advised; SCOPE_ALL for none. Changing that reopens nothing.
	 */
	bool advice;
	struct identity advised;
	/* For a file: only this part, in place of the config's; and intervals added up to this. */
	struct time_range range;
	uint64_t regroup_ns;
};

/* The copy holds references of its own; copying a zeroed demand over it releases them. */
void demand_copy(struct demand *kept, const struct demand *demand);

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_AUTO, /* unwinds a copy of the stack, and follows frame pointers beyond it */
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
};

struct sampling_options {
	uint64_t frequency_hz; /* both 0 for the default */
	uint64_t period;
	enum call_graph call_graph;
	uint16_t copy_size;   /* of the stack, a multiple of 8; 0 for the default */
	bool names_functions; /* set from the demand */
};

/* Fixed for a source's life, which it must outlast. */
struct source_config {
	struct target target;
	struct sampling_options sampling;
	/* A file of samples is cut into intervals of this. With 0, samples give only a total. */
	uint64_t delay_ns;
	struct typed_moment from, to; /* the part of a file that is read */
	bool best_effort;      /* if the kernel refuses, give what is left instead of failing */
	bool optional_scopes;  /* a demanded scope that has no rows needs no note */
	bool time_sliced;      /* never block for long: load symbols in slices, between reads */
	bool stacks_on_demand; /* the call graph says how stacks are taken, and a demand whether */
	bool rewinds;	       /* a file may be configured again, so a pipe must be copied */
	struct listing *samples; /* if not NULL, is given every sample */
	struct listing *records; /* if not NULL, is given every record */
	/* If not NULL, is told now and then how far a file has been read. False gives up. */
	bool (*progress)(void *context, double fraction);
	void *progress_context;
};

/* What a source can do. A file may declare more as it is read. */
enum source_capability {
	SOURCE_LIVE = 1 << 0,		/* gives frames at each tick, instead of all at once */
	SOURCE_SELECTS_EVENTS = 1 << 1, /* can measure any events, and lists them */
	SOURCE_NARROWS = 1 << 2,	/* can be configured again, for a focus or a function */
	SOURCE_SAMPLES = 1 << 3,	/* has rows for functions and objects */
	SOURCE_CALLERS = 1 << 4,	/* has call stacks, or samples them on demand */
	SOURCE_SEEKS =
		1 << 5, /* has both collectors' frames, and reads a range at the cost of that */
};

/* How many descriptors of its own the event loop waits for. */
#define SOURCE_WAIT_FDS 2

struct source;

struct source_ops {
	/*
	 * Starts, or changes the demand. A collector's next interval begins here, unless nothing
	 * had to be reopened; a file goes back to its start. After an error, the last demand holds.
	 */
	struct error *(*configure)(struct source *source, const struct demand *demand);
	/*
	 * A collector gives the time since the last call, and the session gives such a frame from
	 * each of its collectors, then NULL. A file gives its intervals, if it has any, then
	 * perhaps a total (if not, the caller adds one up), then NULL.
	 */
	struct error *(*read)(struct source *source, struct frame **out);
	/* Collectors: what to poll between reads, such as an epoll descriptor; or -1. */
	int (*descriptor)(struct source *source);
	/* Collectors: called when that is readable, and again soon while it returns true. */
	bool (*work)(struct source *source);
	void (*destroy)(struct source *source);

	/* SOURCE_LIVE: as sys_poll_until, but may return early after some work of its own. */
	void (*wait)(struct source *source, struct pollfd fds[SOURCE_WAIT_FDS],
		     uint64_t deadline_ns);
	/* SOURCE_LIVE: closes a collector, if it is running. */
	void (*stop)(struct source *source, enum collector collector);
	/* SOURCE_SEEKS: from the start of its first interval to the end of its last, by now. */
	struct error *(*read_span)(struct source *source, struct time_range *out);
	/* SOURCE_SELECTS_EVENTS: each appends to the catalog. */
	void (*list_sets)(struct source *source, struct catalog *catalog);
	void (*list_events)(struct source *source, struct catalog *catalog);
};

struct source {
	const struct source_ops *ops;
	unsigned int capabilities;
	/*
	 * Read it without waiting for the timer: a file was configured, a collector is full, or the
	 * target has exited. A front end sets it to end an interval early. Reading clears it.
	 */
	bool is_due;
};

static inline bool source_can(const struct source *source, enum source_capability capability)
{
	return source->capabilities & capability;
}

static inline void source_destroy(struct source *source)
{
	if (source)
		source->ops->destroy(source);
}
DEFINE_CLEANUP(struct source *, source_destroy)
