#include "count/cpu_times.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"
#include "sys/attribute.h"
#include "sys/fs.h"
#include "task/proc.h"

struct ticks {
	uint64_t busy, kernel, idle;
	uint64_t iowait, stolen; /* parts of idle, and of busy */
};

/* The columns of a line. Guest time follows them, but is already part of user time. */
enum column_of_stat { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, STAT_COLUMNS };

static struct ticks parse_ticks(char *text)
{
	uint64_t column[STAT_COLUMNS];

	for (size_t i = 0; i < STAT_COLUMNS; i++)
		column[i] = strtoull(text, &text, 10);

	uint64_t kernel = column[SYSTEM] + column[IRQ] + column[SOFTIRQ];

	return (struct ticks){ .busy = column[USER] + column[NICE] + column[STEAL] + kernel,
			       .kernel = kernel,
			       .idle = column[IDLE] + column[IOWAIT],
			       .iowait = column[IOWAIT],
			       .stolen = column[STEAL] };
}

static struct quantity share_of(uint64_t whole_ns, uint64_t part, uint64_t whole)
{
	if (!whole)
		return NOT_COUNTED;
	return (struct quantity){ (uint64_t)((double)whole_ns * (double)part / (double)whole),
				  VALUE_EXACT };
}

static void update_cpu(struct table *last_ticks, quantity_set wanted, struct frame *frame, int cpu,
		       struct ticks now)
{
	struct identity id = identity_of(SCOPE_CPU);
	struct ticks *last = table_get(last_ticks, (uint64_t)cpu);

	if (!last) {
		last = xcalloc(1, sizeof(*last));
		*last = now;
		table_add(last_ticks, (uint64_t)cpu, last);
	}
	id.cpu = cpu;

	struct row *row = frame_find(frame, &id);
	/* Idle and I/O wait time can step backwards. */
	uint64_t busy = excess(now.busy, last->busy), all = busy + excess(now.idle, last->idle);

	if (row && row->capacity.amount) {
		row->cpu_time = share_of(row->capacity.amount, busy, all);
		row->sys_time =
			share_of(row->capacity.amount, excess(now.kernel, last->kernel), all);
		if (wanted & QUANTITY_BIT(IOWAIT))
			row->iowait =
				share_of(row->capacity.amount,
					 MIN(excess(now.iowait, last->iowait), all - busy), all);
		if (wanted & QUANTITY_BIT(STEAL))
			row->stolen = share_of(row->capacity.amount,
					       excess(now.stolen, last->stolen), all);
	}
	*last = now;
}

/* Moves to the number of the next CPU. */
static char *next_cpu(char *text)
{
	static const char label[] = "\ncpu";

	while ((text = strstr(text, label))) {
		text += strlen(label);
		if (isdigit((unsigned char)*text))
			break;
	}
	return text;
}

static bool stat_is_mounted_over(void)
{
	struct stat file, directory;

	return !sys_stat(&file, "/proc/stat") && !sys_stat(&directory, "/proc/self") &&
	       file.st_dev != directory.st_dev;
}

/* lxcfs lists a container's CPUs from 0, whichever they are. Gives none if that cannot be told. */
static void identify_cpus(char *text, struct id_list *out, struct note_list *notes)
{
	AUTO_VEC struct id_list online = { 0 };
	size_t listed = 0, allowed_online = 0;

	while ((text = next_cpu(text)))
		listed++;
	sys_read_online_cpus(&online);
	task_read_own_cpus(out);
	vec_foreach (cpu, out)
		allowed_online += id_list_has(&online, *cpu);
	if (listed == online.count && (allowed_online == out->count || allowed_online == listed)) {
		out->count = 0;
		vec_foreach (cpu, &online)
			vec_push(out, *cpu);
		return;
	}
	if (listed != out->count)
		out->count = 0;
	notes_add(notes, "container_cpus",
		  _("/proc/stat is a container's, so some CPUs have no BUSY%%; run pmtop on the "
		    "host"));
}

static struct quantity threads_at(const struct buffer *file, const char *label, uint64_t own)
{
	uint64_t threads;

	return proc_find_number(file, label, &threads) ? quantity_exact(excess(threads, own))
						       : NOT_COUNTED;
}

void cpu_times_read(struct cpu_times *times, quantity_set wanted, struct frame *frame)
{
	AUTO_VEC struct buffer file = { 0 };
	AUTO_VEC struct id_list real = { 0 };
	size_t index = 0;

	if (!times->ticks.count)
		times->is_renumbered = stat_is_mounted_over();
	if (sys_read_file(&file, "/proc/stat"))
		return;
	if (wanted & QUANTITY_BIT(RUNNABLE))
		frame_all(frame)->runnable = threads_at(&file, "procs_running ", 1);
	if (wanted & QUANTITY_BIT(BLOCKED))
		frame_all(frame)->blocked = threads_at(&file, "procs_blocked ", 0);
	if (times->is_renumbered)
		identify_cpus(file.items, &real, &frame->notes);
	for (char *line = file.items; (line = next_cpu(line)); index++) {
		int cpu = (int)strtol(line, &line, 10);

		if (!times->is_renumbered || index < real.count)
			update_cpu(&times->ticks, wanted, frame,
				   times->is_renumbered ? real.items[index] : cpu,
				   parse_ticks(line));
	}
}

void cpu_times_deinit(struct cpu_times *times)
{
	table_foreach (struct ticks *, ticks, &times->ticks)
		free(ticks);
	table_deinit(&times->ticks);
}
