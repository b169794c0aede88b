#include "count/stats/machine.h"

#include <unistd.h>

#include "base/nls.h"
#include "sys/fs.h"
#include "task/proc.h"

#define KIB 1024
/* Of the numbers after a CPU's name in /proc/schedstat. */
#define RUN_DELAY_FIELD 8

bool pressure_read(const char *directory, size_t quantity, const char *suffix, uint64_t *out_ns)
{
	static const char *const resources[] = { "cpu", "memory", "io" };
	static const char label[] = "total=";
	AUTO_VEC struct buffer file = { 0 };
	const char *total = NULL;

	if (!sys_read_file(&file, "%s/%s%s", directory, resources[quantity - QUANTITY_CPU_PRESSURE],
			   suffix))
		total = strstr(buffer_text(&file), label);
	if (total)
		*out_ns = strtoull(total + strlen(label), NULL, 10) * NS_PER_US;
	return total;
}

static void read_pressure(struct machine_stats *stats, quantity_set wanted, struct frame *frame)
{
	for (size_t i = QUANTITY_CPU_PRESSURE; i <= QUANTITY_IO_PRESSURE; i++) {
		struct quantity *out = &frame_all(frame)->quantities[i];
		uint64_t total_ns;

		if (!quantity_is_in(wanted, i))
			continue;
		*out = NOT_COUNTED;
		if (pressure_read("/proc/pressure", i, "", &total_ns))
			*out = quantity_at_most(
				total_growth(&stats->totals[i], stats->round, total_ns),
				frame->interval_ns);
		else if (event_list_stores(frame->events, i))
			notes_add(&frame->notes, "no_pressure",
				  _("the kernel does not account pressure; it needs CONFIG_PSI, "
				    "and perhaps psi=1 on its command line"));
	}
}

static struct quantity kib_at(const struct buffer *file, const char *label)
{
	uint64_t kib;

	return proc_find_number(file, label, &kib) ? quantity_exact(kib * KIB) : NOT_COUNTED;
}

static void read_memory(struct row *all)
{
	AUTO_VEC struct buffer file = { 0 };

	sys_read_file(&file, "/proc/meminfo");
	all->free_bytes = kib_at(&file, "MemFree:");
	all->cache_bytes = kib_at(&file, "Cached:");
	quantity_add(&all->cache_bytes, kib_at(&file, "SReclaimable:"));
	all->swap_bytes = kib_at(&file, "SwapTotal:");
	all->swap_bytes.amount = excess(all->swap_bytes.amount, kib_at(&file, "SwapFree:").amount);
}

static void read_paging(struct machine_stats *stats, struct row *all)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), total;
	const struct {
		size_t quantity;
		const char *label;
		uint64_t unit;
	} lines[] = {
		{ QUANTITY_READ, "pgpgin ", KIB },
		{ QUANTITY_WRITE, "pgpgout ", KIB },
		{ QUANTITY_SWAP_IN, "pswpin ", page },
		{ QUANTITY_SWAP_OUT, "pswpout ", page },
	};
	AUTO_VEC struct buffer file = { 0 };

	sys_read_file(&file, "/proc/vmstat");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		all->quantities[lines[i].quantity] =
			proc_find_number(&file, lines[i].label, &total)
				? total_growth(&stats->totals[lines[i].quantity], stats->round,
					       total * lines[i].unit)
				: NOT_COUNTED;
}

/* The file needs CONFIG_SCHEDSTATS, but this figure does not need the sysctl. */
static void read_run_delays(struct machine_stats *stats, struct frame *frame)
{
	static const char label[] = "\ncpu";
	AUTO_VEC struct buffer file = { 0 };
	struct identity id = identity_of(SCOPE_CPU);

	if (sys_read_file(&file, "/proc/schedstat"))
		return;
	for (char *line = file.items; (line = strstr(line, label));) {
		uint64_t delay_ns = 0;

		id.cpu = (int)strtol(line + strlen(label), &line, 10);
		for (int field = 0; field < RUN_DELAY_FIELD; field++)
			delay_ns = strtoull(line, &line, 10);

		struct row *row = frame_find(frame, &id);

		if (!row)
			continue;
		while (stats->delays.count <= (size_t)id.cpu)
			vec_push(&stats->delays, (struct kernel_total){ 0 });
		row->wait = total_growth(&stats->delays.items[id.cpu], stats->round, delay_ns);
	}
}

void machine_stats_read(struct machine_stats *stats, quantity_set wanted, bool is_whole_machine,
			struct frame *frame)
{
	stats->round++;
	if (wanted & QUANTITY_BIT(WAIT))
		read_run_delays(stats, frame);
	if (!is_whole_machine)
		return;
	read_pressure(stats, wanted, frame);
	if (wanted & (QUANTITY_BIT(FREE) | QUANTITY_BIT(CACHE) | QUANTITY_BIT(SWAP)))
		read_memory(frame_all(frame));
	if (wanted & (IO_QUANTITIES | SWAPPING_QUANTITIES))
		read_paging(stats, frame_all(frame));
}

void machine_stats_deinit(struct machine_stats *stats)
{
	vec_free(&stats->delays);
	*stats = (struct machine_stats){ 0 };
}
