#include "model/source.h"

#include "base/text.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* The group may be gone, so it cannot be looked up. */
const char *target_path_below(const struct target *target, const char *path)
{
	const char *typed = target->cgroup;

	if (starts_with(typed, CGROUP_MOUNT))
		typed += strlen(CGROUP_MOUNT);
	typed += strspn(typed, "/");
	path += strspn(path, "/");

	size_t length = strlen(typed);

	while (length && typed[length - 1] == '/')
		length--;
	if (length && (strncmp(typed, path, length) != 0 || (path[length] && path[length] != '/')))
		return NULL;
	return path + length;
}

static bool has_name(const struct target *target, const char *comm)
{
	vec_foreach (name, &target->names)
		if (strlen(comm) == COMM_LENGTH ? starts_with(*name, comm) : !strcmp(*name, comm))
			return true;
	return false;
}

bool target_has_task(const struct target *target, const struct identity *task)
{
	switch (target->kind) {
	case TARGET_PROCESSES:
		return id_list_has(&target->ids, task->pid) ||
		       (task->comm && has_name(target, task->comm));
	case TARGET_THREADS:
		return id_list_has(&target->ids, task->tid);
	case TARGET_CGROUP:
		return task->cgroup && target_path_below(target, task->cgroup);
	default:
		return true;
	}
}

scope_set target_whole_scopes(const struct target *target, const struct machine *machine)
{
	scope_set scopes = SCOPE_BIT(SCOPE_ALL) | CPU_SCOPES;

	if (target->kind != TARGET_MACHINE)
		return TASK_SCOPES;
	vec_foreach (left_out, &machine->cpus) {
		if (target_has_cpu(target, left_out->id))
			continue;
		scopes &= ~SCOPE_BIT(SCOPE_ALL);
		vec_foreach (id, &target->cpus) {
			const struct cpu_info *cpu = machine_find_cpu(machine, *id);

			if (cpu && cpu->node == left_out->node)
				scopes &= ~SCOPE_BIT(SCOPE_NODE);
			if (cpu && cpu->socket == left_out->socket)
				scopes &= ~SCOPE_BIT(SCOPE_SOCKET);
			if (cpu && cpu->socket == left_out->socket && cpu->core == left_out->core)
				scopes &= ~SCOPE_BIT(SCOPE_CORE);
		}
	}
	return scopes;
}

void demand_copy(struct demand *kept, const struct demand *demand)
{
	kept->scopes = demand->scopes;
	kept->collector = demand->collector;
	kept->stacks = demand->stacks;
	kept->stacks_by_task = demand->stacks_by_task;
	kept->range = demand->range;
	kept->regroup_ns = demand->regroup_ns;
	kept->top = demand->top;
	kept->cmdlines = demand->cmdlines;
	kept->idle_tasks = demand->idle_tasks;
	kept->quantities = demand->quantities;
	kept->advice = demand->advice;
	identity_copy(&kept->advised, &demand->advised);
	identity_copy(&kept->focus, &demand->focus);
	name_set(&kept->events, demand->events);
	name_set(&kept->set, demand->set);
	name_set(&kept->metrics, demand->metrics);
	name_set(&kept->category, demand->category);
	name_set(&kept->function.symbol, demand->function.symbol);
	name_set(&kept->function.dso, demand->function.dso);
	name_set(&kept->function.address, demand->function.address);
}
