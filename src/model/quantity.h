/* What a row holds besides its events. A quantity's kind says how it is added up and shown. */
#pragma once

#include <stddef.h>

#include "model/value.h"

/* Every kind adds up across the rows of one interval. They differ over time. */
enum quantity_kind {
	QUANTITY_COUNTER,  /* occurrences: added up over time, and shown per second */
	QUANTITY_DURATION, /* nanoseconds: added up over time, and shown in percent of it */
	QUANTITY_LEVEL, /* read at the interval's end: the latest stands, and is shown as it is */
};

/*
 * X(index, field of struct row, kind, JSON key, JSON key of its state), in JSON's order. One
 * without a key for its state is exact or else 0, and is not stored when it is 0.
 */
/* clang-format off */
#define QUANTITIES(X)									\
	/* The threads that a task row sums, and how many of them ended. */		\
	X(TASKS,	tasks,		LEVEL,		"tasks",	NULL)		\
	X(TASKS_EXITED,	tasks_exited,	COUNTER,	"tasks_exited",	NULL)		\
	/* On a CPU, or for CPUs not idle; and the kernel's part of that. */		\
	X(CPU_TIME,	cpu_time,	DURATION,	"cpu_ns",	"cpu_state")	\
	X(SYS_TIME,	sys_time,	DURATION,	"sys_ns",	"sys_state")	\
	/* For CPUs and their sums: the interval times their number. */			\
	X(CAPACITY,	capacity,	DURATION,	"capacity_ns",	NULL)		\
	/* From here on, they are collected only on demand. */				\
	/* Runnable but not running; and in uninterruptible sleep. */			\
	X(WAIT,		wait,		DURATION,	"wait_ns",	"wait_state")	\
	X(DISK_WAIT,	disk_wait,	DURATION,	"disk_wait_ns",	"disk_wait_state") \
	X(VOLUNTARY,	voluntary,	COUNTER,	"voluntary_switches", "voluntary_state") \
	X(INVOLUNTARY,	involuntary,	COUNTER,	"involuntary_switches", "involuntary_state") \
	/* Held back by a CPU quota; for a task, no longer than it waited. */		\
	X(THROTTLED,	throttled,	DURATION,	"throttled_ns",	"throttled_state") \
	/* PSI's "some". */								\
	X(CPU_PRESSURE,	cpu_pressure,	DURATION,	"cpu_pressure_ns", "cpu_pressure_state") \
	X(MEMORY_PRESSURE, memory_pressure, DURATION,	"memory_pressure_ns", "memory_pressure_state") \
	X(IO_PRESSURE,	io_pressure,	DURATION,	"io_pressure_ns", "io_pressure_state") \
	/* Parts of the capacity. */							\
	X(IOWAIT,	iowait,		DURATION,	"iowait_ns",	"iowait_state")	\
	X(STEAL,	stolen,		DURATION,	"steal_ns",	"steal_state")	\
	X(RUNNABLE,	runnable,	LEVEL,		"runnable",	"runnable_state") \
	X(BLOCKED,	blocked,	LEVEL,		"blocked",	"blocked_state") \
	X(FREE,		free_bytes,	LEVEL,		"free_bytes",	"free_state")	\
	X(CACHE,	cache_bytes,	LEVEL,		"cache_bytes",	"cache_state")	\
	X(SWAP,		swap_bytes,	LEVEL,		"swap_bytes",	"swap_state")	\
	X(RSS,		rss_bytes,	LEVEL,		"rss_bytes",	"rss_state")	\
	X(SWAP_IN,	swap_in,	COUNTER,	"swap_in_bytes", "swap_in_state") \
	X(SWAP_OUT,	swap_out,	COUNTER,	"swap_out_bytes", "swap_out_state") \
	X(READ,		read_bytes,	COUNTER,	"read_bytes",	"read_state")	\
	X(WRITE,	write_bytes,	COUNTER,	"write_bytes",	"write_state")	\
	X(MAJOR_FAULTS,	major_faults,	COUNTER,	"major_faults",	"major_faults_state") \
	/* A task's age in nanoseconds, at the interval's end or its own. */		\
	X(LIFETIME,	lifetime,	LEVEL,		"lifetime_ns",	"lifetime_state")

#define QUANTITY_INDEX(index, ...) QUANTITY_##index,
enum { QUANTITIES(QUANTITY_INDEX) QUANTITY_COUNT };
/* clang-format on */

typedef uint32_t quantity_set;

#define QUANTITY_BIT(index) (UINT32_C(1) << QUANTITY_##index)
#define QUANTITY_FIRST_OPTIONAL QUANTITY_WAIT
#define SWITCH_QUANTITIES (QUANTITY_BIT(VOLUNTARY) | QUANTITY_BIT(INVOLUNTARY))
#define PRESSURE_QUANTITIES \
	(QUANTITY_BIT(CPU_PRESSURE) | QUANTITY_BIT(MEMORY_PRESSURE) | QUANTITY_BIT(IO_PRESSURE))
#define SWAPPING_QUANTITIES (QUANTITY_BIT(SWAP_IN) | QUANTITY_BIT(SWAP_OUT))
#define IO_QUANTITIES (QUANTITY_BIT(READ) | QUANTITY_BIT(WRITE))
/* The kernel's figures for a cgroup include those below it already. */
#define HIERARCHICAL_QUANTITIES                                                \
	(QUANTITY_BIT(THROTTLED) | PRESSURE_QUANTITIES | QUANTITY_BIT(CACHE) | \
	 QUANTITY_BIT(SWAP) | QUANTITY_BIT(RSS) | IO_QUANTITIES)

static inline bool quantity_is_in(quantity_set set, size_t index)
{
	return set >> index & 1;
}

struct quantity_info {
	enum quantity_kind kind;
	const char *key;
	const char *state_key;
};

extern const struct quantity_info quantity_table[QUANTITY_COUNT];

struct quantity {
	uint64_t amount;
	enum value_state state;
};

#define NOT_COUNTED ((struct quantity){ .state = VALUE_NOT_COUNTED })

static inline struct quantity quantity_exact(uint64_t amount)
{
	return (struct quantity){ amount, VALUE_EXACT };
}

/* Across rows. A sum of known and missing parts is partial. */
void quantity_add(struct quantity *sum, struct quantity part);
/* Over time: gives what one longer interval would have read. */
void quantity_extend(enum quantity_kind kind, struct quantity *total, struct quantity later);
/* The kernel's part of a CPU time, given that of known_ns of it. Partial if much is not known. */
struct quantity quantity_kernel_part(struct quantity cpu_time, uint64_t known_ns, uint64_t sys_ns);
