/* sys/perf.h, with the kernel's checks in the kernel's order. Opens and closes are logged. */
#include "sys/perf.h"

#include <errno.h>
#include <linux/capability.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "sim/world.h"
#include "sys/descriptor.h"
#include "sys/privilege.h"

/* Far above any real descriptor, so that a stray system call on one fails. */
#define FIRST_FD 0x1000000
/* What an event on pmtop itself gains between two reads. */
#define OWN_STEP_NS 1e6

static struct table by_fd;

PRINTF_LIKE(1, 2) static void log_call(const char *format, ...)
{
	static FILE *log;
	va_list args;

	if (!log) {
		AUTO_FREE char *path = xasprintf("%s/log", world.directory);

		log = fopen(path, "we");
		if (!log)
			abort();
		setlinebuf(log);
	}
	va_start(args, format);
	fprintf(log, "{\"time\":%.9f,", ns_to_seconds(world.now_ns));
	vfprintf(log, format, args);
	fputs("}\n", log);
	va_end(args);
}

static bool is_privileged(void)
{
	return sys_has_capability(CAP_PERFMON) || sys_has_capability(CAP_SYS_ADMIN);
}

static bool is_generic(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static const struct sim_pmu *find_pmu(const struct perf_event_attr *attr)
{
	uint32_t extended = (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT);
	uint32_t type = is_generic(attr->type) ? extended : attr->type;

	if (is_generic(attr->type) && extended && world.no_extended_types)
		return NULL;
	vec_foreach (pmu, &world.pmus)
		if ((*pmu)->type == type)
			return *pmu;
	vec_foreach (pmu, &world.pmus)
		if ((*pmu)->kind == SIM_CORE && (!type || type == PERF_TYPE_RAW))
			return *pmu;
	return NULL;
}

static int find_event(struct descriptor *new)
{
	const struct perf_event_attr *attr = &new->attr;
	bool generic = is_generic(attr->type);
	uint64_t config = generic ? attr->config & PERF_HW_EVENT_MASK : attr->config;

	new->pmu = find_pmu(attr);
	if (!new->pmu || (new->cpu >= 0 && !pmu_covers(new->pmu, new->cpu)))
		return -ENOENT;
	vec_foreach (event, &new->pmu->events) {
		if (event->type == (generic ? attr->type : new->pmu->type) &&
		    event->config == config) {
			new->event = *event;
			return (int)-world.refusals[event->quantity];
		}
	}
	/* Hardware takes any raw code; this one counts the quantity that nothing has. */
	new->event = (struct sim_event){ .quantity = QUANTITIES - 1, .placement = PLACE_GENERAL };
	return new->pmu->kind == SIM_CORE && !generic ? 0 : -ENOENT;
}

static bool is_led_by_slots(const struct descriptor *member)
{
	return member->leader->event.placement == PLACE_FIXED;
}

static int check_attr(const struct descriptor *new)
{
	const struct perf_event_attr *attr = &new->attr;
	enum sim_pmu_kind kind = new->pmu->kind;
	bool excludes = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
			attr->exclude_idle || attr->exclude_guest || attr->exclude_host;

	if (attr->sample_period)
		return -EOPNOTSUPP;
	if ((kind == SIM_CORE && attr->precise_ip) ||
	    (excludes && (kind == SIM_MSR || kind == SIM_PACKAGE)) ||
	    (kind == SIM_PACKAGE && (new->thread || new->on_self)))
		return -EINVAL;
	if (new->event.placement == PLACE_BEHIND_SLOTS && !is_led_by_slots(new))
		return -EINVAL;
	return 0;
}

static int check_target(const struct descriptor *new)
{
	const struct thread *thread = new->thread;

	if (thread && !is_privileged() && thread->uid != world.uid)
		return -EACCES;
	if (thread || new->on_self)
		return 0;
	if (world.paranoid > 0 && !is_privileged())
		return -EACCES;
	return world.cpus.items[new->cpu].online ? 0 : -ENODEV;
}

/* As in the kernel, the PMU is taken to be empty. */
static int join_group(struct descriptor *new)
{
	struct descriptor *leader = new->leader;
	const struct sim_pmu *core = group_core_pmu(leader);
	struct counters counters = new->pmu->counters;

	if (leader->leader != leader || leader->thread != new->thread || leader->cpu != new->cpu ||
	    leader->attr.inherit != new->attr.inherit)
		return -EINVAL;
	if (leader->pmu != new->pmu &&
	    (leader->pmu->kind == SIM_PACKAGE || new->pmu->kind == SIM_PACKAGE))
		return -EINVAL;
	if (core && new->pmu->kind == SIM_CORE && core != new->pmu)
		return -EINVAL;
	vec_push(&leader->members, new);
	if (new->pmu->kind != SIM_CORE || counters_take(&counters, leader))
		return 0;
	leader->members.count--;
	return -EINVAL;
}

static int check_open(struct descriptor *new, pid_t pid)
{
	int failure;

	if (world.seccomp_errno)
		return (int)-world.seccomp_errno;
	if (world.paranoid > 2 && !sys_has_capability(CAP_SYS_ADMIN))
		return -EACCES;
	if (world.paranoid > 1 && !new->attr.exclude_kernel && !is_privileged())
		return -EACCES;
	if (world_is_out_of_descriptors())
		return -EMFILE;
	if (!new->leader)
		return -EBADF;
	if (pid > 0 && !new->thread)
		return -ESRCH;
	if (new->cpu >= (int)world.cpus.count || (pid < 0 && new->cpu < 0))
		return -EINVAL;
	if ((failure = find_event(new)) || (failure = check_attr(new)) ||
	    (failure = check_target(new)))
		return failure;
	return join_group(new);
}

static struct descriptor *find(int fd)
{
	return table_get(&by_fd, (uint64_t)fd);
}

int sys_perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		  unsigned long flags UNUSED)
{
	static int next_fd = FIRST_FD;
	struct descriptor *new = xcalloc(1, sizeof(*new));

	*new = (struct descriptor){
		.attr = *attr,
		.thread = pid > 0 ? world_thread(pid) : NULL,
		.cpu = cpu,
		.on_self = pid == 0,
		.enabled = !attr->disabled,
		.opened_ns = world.now_ns,
		.leader = group_fd < 0 ? new : find(group_fd),
	};

	int failure = check_open(new, pid);
	int result = failure ? failure : next_fd++;

	log_call("\"call\":\"open\",\"fd\":%d,\"pid\":%d,\"cpu\":%d,\"group_fd\":%d,\"type\":%u,"
		 "\"config\":%llu,\"config1\":%llu,\"exclude_user\":%d,"
		 "\"exclude_kernel\":%d,\"exclude_hv\":%d,\"exclude_idle\":%d,\"exclude_guest\":%d,"
		 "\"exclude_host\":%d,\"precise_ip\":%d,\"pinned\":%d",
		 result, pid, cpu, group_fd, attr->type, attr->config, attr->config1,
		 attr->exclude_user, attr->exclude_kernel, attr->exclude_hv, attr->exclude_idle,
		 attr->exclude_guest, attr->exclude_host, attr->precise_ip, attr->pinned);
	if (failure) {
		vec_free(&new->members);
		free(new);
		return failure;
	}
	new->fd = result;
	table_add(&by_fd, (uint64_t)result, new);
	vec_push(&world.descriptors, new);
	return result;
}

int sys_perf_open_cgroup(const struct perf_event_attr *attr UNUSED, const char *directory UNUSED,
			 int cpu UNUSED, int group_fd UNUSED)
{
	return -ENOENT;
}

static void remove_from(struct descriptor_list *list, const struct descriptor *descriptor)
{
	for (size_t i = list->count; i-- > 0;) {
		if (list->items[i] == descriptor) {
			vec_remove(list, i);
			return;
		}
	}
}

void sys_close(int *fd)
{
	if (*fd < FIRST_FD) {
		world_forget_timer(*fd);
		if (*fd >= 0)
			close(*fd);
		*fd = -1;
		return;
	}

	struct descriptor *old = table_take(&by_fd, (uint64_t)*fd);

	if (!old)
		abort();
	log_call("\"call\":\"close\",\"fd\":%d", *fd);
	remove_from(&world.descriptors, old);
	remove_from(&old->leader->members, old);
	vec_foreach (orphan, &old->members) {
		(*orphan)->leader = *orphan;
		vec_push(&(*orphan)->members, *orphan);
	}
	vec_free(&old->members);
	free(old);
	*fd = -1;
}

/* pmtop takes no virtual time, so its own events move on whenever they are read. */
static void run_self(const struct descriptor *leader)
{
	const struct sim_pmu *pmu = group_core_pmu(leader);
	bool runs = group_runs_at_once(leader);

	vec_foreach (member, &leader->members) {
		(*member)->enabled_ns += OWN_STEP_NS;
		(*member)->running_ns += runs ? OWN_STEP_NS : 0;
		(*member)->count += runs && !(pmu && world.silent) ? OWN_STEP_NS : 0;
	}
}

ssize_t sys_perf_read(int fd, void *out, size_t size)
{
	const struct descriptor *descriptor = find(fd);
	AUTO_VEC VEC(uint64_t) words = { 0 };

	if (!descriptor)
		return -EBADF;

	const struct descriptor *leader = descriptor->leader;
	uint64_t format = descriptor->attr.read_format;
	/* A CPU that goes offline dissolves its groups. */
	size_t members = leader->frozen ? 1 : leader->members.count;

	if (leader->on_self && leader->enabled)
		run_self(leader);
	vec_push(&words, format & PERF_FORMAT_GROUP ? members : (uint64_t)round(descriptor->count));
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		vec_push(&words, (uint64_t)round(descriptor->enabled_ns));
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		vec_push(&words, (uint64_t)round(descriptor->running_ns));
	for (size_t i = 0; (format & PERF_FORMAT_GROUP) && i < members; i++)
		vec_push(&words, (uint64_t)round(leader->members.items[i]->count));
	if (words.count * sizeof(uint64_t) > size)
		return -ENOSPC;
	memcpy(out, words.items, words.count * sizeof(uint64_t));
	return (ssize_t)(words.count * sizeof(uint64_t));
}

static int set_enabled(int fd, bool enabled)
{
	struct descriptor *descriptor = find(fd);

	if (!descriptor)
		return -EBADF;
	descriptor->enabled = enabled;
	return 0;
}

int sys_perf_enable(int fd)
{
	return set_enabled(fd, true);
}

int sys_perf_disable(int fd)
{
	return set_enabled(fd, false);
}
