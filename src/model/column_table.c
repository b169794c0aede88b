#include "model/column_table.h"

#include <strings.h>

#include "base/nls.h"
#include "model/metric.h"

static struct cell number_or_nothing(int number, const struct row *row)
{
	if (number != NO_ID)
		return cell_exact(number);
	return (struct cell){ .state = row->id.kind ? VALUE_NOT_COUNTED : VALUE_ABSENT };
}

static struct cell number_or_null(int number)
{
	return number == NO_ID ? (struct cell){ .state = VALUE_NOT_COUNTED } : cell_exact(number);
}

static struct cell text_or_nothing(const char *text)
{
	return (struct cell){ .state = text ? VALUE_EXACT : VALUE_ABSENT, .text = text };
}

/* A row's own name, or [other] or [idle]. */
static struct cell title(const struct row *row, const char *name)
{
	return text_or_nothing(row->id.kind ? row_kind_name(row->id.kind) : name);
}

#define DEFINE_IDENTITY(name, result)                                                         \
	static struct cell id_##name(const struct column *column UNUSED,                      \
				     const struct frame *frame UNUSED, const struct row *row) \
	{                                                                                     \
		return result;                                                                \
	}

/* clang-format off */
DEFINE_IDENTITY(cpu, number_or_nothing(row->id.cpu, row))
DEFINE_IDENTITY(core, number_or_nothing(row->id.core, row))
DEFINE_IDENTITY(socket, number_or_nothing(row->id.socket, row))
DEFINE_IDENTITY(node, number_or_nothing(row->id.node, row))
DEFINE_IDENTITY(core_type, text_or_nothing(row->id.core_type))
DEFINE_IDENTITY(pid, number_or_nothing(row->id.pid, row))
DEFINE_IDENTITY(tid, number_or_nothing(row->id.tid, row))
DEFINE_IDENTITY(ppid, number_or_nothing(row->id.ppid, row))
DEFINE_IDENTITY(user, text_or_nothing(row->id.user))
DEFINE_IDENTITY(tasks, number_or_nothing(row->tasks.amount ? (int)row->tasks.amount : NO_ID, row))
DEFINE_IDENTITY(exited, number_or_nothing(row->id.exited, row))
DEFINE_IDENTITY(task_state, text_or_nothing(row->id.state[0] ? row->id.state : NULL))
DEFINE_IDENTITY(comm, title(row, row->id.comm))
DEFINE_IDENTITY(cmdline, title(row, row->id.cmdline ? row->id.cmdline : row->id.comm))
DEFINE_IDENTITY(cgroup, row->id.scope == SCOPE_CGROUP ? title(row, row->id.cgroup)
						      : text_or_nothing(row->id.cgroup))
DEFINE_IDENTITY(cgroup_label, title(row, row->id.cgroup_label ? row->id.cgroup_label
							       : row->id.cgroup))
DEFINE_IDENTITY(mode, text_or_nothing(!row->id.dso ? NULL : row->id.kernel ? "k" : "u"))
DEFINE_IDENTITY(dso, title(row, row->id.dso))
DEFINE_IDENTITY(symbol, title(row, row->id.symbol))
DEFINE_IDENTITY(inlined, number_or_nothing(row->id.inlined, row))
DEFINE_IDENTITY(id, number_or_nothing(row->id.call_id, row))
DEFINE_IDENTITY(parent, number_or_null(row->id.call_parent))
DEFINE_IDENTITY(address, text_or_nothing(row->id.address))
DEFINE_IDENTITY(file, text_or_nothing(row->id.file))
DEFINE_IDENTITY(line, number_or_nothing(row->id.line, row))
DEFINE_IDENTITY(text, text_or_nothing(row->id.text))

#define IN(scope) SCOPE_BIT(SCOPE_##scope)
#define PLACE_SCOPES (IN(LINE) | IN(INSTRUCTION))

#define IDENTITY(name, title, format_, width_, priority_, scopes_, ...)				\
	{ .key = #name, .heading = title, .kind = COLUMN_IDENTITY, .format = FORMAT_##format_,	\
	  .width = width_, .priority = priority_, .scopes = scopes_, .compute = id_##name,	\
	  .event = NO_ID, .divisor = NO_ID, __VA_ARGS__ }
#define FIGURE(name, title, format_, width_, priority_, ...)					\
	{ .key = name, .heading = title, .kind = COLUMN_METRIC, .format = FORMAT_##format_,	\
	  .width = width_, .priority = priority_, __VA_ARGS__ }
#define COMPUTED(function, scopes_)								\
	.compute = function, .scopes = scopes_, .event = NO_ID, .divisor = NO_ID
#define QUANTITY(index, scopes_)								\
	COMPUTED(metric_quantity, scopes_), .quantity = QUANTITY_##index
#define OPTIONAL(index, scopes_)								\
	QUANTITY(index, scopes_), .needs = QUANTITY_BIT(index)
#define STALL(index, scopes_)									\
	OPTIONAL(index, scopes_), .sense = SENSE_HIGH_IS_BAD
#define LEVEL(index, scopes_)									\
	OPTIONAL(index, scopes_), .is_stored = true
#define OF_CAPACITY(index)									\
	COMPUTED(metric_of_capacity, IN(ALL) | CPU_SCOPES), .quantity = QUANTITY_##index,	\
	.needs = QUANTITY_BIT(index), .sense = SENSE_HIGH_IS_BAD
#define TASK_TIME(index)									\
	COMPUTED(metric_amount, TASK_SCOPES), .quantity = QUANTITY_##index,			\
	.needs = QUANTITY_BIT(LIFETIME), .is_stored = true
#define RATIO(above, below, times, sense_)							\
	.compute = metric_ratio, .scopes = EVERY_SCOPE, .is_ratio = true, .factor = times,	\
	.event = ROLE_##above, .divisor = ROLE_##below, .sense = SENSE_##sense_
#define FORMULA(sense_)										\
	COMPUTED(metric_formula, COUNTED_SCOPES), .is_ratio = true, .sense = SENSE_##sense_

const struct column column_table[] = {
	IDENTITY(cpu, "CPU", INTEGER, 4, 250, IN(CPU),
		 .help = N_("The logical CPU's number.")),
	IDENTITY(node, "NODE", INTEGER, 4, 250, IN(CPU) | IN(NODE),
		 .help = N_("The NUMA node's number.")),
	IDENTITY(socket, "SOCK", INTEGER, 4, 249, IN(CPU) | IN(CORE) | IN(SOCKET),
		 .help = N_("The socket's number.")),
	IDENTITY(core, "CORE", INTEGER, 4, 250, IN(CPU) | IN(CORE),
		 .help = N_("The physical core's number within its socket.")),
	IDENTITY(core_type, "TYPE", TEXT, 4, 85, IN(CPU) | IN(CORE),
		 .help = N_("The kind of core, on a machine that has several.")),
	IDENTITY(pid, "PID", INTEGER, 7, 240, PID_SCOPES,
		 .help = N_("The process id.")),
	IDENTITY(tid, "TID", INTEGER, 7, 245, IN(THREAD),
		 .help = N_("The thread id.")),
	IDENTITY(ppid, "PPID", INTEGER, 7, 0, PID_SCOPES,
		 .help = N_("The parent's process id.")),
	IDENTITY(user, "USER", TEXT, 8, 55, PID_SCOPES,
		 .help = N_("The user whom the task runs as.")),
	IDENTITY(tasks, "TASKS", INTEGER, 5, 65, IN(PROCESS) | IN(COMM) | IN(CGROUP),
		 .help = N_("How many threads that ran are added up in the row.")),
	IDENTITY(id, "ID", INTEGER, 6, 0, IN(CALL),
		 .help = N_("The call's number in this tree.")),
	IDENTITY(parent, "PARENT", INTEGER, 6, 0, IN(CALL),
		 .help = N_("The number of the call above it in the tree.")),

	FIGURE("total_pct", "TOTAL%", PERCENT, 6, 199, COMPUTED(metric_total, INCLUSIVE_SCOPES),
	       .help = N_("The part of the first event with this code anywhere on the stack.")),
	FIGURE("share_pct", "SHARE%", PERCENT, 6, 200, COMPUTED(metric_share, EVERY_SCOPE & ~IN(ALL)),
	       .help = N_("The row's part of the first event, or without a PMU of CPU time.")),
	FIGURE("samples", "SAMPLES", SI, 7, 68, COMPUTED(metric_samples, EVERY_SCOPE),
	       .help = N_("How many samples of the first event fell in the row.")),
	FIGURE("busy_pct", "BUSY%", PERCENT, 5, 150, COMPUTED(metric_busy, IN(ALL) | CPU_SCOPES),
	       .help = N_("The share of the time that the CPUs were not idle, from 0 to 100.")),
	FIGURE("cpu_pct", "CPU%", PERCENT, 5, 150, QUANTITY(CPU_TIME, COUNTED_SCOPES),
	       .help = N_("Time on a CPU over the interval; 100 is one whole CPU.")),
	FIGURE("sys_pct", "SYS%", PERCENT, 5, 39, QUANTITY(SYS_TIME, COUNTED_SCOPES),
	       .help = N_("Time in the kernel over the interval; 100 is one whole CPU.")),
	FIGURE("cpu_ns", "CPUTIME", DURATION, 7, 149, TASK_TIME(CPU_TIME),
	       .help = N_("The time that a command's task spent on a CPU.")),
	FIGURE("user_ns", "UTIME", DURATION, 6, 130, COMPUTED(metric_user_time, TASK_SCOPES),
	       .needs = QUANTITY_BIT(LIFETIME),
	       .help = N_("The part of that time in user mode.")),
	FIGURE("sys_ns", "STIME", DURATION, 6, 130, TASK_TIME(SYS_TIME),
	       .help = N_("The part of that time in the kernel.")),
	FIGURE("lifetime_ns", "LIFE", DURATION, 6, 131, LEVEL(LIFETIME, PID_SCOPES),
	       .help = N_("How long a command's task has lived.")),
	FIGURE("wait_pct", "WAIT%", PERCENT, 5, 120, STALL(WAIT, COUNTED_SCOPES),
	       .help = N_("Time runnable but not running, over the interval; 100 is one thread.")),
	FIGURE("disk_wait_pct", "DISK%", PERCENT, 5, 77, STALL(DISK_WAIT, IN(ALL) | TASK_SCOPES),
	       .help = N_("Time in uninterruptible sleep, as for a disk; 100 is one thread.")),
	FIGURE("throttled_pct", "THROT%", PERCENT, 6, 78, STALL(THROTTLED, IN(ALL) | TASK_SCOPES),
	       .help = N_("The part of the interval in which a cgroup's CPU quota held it back.")),
	FIGURE("voluntary_rate", "VOL/s", SI, 5, 73, OPTIONAL(VOLUNTARY, IN(ALL) | TASK_SCOPES),
	       .help = N_("Switches a second in which a task went to sleep.")),
	FIGURE("involuntary_rate", "INVOL/s", SI, 7, 73, OPTIONAL(INVOLUNTARY, IN(ALL) | TASK_SCOPES),
	       .help = N_("Switches a second in which a task was preempted, or yielded.")),
	FIGURE("cpu_pressure_pct", "PSIcpu", PERCENT, 6, 72, STALL(CPU_PRESSURE, IN(ALL) | IN(CGROUP)),
	       .help = N_("The part of the interval in which some task waited for a CPU.")),
	FIGURE("memory_pressure_pct", "PSImem", PERCENT, 6, 72,
	       STALL(MEMORY_PRESSURE, IN(ALL) | IN(CGROUP)),
	       .help = N_("The part of the interval in which some task waited for memory.")),
	FIGURE("io_pressure_pct", "PSIio", PERCENT, 5, 72, STALL(IO_PRESSURE, IN(ALL) | IN(CGROUP)),
	       .help = N_("The part of the interval in which some task waited for storage.")),
	FIGURE("iowait_pct", "WA%", PERCENT, 4, 77, OF_CAPACITY(IOWAIT),
	       .help = N_("The share of the time that the CPUs were idle with I/O pending.")),
	FIGURE("steal_pct", "ST%", PERCENT, 4, 76, OF_CAPACITY(STEAL),
	       .help = N_("The share of the CPUs' time that the hypervisor took away.")),
	FIGURE("ghz", "GHz", RATIO, 5, 75, COMPUTED(metric_ghz, COUNTED_SCOPES), .is_ratio = true,
	       .help = N_("Cycles over time; a CPU's time includes idle, so an idle CPU reads low.")),
	FIGURE("user_ghz", "GHz:u", RATIO, 5, 75, COMPUTED(metric_ghz, COUNTED_SCOPES),
	       .is_ratio = true,
	       .help = N_("User-mode cycles over all CPU time: a lower bound for the frequency.")),
	FIGURE("busy_ghz", "BzyGHz", RATIO, 6, 47, FORMULA(NEUTRAL),
	       .help = N_("The clock frequency while not idle.")),
	FIGURE("ipc", "IPC", RATIO, 5, 140, RATIO(INSTRUCTIONS, CYCLES, 1, LOW_IS_BAD),
	       .help = N_("Instructions per cycle; under 1, the CPU is mostly waiting.")),
	FIGURE("cache_miss_pct", "MISS%", PERCENT, 5, 100,
	       RATIO(CACHE_MISSES, CACHE_REFERENCES, 100, HIGH_IS_BAD),
	       .help = N_("Cache misses over references, at the level that the heading names.")),
	FIGURE("cache_mpki", "MPKI", RATIO, 5, 60,
	       RATIO(CACHE_MISSES, INSTRUCTIONS, 1000, HIGH_IS_BAD),
	       .help = N_("Cache misses per 1,000 instructions.")),
	FIGURE("branch_miss_pct", "BRMISS%", PERCENT, 5, 100,
	       RATIO(BRANCH_MISSES, BRANCHES, 100, HIGH_IS_BAD),
	       .help = N_("Mispredicted branches over all branches.")),
	FIGURE("l1d_miss_pct", "L1DMISS%", PERCENT, 5, 98,
	       RATIO(L1D_MISSES, L1D_LOADS, 100, HIGH_IS_BAD),
	       .help = N_("Loads that missed the first-level data cache, over all loads.")),
	FIGURE("llc_miss_pct", "LLCMISS%", PERCENT, 5, 99,
	       RATIO(LLC_MISSES, LLC_LOADS, 100, HIGH_IS_BAD),
	       .help = N_("Loads that missed the last-level cache, over those that reached it.")),
	FIGURE("dtlb_miss_pct", "DTLBMISS%", PERCENT, 5, 97,
	       RATIO(DTLB_MISSES, DTLB_LOADS, 100, HIGH_IS_BAD),
	       .help = N_("Loads that missed the data TLB, over all loads; on AMD Zen, stores too.")),
	FIGURE("retiring_pct", "RET%", PERCENT, 5, 110, FORMULA(LOW_IS_BAD),
	       .help = N_("Pipeline slots that did useful work.")),
	FIGURE("bad_spec_pct", "SPEC%", PERCENT, 5, 107, FORMULA(HIGH_IS_BAD),
	       .help = N_("Pipeline slots lost to work that was thrown away.")),
	FIGURE("frontend_pct", "FE%", PERCENT, 5, 108, FORMULA(HIGH_IS_BAD),
	       .help = N_("Pipeline slots that waited for instructions to be fetched and decoded.")),
	FIGURE("backend_pct", "BE%", PERCENT, 5, 109, FORMULA(HIGH_IS_BAD),
	       .help = N_("Pipeline slots that waited for memory or an execution unit.")),
	FIGURE("smt_pct", "SMT%", PERCENT, 5, 106, FORMULA(NEUTRAL),
	       .help = N_("Pipeline slots that went to the core's other thread.")),
	FIGURE("stall_frontend_pct", "FESTALL%", PERCENT, 5, 108, FORMULA(HIGH_IS_BAD),
	       .help = N_("Cycles stalled for want of instructions.")),
	FIGURE("stall_backend_pct", "BESTALL%", PERCENT, 5, 109, FORMULA(HIGH_IS_BAD),
	       .help = N_("Cycles stalled on memory or an execution unit.")),
	FIGURE("watts", "WATTS", RATIO, 6, 145, COMPUTED(metric_formula, IN(ALL) | CPU_SCOPES),
	       .help = N_("The power that the package draws.")),
	FIGURE("core_watts", "CoreW", RATIO, 6, 96, COMPUTED(metric_formula, IN(ALL) | CPU_SCOPES),
	       .help = N_("The part of that power that the cores draw.")),
	FIGURE("ram_watts", "RamW", RATIO, 6, 95, COMPUTED(metric_formula, IN(ALL) | CPU_SCOPES),
	       .help = N_("The power that the package's memory draws.")),
	FIGURE("runnable", "R", INTEGER, 3, 76, LEVEL(RUNNABLE, IN(ALL)),
	       .help = N_("Threads that run or wait for a CPU at the interval's end, less pmtop.")),
	FIGURE("blocked", "B", INTEGER, 3, 76, LEVEL(BLOCKED, IN(ALL)),
	       .help = N_("Threads that wait for I/O at the interval's end.")),
	FIGURE("free_bytes", "FREE", SI, 5, 79, LEVEL(FREE, IN(ALL)),
	       .help = N_("Bytes of memory that are not in use, even as a cache.")),
	FIGURE("cache_bytes", "CACHE", SI, 5, 76, LEVEL(CACHE, IN(ALL) | IN(CGROUP)),
	       .help = N_("Bytes in the page cache and in the kernel's reclaimable caches.")),
	FIGURE("swap_bytes", "SWAP", SI, 5, 76, LEVEL(SWAP, IN(ALL) | IN(CGROUP)),
	       .help = N_("Bytes of swap space in use.")),
	FIGURE("rss_bytes", "RSS", SI, 5, 101, LEVEL(RSS, IN(ALL) | PID_SCOPES | IN(CGROUP)),
	       .help = N_("Bytes of resident memory; for a thread, its process's.")),
	FIGURE("swap_in_rate", "SI/s", SI, 5, 38, OPTIONAL(SWAP_IN, IN(ALL)),
	       .help = N_("Bytes swapped in each second.")),
	FIGURE("swap_out_rate", "SO/s", SI, 5, 38, OPTIONAL(SWAP_OUT, IN(ALL)),
	       .help = N_("Bytes swapped out each second.")),
	FIGURE("read_rate", "READ/s", SI, 6, 78, OPTIONAL(READ, IN(ALL) | TASK_SCOPES),
	       .help = N_("Bytes read from storage each second.")),
	FIGURE("write_rate", "WRITE/s", SI, 7, 78, OPTIONAL(WRITE, IN(ALL) | TASK_SCOPES),
	       .help = N_("Bytes written to storage each second; for a task, when it dirties them.")),
	FIGURE("running_pct", "MUX%", COVERAGE, 4, 70, COMPUTED(metric_running, COUNTED_SCOPES),
	       .is_ratio = true, .sense = SENSE_LOW_IS_BAD,
	       .help = N_("The least time that any event had a counter; under 100, counts are scaled.")),

	IDENTITY(task_state, "S", TEXT, 1, 74, PID_SCOPES,
		 .needs = QUANTITY_BIT(RSS) | QUANTITY_BIT(DISK_WAIT),
		 .help = N_("The task's state: R runnable, S asleep, D uninterruptible, T stopped.")),
	IDENTITY(exited, "EXITED", FLAG, 6, 0, PID_SCOPES,
		 .help = N_("Whether the task has ended.")),
	IDENTITY(mode, "K/U", TEXT, 3, 66, CODE_SCOPES & ~IN(STACK),
		 .help = N_("k for the kernel's code, u for a program's.")),
	IDENTITY(dso, "OBJECT", TEXT, 18, 90, CODE_SCOPES & ~IN(STACK),
		 .help = N_("The program, library or kernel module that holds the code.")),
	IDENTITY(inlined, "INLINED", FLAG, 7, 0, IN(SYMBOL) | TREE_SCOPES,
		 .help = N_("Whether the compiler put the function's code into its caller.")),
	IDENTITY(file, "FILE", TEXT, 16, 0, PLACE_SCOPES,
		 .help = N_("The source file's path.")),
	IDENTITY(line, "LINE", INTEGER, 5, 241, PLACE_SCOPES,
		 .help = N_("The line's number in the source file.")),
	IDENTITY(address, "ADDRESS", TEXT, 8, 0, IN(SYMBOL) | TREE_SCOPES | IN(INSTRUCTION),
		 .help = N_("Where the instruction is or the function starts, as objdump has it.")),
	IDENTITY(symbol, "SYMBOL", TEXT, 16, 255, CODE_SCOPES & ~IN(DSO), .stretches = true,
		 .help = N_("The function, or the offset where no symbol covers the address.")),
	IDENTITY(text, "TEXT", TEXT, 16, 254, PLACE_SCOPES, .stretches = true,
		 .help = N_("The line of source, or the instruction.")),
	IDENTITY(cgroup, "CGROUP", TEXT, 24, 0, PID_SCOPES | IN(CGROUP), .stretches = true,
		 .help = N_("The control group's path.")),
	IDENTITY(cgroup_label, "UNIT", TEXT, 18, 255, IN(CGROUP), .stretches = true,
		 .help = N_("The systemd unit or container, or else the control group's path.")),
	IDENTITY(comm, "COMMAND", TEXT, 15, 255, PID_SCOPES | IN(COMM), .stretches = true,
		 .help = N_("The task's latest name.")),
	IDENTITY(cmdline, "CMDLINE", TEXT, 12, 0, PID_SCOPES, .stretches = true,
		 .help = N_("The process's full command line.")),
};
/* clang-format on */

const size_t column_table_size = ARRAY_SIZE(column_table);

const struct frame_key frame_keys[FRAME_KEY_COUNT] = {
	{ "timestamp", N_("When the interval ended, in UTC.") },
	{ "time", N_("The same in seconds from the start.") },
	{ "interval", N_("Its length in seconds.") },
	{ "type", N_("row for an interval, run for one of -r, or total.") },
	{ "scope", N_("What the row stands for, such as cpu or process.") },
	{ PARTIAL_KEYS, N_("In CSV, the keys whose figures lack a part.") },
};

bool key_is_of_frame(const char *key)
{
	for (size_t i = 0; i < FRAME_KEY_COUNT; i++)
		if (!strcasecmp(frame_keys[i].key, key))
			return true;
	return false;
}

/* The list is closed: a later key must give way to a column that a user has had all along. */
bool column_key_is_reserved(const char *key)
{
	static const char keys[] =
		" type frame time timestamp interval scope events kind birth runs records changes"
		" cut_short tasks_exited cpu_ns cpu_state sys_ns sys_state capacity_ns cpu node socket"
		" core core_type pid tid ppid user tasks exited mode dso symbol cgroup cgroup_label"
		" comm cmdline share_pct samples busy_pct cpu_pct sys_pct ghz user_ghz busy_ghz ipc"
		" cache_miss_pct cache_mpki branch_miss_pct l1d_miss_pct llc_miss_pct dtlb_miss_pct"
		" retiring_pct bad_spec_pct frontend_pct backend_pct smt_pct stall_frontend_pct"
		" stall_backend_pct watts core_watts ram_watts running_pct ";
	AUTO_FREE char *word = xasprintf(" %s ", key);

	return strstr(keys, word);
}

quantity_set column_key_needs(const char *key)
{
	for (size_t i = 0; i < column_table_size; i++)
		if (!strcasecmp(column_table[i].key, key) ||
		    !strcasecmp(column_table[i].heading, key))
			return column_table[i].needs;
	return 0;
}
