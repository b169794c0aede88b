/* The parts of /proc that follow from the threads and the CPUs. */
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/units.h"
#include "sim/world.h"

static long ticks(double ns)
{
	return (long)(round(ns) * (double)sysconf(_SC_CLK_TCK) / (double)NS_PER_S);
}

static void print_cpu(struct buffer *out, const struct sim_cpu *cpu)
{
	buffer_printf(out, " %ld 0 %ld %ld 0 0 0 0 0 0\n", ticks(cpu->user_ns),
		      ticks(cpu->kernel_ns), ticks(fmax(cpu->idle_ns, 0)));
}

static void print_cpus(struct buffer *out)
{
	struct sim_cpu sum = { 0 };

	vec_foreach (cpu, &world.cpus) {
		sum.user_ns += cpu->user_ns;
		sum.kernel_ns += cpu->kernel_ns;
		sum.idle_ns += cpu->idle_ns;
	}
	buffer_puts(out, "cpu ");
	print_cpu(out, &sum);
	vec_foreach (cpu, &world.cpus) {
		if (cpu->online) {
			buffer_printf(out, "cpu%td", cpu - world.cpus.items);
			print_cpu(out, cpu);
		}
	}
}

struct usage process_usage(const struct thread *member)
{
	struct usage sum = { 0 };
	const struct thread *leader = member->tid == member->pid ? member : member->creator;

	vec_foreach (each, &world.threads) {
		const struct thread *thread = *each;

		if (thread == leader || (thread->creator == leader && thread->pid == member->pid)) {
			sum.user_ns += thread->user_ns;
			sum.kernel_ns += thread->kernel_ns;
			sum.unaccounted_ns += thread->unaccounted_ns;
			sum.threads += !thread->exited;
		}
	}
	return sum;
}

static void print_stat(struct buffer *out, const struct thread *thread, bool whole_process)
{
	struct usage usage = process_usage(thread);

	buffer_printf(out,
		      "%d (%s) %c %d %d %d 0 -1 0 0 0 0 0 %ld %ld 0 0 20 0 %d 0 %ld "
		      "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 17 %d 0 0 0 0 0\n",
		      thread->tid, thread->comm, thread->shares.count ? 'R' : 'S', thread->ppid,
		      thread->pid, thread->pid,
		      ticks(whole_process ? usage.user_ns : thread->user_ns),
		      ticks(whole_process ? usage.kernel_ns : thread->kernel_ns), usage.threads,
		      ticks((double)(BOOT_NS + thread->born_ns)),
		      thread->shares.count ? thread->shares.items[0].cpu : 0);
}

static void print_status(struct buffer *out, const struct thread *thread)
{
	uid_t id = thread->uid;

	buffer_printf(
		out,
		"Name:\ttask\nState:\t%c\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\nUid:\t%u\t%u\t%u\t%u\n"
		"Gid:\t%u\t%u\t%u\t%u\nThreads:\t%d\nvoluntary_ctxt_switches:\t%.0f\n"
		"nonvoluntary_ctxt_switches:\t0\n",
		thread->shares.count ? 'R' : 'S', thread->pid, thread->tid, thread->ppid, id, id,
		id, id, id, id, id, id, process_usage(thread).threads, thread->switches);
}

static void print_mapping(struct buffer *out, uint64_t start, uint64_t inode, const char *path)
{
	buffer_printf(out, "%" PRIx64 "-%" PRIx64 " r-xp 00000000 00:00 %" PRIu64 " %s\n", start,
		      start + MAPPING_SIZE, inode, path);
}

static void print_maps(struct buffer *out, const struct thread *thread)
{
	const struct thread *first = thread->tid == thread->pid ? thread : thread->creator;

	print_mapping(out, program_start(first), first->inode, first->program);
	print_mapping(out, JIT_START, 0, "");
}

/* Moves past a prefix and the id of a live thread. */
static const struct thread *take_thread(const char **path, const char *prefix)
{
	char *end;

	if (strncmp(*path, prefix, strlen(prefix)) != 0)
		return NULL;

	const struct thread *thread = world_thread((pid_t)strtol(*path + strlen(prefix), &end, 10));

	if (thread)
		*path = end;
	return thread;
}

const struct thread *proc_owner(const char *path)
{
	return take_thread(&path, "/proc/");
}

static bool generate_task_file(const char *path, struct buffer *out)
{
	const struct thread *process = take_thread(&path, "/proc/");
	const struct thread *task = process ? take_thread(&path, "/task/") : NULL;
	const struct thread *thread = task ? task : process;

	if (!thread || thread->pid != process->pid)
		return false;
	if (!strcmp(path, "/stat"))
		print_stat(out, thread, !task);
	else if (!strcmp(path, "/status"))
		print_status(out, thread);
	else if (!strcmp(path, "/schedstat"))
		buffer_printf(out, "%.0f 0 %.0f\n",
			      fmax(thread->user_ns + thread->kernel_ns - thread->unaccounted_ns, 0),
			      thread->switches);
	else if (!strcmp(path, "/io"))
		buffer_puts(out, "read_bytes: 0\nwrite_bytes: 0\n");
	else if (!strcmp(path, "/maps"))
		print_maps(out, thread);
	else if (!strcmp(path, "/comm"))
		buffer_printf(out, "%s\n", thread->comm);
	else if (!strcmp(path, "/cmdline"))
		buffer_add(out, thread->cmdline, strlen(thread->cmdline) + 1);
	else if (!strcmp(path, "/cgroup"))
		buffer_printf(out, "0::%s\n", thread->cgroup);
	else
		return false;
	return true;
}

bool proc_generate(const char *path, struct buffer *out)
{
	if (strcmp(path, "/proc/stat") != 0)
		return generate_task_file(path, out);
	print_cpus(out);
	return true;
}

bool proc_list(const char *path, struct id_list *out)
{
	const struct thread *process = take_thread(&path, "/proc/");

	if (strcmp(path, process ? "/task" : "/proc") != 0)
		return false;
	vec_foreach (thread, &world.threads)
		if (!(*thread)->exited &&
		    (*thread)->pid == (process ? process->pid : (*thread)->tid))
			id_list_add(out, (*thread)->tid);
	return true;
}
