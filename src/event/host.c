#include "event/host.h"

#include <ctype.h>
#include <fnmatch.h>
#include <linux/perf_event.h>

#include "base/text.h"
#include "sys/attribute.h"
#include "sys/clock.h"
#include "sys/fs.h"

#define NODE_DIRECTORY "/sys/devices/system/node"
#define LAST_CACHE_INDEX 4

static struct pmu *add_pmu(struct host *host, const char *name, uint32_t type, enum pmu_kind kind)
{
	struct pmu *pmu = xcalloc(1, sizeof(*pmu));

	*pmu = (struct pmu){ .name = xstrdup(name), .type = type, .kind = kind };
	vec_push(&host->pmus, pmu);
	return pmu;
}

static bool is_core_pmu(const char *name, struct id_list *cpus)
{
	return sys_read_ids(cpus, PMU_DIRECTORY "/%s/cpus", name) || !strcmp(name, "cpu");
}

static struct pmu *load_pmu(struct host *host, const char *name, enum pmu_kind kind)
{
	long type;

	if (!sys_read_long(&type, PMU_DIRECTORY "/%s/type", name))
		return NULL;
	return add_pmu(host, name, (uint32_t)type, kind);
}

static struct pmu *load_other_pmu(struct host *host, const char *name)
{
	AUTO_VEC struct id_list cpus = { 0 };
	struct pmu *pmu = is_core_pmu(name, &cpus) ? NULL : load_pmu(host, name, PMU_SOFTWARE);

	if (pmu && sys_read_ids(&pmu->cpus, PMU_DIRECTORY "/%s/cpumask", name))
		pmu->kind = PMU_PACKAGE;
	return pmu;
}

const struct pmu *host_find_pmu(struct host *host, const char *name)
{
	vec_foreach (pmu, &host->pmus)
		if (!strcmp((*pmu)->name, name))
			return *pmu;
	return string_list_has(&host->pmu_names, name) ? load_other_pmu(host, name) : NULL;
}

static int compare_types(const void *a, const void *b)
{
	return (int)((*(struct pmu *const *)a)->type - (*(struct pmu *const *)b)->type);
}

/* An Intel hybrid lists both its PMUs even if one type of core is switched off. */
static void load_core_pmu(struct host *host, const char *name)
{
	struct id_list cpus = { 0 };

	if (!is_core_pmu(name, &cpus) || (!cpus.count && strcmp(name, "cpu") != 0))
		return;

	struct pmu *pmu = load_pmu(host, name, PMU_CORE);

	if (!pmu) {
		vec_free(&cpus);
		return;
	}
	pmu->cpus = cpus;
	vec_push(&host->cores, pmu);
}

static void discover_pmus(struct host *host)
{
	sys_list_names(&host->pmu_names, PMU_DIRECTORY);
	string_list_sort(&host->pmu_names);
	vec_foreach (name, &host->pmu_names)
		load_core_pmu(host, *name);
	if (!host->cores.count)
		vec_push(&host->cores, add_pmu(host, "cpu", PERF_TYPE_RAW, PMU_CORE));
	if (!host_is_hybrid(host))
		vec_free(&host->cores.items[0]->cpus);
	vec_sort(&host->cores, compare_types);
	add_pmu(host, "software", PERF_TYPE_SOFTWARE, PMU_SOFTWARE);
	add_pmu(host, "tracepoint", PERF_TYPE_TRACEPOINT, PMU_SOFTWARE);
}

static int read_topology_id(int cpu, const char *file)
{
	long id = NO_ID;

	sys_read_long(&id, CPU_DIRECTORY "/cpu%d/topology/%s", cpu, file);
	return (int)id;
}

static int read_cache_leader(int cpu)
{
	AUTO_VEC struct id_list sharing = { 0 };

	for (int index = LAST_CACHE_INDEX; index >= 0 && !sharing.count; index--)
		sys_read_ids(&sharing, CPU_DIRECTORY "/cpu%d/cache/index%d/shared_cpu_list", cpu,
			     index);
	return sharing.count ? sharing.items[0] : NO_ID;
}

/*
 * The kernel's number, which some Arm clusters and multi-die packages use for several cores of
 * one socket. The later ones then get the next number that is free.
 */
static int number_core(const struct machine *machine, const struct cpu_info *info)
{
	AUTO_VEC struct id_list siblings = { 0 };
	AUTO_VEC struct id_list taken = { 0 };
	int core = read_topology_id(info->id, "core_id");

	if (!sys_read_ids(&siblings, CPU_DIRECTORY "/cpu%d/topology/thread_siblings_list",
			  info->id))
		return core;
	vec_foreach (other, &machine->cpus) {
		if (other == info || other->socket != info->socket)
			continue;
		if (id_list_has(&siblings, other->id))
			return other->core;
		id_list_add(&taken, other->core);
	}
	while (id_list_has(&taken, core))
		core++;
	return core;
}

static void place_cpu(struct host *host, int cpu)
{
	struct cpu_info *info = machine_add_cpu(host->machine, cpu);

	info->socket = read_topology_id(cpu, "physical_package_id");
	if (info->core == NO_ID)
		info->core = number_core(host->machine, info);
	info->cache = read_cache_leader(cpu);
	info->node = 0; /* a kernel without NUMA lists no nodes */
	if (!host_is_hybrid(host))
		return;
	vec_foreach (pmu, &host->cores)
		if (id_list_has(&(*pmu)->cpus, cpu))
			name_set(&info->core_type, processor_core_type((*pmu)->name, cpu));
}

static void assign_nodes(struct machine *machine)
{
	AUTO_VEC struct id_list nodes = { 0 };
	AUTO_VEC struct id_list cpus = { 0 };

	sys_read_ids(&nodes, NODE_DIRECTORY "/online");
	vec_foreach (node, &nodes) {
		if (!sys_read_ids(&cpus, NODE_DIRECTORY "/node%d/cpulist", *node))
			continue;
		vec_foreach (info, &machine->cpus)
			if (id_list_has(&cpus, info->id))
				info->node = *node;
	}
}

struct host *host_discover(void)
{
	struct host *host = xcalloc(1, sizeof(*host));
	AUTO_FREE char *host_name = sys_read_string("/proc/sys/kernel/hostname");
	AUTO_VEC struct id_list online = { 0 };

	host->machine = machine_create();
	host->machine->start_wall_ns = sys_wall_ns();
	name_set(&host->machine->host, host_name);
	discover_pmus(host);
	sys_read_online_cpus(&online);
	vec_foreach (cpu, &online)
		place_cpu(host, *cpu);
	assign_nodes(host->machine);
	host->processor = processor_identify(host->machine);
	return host;
}

void host_destroy(struct host *host)
{
	if (!host)
		return;
	vec_foreach (pmu, &host->pmus) {
		free((*pmu)->name);
		vec_free(&(*pmu)->cpus);
		free(*pmu);
	}
	vec_free(&host->pmus);
	vec_free(&host->cores);
	string_list_deinit(&host->pmu_names);
	machine_unref(host->machine);
	free(host);
}

/*
 * Intel's hybrid PMUs list only CPUs that are online. A package's cpumask is left alone: the
 * kernel moves open events to its new reader, where opening them again would count double.
 */
void host_refresh_cpu(struct host *host, int cpu)
{
	AUTO_VEC struct id_list cpus = { 0 };

	vec_foreach (pmu, &host->cores)
		if (host_is_hybrid(host) &&
		    sys_read_ids(&cpus, PMU_DIRECTORY "/%s/cpus", (*pmu)->name) &&
		    id_list_has(&cpus, cpu))
			id_list_add(&(*pmu)->cpus, cpu);
	place_cpu(host, cpu);
	assign_nodes(host->machine);
}

bool pmu_serves_any(const struct pmu *pmu, const struct id_list *cpus)
{
	vec_foreach (cpu, cpus)
		if (pmu_serves(pmu, *cpu))
			return true;
	return !cpus->count;
}

int pmu_first_cpu(const struct pmu *pmu)
{
	AUTO_VEC struct id_list online = { 0 };

	sys_read_online_cpus(&online);
	vec_foreach (cpu, &online)
		if (pmu_serves(pmu, *cpu))
			return *cpu;
	return online.count ? online.items[0] : 0;
}

bool pmu_matches(const char *name, const char *typed)
{
	static const char prefix[] = "uncore_";
	size_t length = strlen(typed);

	if (!fnmatch(typed, name, 0))
		return true;
	if (!strncmp(name, typed, length) && name[length] == '_' &&
	    isdigit((unsigned char)name[length + 1]))
		return true;
	return starts_with(name, prefix) && pmu_matches(name + strlen(prefix), typed);
}

bool host_has_pmus(const struct host *host, const char *typed)
{
	vec_foreach (name, &host->pmu_names)
		if (pmu_matches(*name, typed))
			return true;
	return !strcmp(typed, "cpu");
}
