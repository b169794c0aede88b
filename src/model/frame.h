/* One interval, or a whole run: what every source produces and every front end shows. */
#pragma once

#include "base/note.h"
#include "base/table.h"
#include "model/events.h"
#include "model/row.h"

enum frame_kind {
	FRAME_INTERVAL,
	FRAME_TOTAL,
	FRAME_RUN, /* the total of one of several runs */
	FRAME_KIND_COUNT,
};

/* The ways of measuring that a live session can run together. */
enum collector { COLLECTOR_COUNTING, COLLECTOR_SAMPLING, COLLECTOR_COUNT };

/* Of the JSON Lines that frames are stored as. */
#define JSON_FORMAT 1

struct sample_losses {
	uint64_t lost;
	uint64_t throttled;
};

struct record_count {
	name_t type; /* "SAMPLE", "TOTAL" */
	uint64_t count;
};

/* Zeroed in a frame that was counted rather than sampled. */
struct sampling_facts {
	struct sample_losses *losses;	  /* one for each event, or NULL */
	uint64_t frequency_hz;		  /* as asked of the kernel; 0 with a fixed period */
	double ratio_pct;		  /* a file's samples a second over that; 0 if unknown */
	uint64_t first_ns, last_ns;	  /* a file's first and last sample times */
	VEC(struct record_count) records; /* a file's records by type */
};

/* Times since the epoch or, for a file without a clock, since its start. 0 leaves an end open. */
struct time_range {
	uint64_t from_ns, to_ns;
};

static inline bool range_is_set(struct time_range range)
{
	return range.from_ns || range.to_ns;
}

static inline bool range_has(struct time_range range, uint64_t time_ns)
{
	return time_ns >= range.from_ns && (!range.to_ns || time_ns <= range.to_ns);
}

static inline bool range_equal(struct time_range a, struct time_range b)
{
	return a.from_ns == b.from_ns && a.to_ns == b.to_ns;
}

/* The least range that holds both, whose ends must not be open. */
static inline struct time_range range_join(struct time_range a, struct time_range b)
{
	return (struct time_range){ a.from_ns < b.from_ns ? a.from_ns : b.from_ns,
				    a.to_ns > b.to_ns ? a.to_ns : b.to_ns };
}

struct row_list {
	VEC_FIELDS(struct row *);
};

struct frame {
	unsigned int references;
	enum frame_kind kind;
	enum collector collector;      /* which one gave it, if it is a live interval */
	uint64_t number;	       /* from 1 */
	uint64_t time_ns;	       /* from the machine's start_wall_ns to this frame's end */
	uint64_t interval_ns;	       /* as measured; 0 if a file does not say */
	uint64_t wall_ns;	       /* the frame's end; 0 if unknown */
	uint64_t first_wall_ns;	       /* where a sum began, as it may have gaps; else 0 */
	unsigned int runs;	       /* how many runs this is the mean of; else 0 */
	struct spread interval_spread; /* of those runs, in seconds */
	struct spread cpu_spread;      /* of their CPU time, in nanoseconds; NAN if not stored */
	bool cut_short;		       /* a last interval, shorter than the delay */
	bool voids_length;	       /* a total that includes it has no length, and so no rates */
	bool is_damaged; /* its file is damaged or cut short, so figures may be missing */
	bool has_gap;	 /* unrecorded time lies before this interval, or within this sum */
	bool is_sum;	 /* a total that total_add made, and not one that a file stored */
	bool last;	 /* the target has ended: there is nothing more to read */
	struct machine *machine;
	struct event_list *events;
	scope_set scopes;   /* those that the source could provide, even if they have no rows */
	scope_set top_only; /* those from which --top left rows out before it was stored */
	scope_set filtered; /* and those that --filter was applied to */
	struct row_list rows[SCOPE_COUNT];
	struct table index; /* rows by identity, kept by frame_row */
	struct note_list notes;
	struct table late_names; /* for earlier frames' code: see model/late_names.h */
	struct sampling_facts sampling;
};

/* Takes new references to both, and adds the "all" row, which every frame has. */
struct frame *frame_create(struct machine *machine, struct event_list *events);
/* A new frame with all that another says about itself, but with no figures. */
struct frame *frame_copy_facts(const struct frame *frame);
struct frame *frame_ref(struct frame *frame);
void frame_unref(struct frame *frame);
DEFINE_CLEANUP(struct frame *, frame_unref)

static inline struct row *frame_all(const struct frame *frame)
{
	return frame->rows[SCOPE_ALL].items[0];
}

/* Finds the row, or adds it with absent values. id's strings must be names. Rows never move. */
struct row *frame_row(struct frame *frame, const struct identity *id);
struct row *frame_find(const struct frame *frame, const struct identity *id);
/* Frees the rows of a scope for which drop returns true, or with NULL all of them. */
void frame_drop_rows(struct frame *frame, enum scope scope,
		     bool (*drop)(const struct row *row, void *context), void *context);

/* Takes an event's figures out of every row, leaving the state that says why. */
void frame_void_event(struct frame *frame, size_t event, enum value_state state);
void frame_withhold_zeros(struct frame *frame, size_t event);

/* The row of a CPU, with its core, socket and node filled in. */
struct row *frame_cpu_row(struct frame *frame, int cpu);
/* Makes the core, socket and node rows among wanted from the CPU rows. */
void frame_sum_cpus(struct frame *frame, scope_set wanted);

static inline struct row *frame_inclusive(const struct frame *frame, struct row *row)
{
	return row_inclusive(row, frame->events->events.count);
}

struct time_range frame_span(const struct frame *frame);
/* Of that span; or its end, if the clock stepped back to before its start. */
uint64_t frame_middle(const struct frame *frame);
/* By its middle, so that each interval is in one of two ranges that meet. */
bool frame_is_within(const struct frame *frame, struct time_range range);

/* The memory that the frame holds, apart from shared names. */
size_t frame_bytes(const struct frame *frame);
/* The figure of a row under a column's key; absent if the frame lacks either. */
struct cell frame_cell(const struct frame *frame, const struct identity *id, const char *key);
/* Of all events together. */
struct sample_losses frame_losses(const struct frame *frame);
/* False without a length, or with one that ends on a sample and spans only a few periods. */
bool frame_gives_rates(const struct frame *frame);
/* The length to divide by for a rate: 0 if the frame gives none. */
struct cell frame_seconds(const struct frame *frame);
/* Whether a row had so little of a CPU that its ratios mean little. */
bool frame_row_barely_ran(const struct frame *frame, const struct row *row, double min_cpu_pct);
/* As JSON and CSV have it: "row", "total" or "run". */
const char *frame_kind_name(enum frame_kind kind);

/* The scopes in which a row that is not there may still have counted something. */
static inline scope_set frame_incomplete_scopes(const struct frame *frame)
{
	return frame->top_only | frame->filtered;
}
