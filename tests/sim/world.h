/*
 * A machine that exists only in memory, behind the interface of src/sys. tests/lib/sim.py
 * describes it in a script; every count follows from that by arithmetic, in virtual time.
 */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/ids.h"
#include "base/table.h"

/* The things that can be counted are numbered by the script. The first also shows in /proc. */
#define QUANTITIES 96
#define QUANTITY_SWITCHES 0

/* How long the machine had been up when virtual time was 0. */
#define BOOT_NS UINT64_C(1000000000000)

/* HZ is 1000. While anything is sampled, time passes tick by tick. */
#define TICK_NS 1000000

/* A process maps its program, and memory for generated code. */
#define MAPPING_SIZE UINT64_C(0x100000)
#define JIT_START UINT64_C(0x7f0000000000)
#define KERNEL_START UINT64_C(0xffffffff81000000)
#define COMM_LENGTH_MAX 15

enum sim_pmu_kind { SIM_CORE, SIM_SOFTWARE, SIM_MSR, SIM_PACKAGE };

/* Where an event may be placed. */
enum placement {
	PLACE_NOWHERE, /* takes no counter */
	PLACE_GENERAL,
	PLACE_FIXED_OR_GENERAL,
	PLACE_FIXED,
	PLACE_BEHIND_SLOTS, /* takes none, but its leader must be PLACE_FIXED */
};

enum visibility { SEEN_BY_MODE, SEEN_IN_KERNEL, SEEN_ALWAYS };

struct sim_event {
	uint32_t type;
	uint64_t config;
	int quantity;
	enum placement placement;
	unsigned int fixed_bit;
	enum visibility visibility;
	double wall_rate; /* each second, whatever runs */
};

struct counters {
	int general;
	unsigned int fixed; /* a bit for each */
};

struct sim_pmu {
	uint32_t type;
	enum sim_pmu_kind kind;
	struct counters counters;
	struct id_list cpus;  /* empty for all */
	bool refuses_offline; /* even a thread's event, as on Intel's hybrids */
	VEC(struct sim_event) events;
};

struct share {
	int cpu;
	double fraction;
};

/* Where a thread spends a part of its time. */
struct stack {
	double part;
	VEC(uint64_t) frames;	  /* innermost first; those below MAPPING_SIZE are in the program */
	double rates[QUANTITIES]; /* for each second there */
};

struct thread {
	pid_t pid, tid, ppid;
	uid_t uid;
	const struct thread *creator;
	char *comm, *cmdline, *cgroup;
	char *program; /* the path of a real file; only the first thread has it */
	uint64_t inode;
	uint64_t born_ns;
	bool held; /* before its exec */
	bool exited;
	VEC(struct share) shares;
	VEC(struct stack) stacks;
	double user_ns, kernel_ns, switches;
	double unaccounted_ns; /* the part of those times that the scheduler has yet to see */
};

struct sim_cpu {
	bool online;
	double user_ns, kernel_ns, idle_ns;
};

struct descriptor_list {
	VEC_FIELDS(struct descriptor *);
};

struct descriptor {
	int fd;
	uint64_t id;
	struct perf_event_attr attr;
	const struct sim_pmu *pmu;
	struct sim_event event;
	const struct thread *thread; /* NULL for a whole CPU */
	int cpu;
	bool on_self, enabled, frozen;
	uint64_t opened_ns;
	struct descriptor *leader;
	struct descriptor_list members; /* of a leader, itself first */
	double count, enabled_ns, running_ns;

	struct sim_ring *ring; /* its own, or the one that it was redirected to */
	uint64_t lost;
	struct table rests; /* of its period; see overflow.c */
	uint64_t tick;
	long interrupts; /* in that tick */
};

/* Which event writes a record, and what was running where and when. */
struct origin {
	struct descriptor *descriptor;
	const struct thread *thread;
	int cpu;
	uint64_t time_ns;
};

struct sim_file {
	char *path;
	struct buffer content;
	int fd; /* a copy for sys/regular.h, or -1 */
};

enum pace { PACE_INSTANT, PACE_STEPPED, PACE_REAL };

struct world {
	const char *directory;
	uint64_t now_ns;
	uint64_t step_ns; /* of the time that is being added to now_ns */
	uint64_t stalled_until_ns;
	bool woken; /* a descriptor that pmtop waits for has become readable */
	struct table files;
	struct string_list unreadable; /* prefixes of paths */
	VEC(struct sim_cpu) cpus;
	VEC(struct sim_pmu *) pmus;
	VEC(struct thread *) threads;
	struct descriptor_list descriptors;
	struct table users; /* names by uid */
	struct thread *command;
	uint64_t command_lasts_ns, command_ends_ns;

	/* What the script can set by name; all have one type for that reason. */
	long pace, uid, capabilities, paranoid, seccomp_errno;
	long soft_limit, hard_limit, locked_limit, mlock_kb;
	long max_sample_rate, max_precise, no_format_lost, read_ns, list_ns;
	long held_general, held_fixed, silent, no_extended_types, predates_extended_types;
	long nohz_full, switch_ns;
	long refusals[QUANTITIES]; /* an errno */
	long starved[QUANTITIES];
};

extern struct world world;

/* script.c: carries out the commands that are due, and returns the time of the next. */
uint64_t script_run_due(void);

/* A live thread, or NULL. */
struct thread *world_thread(pid_t tid);
void world_exit(struct thread *thread);

/* command.c: ends the command if that is due, and otherwise returns when it will be. */
uint64_t command_run_due(void);

/* time.c. It stops early once pmtop is woken, unless that is stalled. */
void world_advance(uint64_t until_ns);
/* Time passes while pmtop does something other than wait. */
void world_stall(uint64_t ns);
int world_first_cpu(void);
bool group_is_counting(const struct descriptor *leader);
/* Whether it was opened on the thread, or inherited by it. */
bool descriptor_follows(const struct descriptor *descriptor, const struct thread *thread);
bool mode_is_excluded(const struct descriptor *descriptor, bool kernel);
/* What the event counts in each second that a thread spends in the stack. */
double rate_seen(const struct descriptor *descriptor, const struct stack *stack);
/* Takes counters for a whole group, or returns false. */
bool counters_take(struct counters *left, const struct descriptor *leader);
/* Whether a group on pmtop itself, which runs on the first CPU, fits beside that CPU's own. */
bool group_runs_at_once(const struct descriptor *leader);
const struct sim_pmu *group_core_pmu(const struct descriptor *leader);

/* overflow.c: notes the samples of a step, and then writes them in order of time. */
void overflow_count(struct descriptor *descriptor, const struct thread *thread, int cpu,
		    const struct stack *stack, double ns);
void overflow_flush(void);
void overflow_forget(struct descriptor *descriptor);

/* records.c */
#define SAMPLE_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)
void record_sample(const struct origin *origin, const struct stack *stack, uint64_t period);
/* THROTTLE or UNTHROTTLE. */
void record_throttle(const struct origin *origin, uint32_t type);
/* FORK or EXIT. */
void record_task(const struct thread *thread, uint32_t type);
void record_comm(const struct thread *thread, uint16_t misc);
void record_exec(const struct thread *thread);
void record_encode_lost(struct buffer *record, const struct origin *origin, uint64_t lost);

/* ring.c: a record that does not fit is counted as lost. */
void ring_write(const struct origin *origin, const struct buffer *record);

/* perf.c: an open event, or NULL; and whether poll would report POLLHUP for it. */
struct descriptor *world_descriptor(int fd);
bool descriptor_has_hung_up(const struct descriptor *descriptor);

/* log.c: the format gives members of a JSON object. */
void log_call(const char *format, ...) PRINTF_LIKE(1, 2);
/* regular.c: shows a file's new content to those who have it open. */
void regular_update(const struct sim_file *file);

bool world_is_out_of_descriptors(void);
void world_forget_timer(int fd);
bool pmu_covers(const struct sim_pmu *pmu, int cpu);

/* proc.c: the files that change as time passes. False if the path is not one of them. */
bool proc_generate(const char *path, struct buffer *out);
bool proc_list(const char *path, struct id_list *out);
/* The thread whose directory holds the path, or NULL. */
const struct thread *proc_owner(const char *path);

struct usage {
	double user_ns, kernel_ns, unaccounted_ns;
	int threads; /* that live */
};

struct usage process_usage(const struct thread *member);

static inline bool stack_is_in_kernel(const struct stack *stack)
{
	return stack->frames.items[0] >= KERNEL_START;
}

/* It differs from process to process, as with address space randomization. */
static inline uint64_t program_start(const struct thread *thread)
{
	return UINT64_C(0x550000000000) + (uint64_t)thread->pid * MAPPING_SIZE;
}
