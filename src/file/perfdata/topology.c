#include "file/perfdata/topology.h"

#include "base/ids.h"
#include "event/processor.h"

void topology_read_count(struct metadata *metadata, struct scanner *body)
{
	uint32_t count = scan_u32(body);

	if (count > RECORDED_CPUS_MAX)
		body->overrun = true;
	else
		metadata->cpu_count = count;
}

/*
 * Reads a text such as "0-3,8". No feature lists a CPU twice, so a budget for the whole feature
 * keeps a few bytes from asking for endless work.
 */
static struct id_list scan_cpus(struct scanner *body, size_t *budget)
{
	CLEANUP(name_unref) name_t text = scan_string(body);
	struct id_list cpus = { 0 };

	if (text && (!id_list_parse(&cpus, text) || cpus.count > *budget ||
		     (cpus.count && cpus.items[cpus.count - 1] >= RECORDED_CPUS_MAX))) {
		body->overrun = true;
		cpus.count = 0;
	}
	*budget -= cpus.count;
	return cpus;
}

/* Each list is one socket's CPUs, or one core's: its place in the file serves as its number. */
static void read_siblings(struct machine *machine, struct scanner *body, bool of_socket)
{
	uint32_t count = scan_u32(body);
	size_t budget = RECORDED_CPUS_MAX;

	for (int i = 0; (uint32_t)i < count && !body->overrun; i++) {
		AUTO_VEC struct id_list cpus = scan_cpus(body, &budget);

		vec_foreach (id, &cpus) {
			struct cpu_info *cpu = machine_add_cpu(machine, *id);

			*(of_socket ? &cpu->socket : &cpu->core) = i;
		}
	}
}

void topology_read_cores(struct metadata *metadata, struct scanner *body)
{
	read_siblings(metadata->machine, body, true);
	read_siblings(metadata->machine, body, false);

	/* Since perf 4.4 the kernel's own numbers follow, -1 for a CPU that was offline. */
	if (body->left < 2 * sizeof(uint32_t) * metadata->cpu_count)
		return;
	for (int id = 0; (uint32_t)id < metadata->cpu_count; id++) {
		int core = (int)scan_u32(body);
		int socket = (int)scan_u32(body);

		if (core >= 0 && socket >= 0) {
			struct cpu_info *cpu = machine_add_cpu(metadata->machine, id);

			cpu->core = core;
			cpu->socket = socket;
		}
	}
}

void topology_read_nodes(struct metadata *metadata, struct scanner *body)
{
	size_t budget = RECORDED_CPUS_MAX;

	for (uint32_t count = scan_u32(body); count && !body->overrun; count--) {
		int node = (int)scan_u32(body);

		scan_part(body, 2 * sizeof(uint64_t)); /* total and free memory */

		AUTO_VEC struct id_list cpus = scan_cpus(body, &budget);

		vec_foreach (id, &cpus)
			machine_add_cpu(metadata->machine, *id)->node = node < 0 ? NO_ID : node;
	}
}

void topology_read_core_types(struct metadata *metadata, struct scanner *body)
{
	size_t budget = RECORDED_CPUS_MAX;

	for (uint32_t count = scan_u32(body); count && !body->overrun; count--) {
		CLEANUP(name_unref) name_t pmu = scan_string(body);
		AUTO_VEC struct id_list cpus = scan_cpus(body, &budget);

		vec_foreach (id, &cpus)
			name_set(&machine_add_cpu(metadata->machine, *id)->core_type,
				 pmu ? processor_core_type_of_pmu(pmu) : NULL);
	}
}
