/* One line of a table: who or what it is, and what it counted. */
#pragma once

#include <sys/types.h>

#include "model/call_tree.h"
#include "model/machine.h"
#include "model/quantity.h"

enum scope {
	SCOPE_ALL,
	SCOPE_CPU,
	SCOPE_CORE,
	SCOPE_SOCKET,
	SCOPE_NODE,
	SCOPE_PROCESS,
	SCOPE_THREAD,
	SCOPE_COMM,
	SCOPE_CGROUP,
	SCOPE_SYMBOL,
	SCOPE_DSO,
	SCOPE_CALLER,	   /* a function that calls the one in focus */
	SCOPE_CALLEE,	   /* one that it calls */
	SCOPE_ANNOTATED,   /* the function in focus: the whole of which the next two are shares */
	SCOPE_LINE,	   /* one of its lines of source */
	SCOPE_INSTRUCTION, /* one of its instructions */
	SCOPE_CALL,	   /* a node of the call tree; front ends make these from the stack rows */
	SCOPE_STACK,	   /* the samples that ended at a call of the call tree */
	SCOPE_COUNT,
};

typedef unsigned int scope_set;

#define SCOPE_BIT(scope) (1U << (scope))
#define EVERY_SCOPE (SCOPE_BIT(SCOPE_COUNT) - 1)
#define CPU_SCOPES                                                                \
	(SCOPE_BIT(SCOPE_CPU) | SCOPE_BIT(SCOPE_CORE) | SCOPE_BIT(SCOPE_SOCKET) | \
	 SCOPE_BIT(SCOPE_NODE))
#define PID_SCOPES (SCOPE_BIT(SCOPE_PROCESS) | SCOPE_BIT(SCOPE_THREAD))
#define TASK_SCOPES                                                                   \
	(SCOPE_BIT(SCOPE_PROCESS) | SCOPE_BIT(SCOPE_THREAD) | SCOPE_BIT(SCOPE_COMM) | \
	 SCOPE_BIT(SCOPE_CGROUP))
#define NEIGHBOUR_SCOPES (SCOPE_BIT(SCOPE_CALLER) | SCOPE_BIT(SCOPE_CALLEE))
#define FUNCTION_ROW_SCOPES (SCOPE_BIT(SCOPE_SYMBOL) | NEIGHBOUR_SCOPES)
#define ANNOTATION_SCOPES \
	(SCOPE_BIT(SCOPE_ANNOTATED) | SCOPE_BIT(SCOPE_LINE) | SCOPE_BIT(SCOPE_INSTRUCTION))
/* Those that come from the call tree. */
#define CALL_SCOPES (NEIGHBOUR_SCOPES | SCOPE_BIT(SCOPE_CALL) | SCOPE_BIT(SCOPE_STACK))
#define CODE_SCOPES \
	(SCOPE_BIT(SCOPE_SYMBOL) | SCOPE_BIT(SCOPE_DSO) | ANNOTATION_SCOPES | CALL_SCOPES)
#define COUNTED_SCOPES (EVERY_SCOPE & ~CODE_SCOPES)
/* Those whose rows have inclusive sums, if there are stacks. */
#define INCLUSIVE_SCOPES (CODE_SCOPES & ~(SCOPE_BIT(SCOPE_DSO) | SCOPE_BIT(SCOPE_STACK)))
/* Those whose rows stand for calls, and so sort and divide by their inclusive sums. */
#define TREE_SCOPES (NEIGHBOUR_SCOPES | SCOPE_BIT(SCOPE_CALL))

enum row_kind {
	ROW_NORMAL,
	ROW_OTHER, /* "[other]": what no task accounts for */
	ROW_IDLE,  /* "[idle]": what the CPUs counted while they had no task */
};

/* Fields that do not fit the scope, or are not known, hold NO_ID or NULL. */
struct identity {
	enum scope scope;
	enum row_kind kind;
	int cpu, core, socket, node;
	pid_t pid, tid, ppid;
	uint64_t birth; /* any number that tells apart two tasks with the same id */
	name_t core_type;
	name_t comm;
	name_t cmdline;
	name_t user;
	name_t cgroup;	     /* the path */
	name_t cgroup_label; /* a unit's or container's readable name */
	name_t symbol;
	name_t dso;
	name_t address; /* of an instruction, or where a function starts: "0x1a2b" */
	name_t file;
	name_t text; /* of a line or an instruction */
	const struct call *call;
	int line;
	int call_id, call_parent; /* a call's number within its output, from 1, and its caller's */
	bool inlined;
	bool kernel; /* the code is the kernel's */
	bool exited;
	char state[2]; /* a task's, as /proc has it: "R"; empty if it was not read */
};

/* How an event varied over repeated runs. */
struct spread {
	double stddev, min, max;
};

#define QUANTITY_FIELD(index, field, ...) struct quantity field;

struct row {
	struct identity id; /* the row holds a reference to each name, and to the call */
	union {
		struct {
			QUANTITIES(QUANTITY_FIELD)
		};
		struct quantity quantities[QUANTITY_COUNT];
	};
	struct spread *spread; /* one for each event in a mean of runs; else NULL */
	struct row *inclusive; /* its values are of all stacks that the code is in; or NULL */
	struct value values[]; /* one for each of the frame's events */
};

/* Its inclusive sums, or without stacks the row itself. */
static inline const struct row *row_with_callees(const struct row *row)
{
	return row->inclusive ? row->inclusive : row;
}

/* An identity with nothing filled in but its scope. */
struct identity identity_of(enum scope scope);
/* That of a call's function, without its path. It borrows the names. */
struct identity identity_of_call(enum scope scope, const struct call *call);
/* These look only at the fields that tell rows of a scope apart: a renamed task is the same. */
bool identity_equal(const struct identity *a, const struct identity *b);
uint64_t identity_hash(const struct identity *id);
/* Takes new references; *to must be zeroed or hold an identity, which is released. */
void identity_copy(struct identity *to, const struct identity *from);
void identity_deinit(struct identity *id);

/* Whether a task is, or is part of, the focus. One on anything but tasks leaves none out. */
bool focus_has_task(const struct identity *focus, const struct identity *task);

struct row *row_create(const struct identity *id, size_t event_count);
void row_free(struct row *row);
/* Makes it if there is none. */
struct row *row_inclusive(struct row *row, size_t event_count);
void row_copy_spread(struct row *to, const struct row *from, size_t event_count);
/* Adds two CPUs or two threads of the same interval. */
void row_add(struct row *sum, const struct row *part, size_t event_count);
/* Adds a later interval of the same CPU or task. */
void row_extend(struct row *total, const struct row *later, size_t event_count);
/* Multiplies whatever adds up over time. Whole numbers are rounded down after adding dither. */
void row_scale(struct row *row, size_t event_count, double factor, double dither);
/* Marks each value that has a number as partial. Its quantities are left as they are. */
void row_mark_counts_partial(struct row *row, size_t event_count);
/* The same, and the quantities that add up over time too. */
void row_mark_partial(struct row *row, size_t event_count);
/* True if it is known not to have run or waited, and counted nothing. */
bool row_is_idle(const struct row *row, size_t event_count);

/* As JSON has it: "process". */
const char *scope_name(enum scope scope);
/* What stands in for the name: "[other]". NULL for ROW_NORMAL. */
const char *row_kind_name(enum row_kind kind);
