/* The events that a frame counts, and the columns that they allow. */
#pragma once

#include "base/error.h"
#include "base/name.h"
#include "model/column.h"

/* What an event means to the built-in metrics, however it was named or encoded. */
enum event_role {
	ROLE_NONE,
	ROLE_CYCLES,
	ROLE_INSTRUCTIONS,
	ROLE_CACHE_REFERENCES,
	ROLE_CACHE_MISSES,
	ROLE_BRANCHES,
	ROLE_BRANCH_MISSES,
	ROLE_L1D_LOADS,
	ROLE_L1D_MISSES,
	ROLE_LLC_LOADS,
	ROLE_LLC_MISSES,
	ROLE_DTLB_LOADS,
	ROLE_DTLB_MISSES,
	ROLE_CLOCK, /* task-clock or cpu-clock, in nanoseconds */
	ROLE_SWITCHES,
	ROLE_MIGRATIONS,
	ROLE_FAULTS,
	ROLE_MINOR_FAULTS,
	ROLE_MAJOR_FAULTS,
	ROLE_OFF_CPU, /* nanoseconds of waiting; and its parts by kind */
	ROLE_OFF_CPU_RUNNABLE,
	ROLE_OFF_CPU_DISK,
	ROLE_OFF_CPU_LOCK,
	ROLE_OFF_CPU_SLEEP,
	ROLE_COUNT,
};

enum event_mode { MODE_ALL, MODE_USER, MODE_KERNEL, MODE_COUNT };

/* One of perf's tool events, such as duration_time, which is read without a counter. */
enum event_timer { TIMER_NONE, TIMER_DURATION, TIMER_USER, TIMER_SYSTEM, TIMER_COUNT };

struct event_info {
	name_t name; /* as typed or stored; event_list_add makes it unique with #2 */
	name_t pmu;  /* may be NULL; a hybrid machine's are joined with commas */
	name_t unit; /* NULL for a plain count; "ns" for clocks */
	enum event_role role;
	enum event_timer timer; /* set only by a live source */
	enum event_mode mode;	/* what was really opened */
	unsigned int group;	/* events of one non-zero group were counted over the same time */
	bool unsupported;	/* cannot count here: its columns and metrics are left out */
	bool denied;		/* it is unsupported only for want of privilege */
	bool lacks_core_type;	/* a hybrid machine has cores that should count it, but cannot */
	bool doubtful_zero;	/* if it stays at 0, it may not be counting at all */
	bool auxiliary;		/* only feeds a metric, so it has no default column */
	bool sampled;
};

/* No task runs without cycles and instructions, though it may well stay out of one mode. */
static inline bool event_always_occurs(const struct event_info *event)
{
	return event->role == ROLE_CYCLES || event->role == ROLE_INSTRUCTIONS;
}

static inline bool role_is_off_cpu(enum event_role role)
{
	return role >= ROLE_OFF_CPU && role <= ROLE_OFF_CPU_SLEEP;
}

/* A switch is always in schedule(), and a fault often in memset(): the caller is the answer. */
static inline bool role_is_shown_by_caller(enum event_role role)
{
	return role == ROLE_SWITCHES || role == ROLE_MIGRATIONS || role == ROLE_FAULTS ||
	       role == ROLE_MINOR_FAULTS || role == ROLE_MAJOR_FAULTS || role_is_off_cpu(role);
}

void event_info_release(struct event_info *info);

/*
 * A metric that depends on the machine or the user; expression.h has the syntax. A key from the
 * column table, such as "frontend_pct", takes its heading and help from there.
 */
struct metric_definition {
	name_t key;
	name_t heading; /* NULL for the table's, or else the key */
	name_t formula;
	/* A set or a vendor table gives one, for a key that the column table lacks. Else NULL. */
	name_t description;
	name_t unit;	   /* may be NULL; "%" for any percentage */
	name_t threshold;  /* a formula that is not 0 where the figure deserves a look; or NULL */
	name_t parent;	   /* the key of the top-down category that it is a part of; or NULL */
	bool has_children; /* it is a category whose parts may be asked for */
	scope_set scopes;  /* the only rows for which it means something; 0 for all */
};

#define PACKAGE_SCOPES (SCOPE_BIT(SCOPE_ALL) | SCOPE_BIT(SCOPE_SOCKET))
#define WHOLE_CORE_SCOPES (PACKAGE_SCOPES | SCOPE_BIT(SCOPE_NODE) | SCOPE_BIT(SCOPE_CORE))

/*
 * The "all" row of a target is like a row of its whole scopes (target_whole_scopes). If the metric
 * holds for none of those, this leaves it a formula without a value, and returns true.
 */
bool metric_definition_withhold(struct metric_definition *metric, scope_set whole_scopes);
bool metric_definition_is_withheld(const struct metric_definition *metric);

struct metric_definition metric_definition_of(const char *key, const char *heading,
					      const char *formula);
void metric_definition_release(struct metric_definition *metric);

struct event_list {
	unsigned int references;
	name_t set;		/* the event set's name; NULL for a list that the user gave */
	name_t cache_level;	/* what cache-misses counts: "L3", "L2", "L1D"; NULL if unknown */
	bool times_are_elapsed; /* wall time stands in for the counters' own, which are unknown */
	bool lacks_pmu;		/* software events stand in for cycles, as the machine has no PMU */
	quantity_set quantities;   /* the optional ones that have columns, and are stored */
	bool quantities_are_minor; /* their columns get only the room that the events leave */
	VEC(struct event_info) events;
	VEC(struct metric_definition) metrics;
	VEC(struct column) columns; /* made by event_list_finish, in display order */
};

static inline bool event_list_stores(const struct event_list *list, size_t quantity)
{
	return quantity < QUANTITY_FIRST_OPTIONAL || quantity_is_in(list->quantities, quantity);
}

/* No list holds more events than this. */
#define EVENTS_MAX 1024

/* Create, add, finish (model/binding.h); from then on frames share it, and it is fixed. */
struct event_list *event_list_create(void);
struct event_list *event_list_ref(struct event_list *list);
void event_list_unref(struct event_list *list);
DEFINE_CLEANUP(struct event_list *, event_list_unref)

/* Returns the event's index. info's strings are copied, so they need not be names. */
size_t event_list_add(struct event_list *list, const struct event_info *info);
/* The same events and metrics, in a list that is not yet finished. */
struct event_list *event_list_copy(const struct event_list *list);
/* The first with a key stands. A user's whose formula names a missing event gets no column. */
void event_list_add_metric(struct event_list *list, const struct metric_definition *metric);
void event_list_define(struct event_list *list, const char *key, const char *heading,
		       const char *formula);

/* Each gives the first match that is not unsupported, or -1. */
int event_list_find(const struct event_list *list, const char *name);
int event_list_find_role(const struct event_list *list, enum event_role role);
/* By key or heading, ignoring case. NULL if these events do not allow it. */
const struct column *column_find(const struct event_list *events, const char *key);
/* Whether rows of one list can be added to rows of the other. */
bool event_list_same(const struct event_list *a, const struct event_list *b);

/* A counted clock runs in both modes, whatever it was told. Returns whether that changed its mode.
 */
bool event_widen_clock(struct event_info *event);

/* As JSON has them: "cycles", "l1d_misses"; "all", "user", "kernel". NULL for ROLE_NONE. */
const char *role_name(enum event_role role);
const char *mode_name(enum event_mode mode);
/* "", ":u" or ":k". */
const char *mode_suffix(enum event_mode mode);
/* What to show after an event's name: its mode's suffix, unless the name has modifiers for that. */
const char *event_suffix(const struct event_info *event);
#define BREAKPOINT_PREFIX "mem:"

/* The slash that opens an event's terms, or NULL. That of mem:ADDRESS/LENGTH does not. */
const char *event_find_terms(const char *text);
/* How far a list in -e syntax runs before one of the stops. Those between slashes do not count. */
size_t event_name_length(const char *list, const char *stops);
