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
	struct id_list cpus; /* empty for all */
	VEC(struct sim_event) events;
};

struct share {
	int cpu;
	double fraction;
};

struct thread {
	pid_t pid, tid, ppid;
	uid_t uid;
	const struct thread *creator;
	char *comm, *cmdline, *cgroup;
	uint64_t born_ns;
	bool exited;
	VEC(struct share) shares;
	double kernel_part;
	double rates[QUANTITIES]; /* for each second on a CPU */
	double user_ns, kernel_ns, switches;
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
};

struct sim_file {
	char *path, *content;
};

enum pace { PACE_INSTANT, PACE_STEPPED, PACE_REAL };

struct world {
	const char *directory;
	uint64_t now_ns;
	uint64_t stalled_until_ns;
	struct table files;
	struct string_list unreadable; /* prefixes of paths */
	VEC(struct sim_cpu) cpus;
	VEC(struct sim_pmu *) pmus;
	VEC(struct thread *) threads;
	struct descriptor_list descriptors;
	struct table users; /* names by uid */

	/* What the script can set by name; all have one type for that reason. */
	long pace, uid, capabilities, paranoid, seccomp_errno;
	long soft_limit, hard_limit, locked_limit;
	long held_general, held_fixed, silent, no_extended_types;
	long refusals[QUANTITIES]; /* an errno */
	long starved[QUANTITIES];
};

extern struct world world;

/* script.c: carries out the commands that are due, and returns the time of the next. */
uint64_t script_run_due(void);

/* time.c */
void world_advance(uint64_t until_ns);
/* Takes counters for a whole group, or returns false. */
bool counters_take(struct counters *left, const struct descriptor *leader);
/* Whether a group on pmtop itself, which runs on the first CPU, fits beside that CPU's own. */
bool group_runs_at_once(const struct descriptor *leader);
const struct sim_pmu *group_core_pmu(const struct descriptor *leader);

/* A live thread, or NULL. */
struct thread *world_thread(pid_t tid);
bool world_is_out_of_descriptors(void);
void world_forget_timer(int fd);
bool pmu_covers(const struct sim_pmu *pmu, int cpu);

/* proc.c: the files that change as time passes. False if the path is not one of them. */
bool proc_generate(const char *path, struct buffer *out);
bool proc_list(const char *path, struct id_list *out);
/* The thread whose directory holds the path, or NULL. */
const struct thread *proc_owner(const char *path);

struct usage {
	double user_ns, kernel_ns;
	int threads; /* that live */
};

struct usage process_usage(const struct thread *member);
