#include "event/hotplug.h"

#include "base/units.h"
#include "sys/attribute.h"

/* The events' clock and the monotonic one drift apart by far less. */
#define LAG_NS NS_PER_MS
#define LAG_SHARE 50

bool hotplug_froze(uint64_t enabled_ns, uint64_t passed_ns)
{
	return enabled_ns + LAG_NS + passed_ns / LAG_SHARE < passed_ns;
}

static int compare_cpus(const void *a, const void *b)
{
	return ((const struct hotplug_cpu *)a)->id - ((const struct hotplug_cpu *)b)->id;
}

void hotplug_update(struct hotplug *hotplug, struct host *host, const struct id_list *only)
{
	AUTO_VEC struct id_list online = { 0 };
	AUTO_VEC struct id_list known = { 0 };

	sys_read_online_cpus(&online);
	/* Some CPU runs this, so the list could not be read. */
	if (!online.count)
		return;
	vec_foreach (cpu, hotplug)
		vec_push(&known, cpu->id);
	vec_foreach (id, &online)
		if (!id_list_has(&known, *id) && (!only->count || id_list_has(only, *id)))
			vec_push(hotplug, (struct hotplug_cpu){ .id = *id });
	if (hotplug->count > known.count)
		vec_sort(hotplug, compare_cpus);
	vec_foreach (cpu, hotplug) {
		if (cpu->online == id_list_has(&online, cpu->id))
			continue;
		cpu->online = !cpu->online;
		cpu->stale = true;
		if (cpu->online && (known.count || !machine_find_cpu(host->machine, cpu->id)))
			host_refresh_cpu(host, cpu->id);
	}
}
