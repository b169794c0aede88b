/* sys/perf.h, with the kernel's checks in the kernel's order. Opens and closes are logged. */
#include "sys/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <math.h>
#include <unistd.h>

#include "sim/world.h"
#include "sys/descriptor.h"
#include "sys/privilege.h"

/*
 * pmtop compares descriptors with its limit, so the first events get real ones, on which any other
 * system call fails. The rest get numbers above those, whatever the real limit is.
 */
#define REAL_FDS_MAX 512
#define FIRST_UNREAL_FD 2048
/* What an event on pmtop itself gains between two reads. */
#define OWN_STEP_NS 1e6

static struct table by_fd;

static bool is_privileged(void)
{
	return sys_has_capability(CAP_PERFMON) || sys_has_capability(CAP_SYS_ADMIN);
}

static bool is_generic(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static bool pmu_accepts(const struct sim_pmu *pmu, int cpu)
{
	return cpu < 0 ||
	       (pmu_covers(pmu, cpu) && (!pmu->refuses_offline || world.cpus.items[cpu].online));
}

/* A generic event that names no PMU goes to the first that accepts its CPU. */
static const struct sim_pmu *find_pmu(const struct perf_event_attr *attr, int cpu)
{
	uint32_t extended = (uint32_t)(attr->config >> PERF_PMU_TYPE_SHIFT);
	uint32_t type = is_generic(attr->type) ? extended : attr->type;

	if (is_generic(attr->type) && extended && world.no_extended_types)
		return NULL;
	if (attr->type == PERF_TYPE_HW_CACHE && world.predates_extended_types)
		type = 0;
	vec_foreach (pmu, &world.pmus)
		if ((*pmu)->type == type)
			return *pmu;
	vec_foreach (pmu, &world.pmus)
		if ((*pmu)->kind == SIM_CORE &&
		    (type ? type == PERF_TYPE_RAW : pmu_accepts(*pmu, cpu)))
			return *pmu;
	return NULL;
}

static int find_event(struct descriptor *new)
{
	const struct perf_event_attr *attr = &new->attr;
	bool generic = is_generic(attr->type);
	uint64_t config = generic ? attr->config & PERF_HW_EVENT_MASK : attr->config;

	if (attr->type == PERF_TYPE_HARDWARE && config != attr->config &&
	    world.predates_extended_types)
		return -EINVAL;
	new->pmu = find_pmu(attr, new->cpu);
	if (!new->pmu || !pmu_accepts(new->pmu, new->cpu))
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

static int check_sampling(const struct descriptor *new)
{
	enum sim_pmu_kind kind = new->pmu->kind;

	if (kind == SIM_MSR || kind == SIM_PACKAGE || new->event.placement == PLACE_BEHIND_SLOTS)
		return -EINVAL;
	return kind == SIM_CORE && (long)new->attr.precise_ip > world.max_precise ? -EOPNOTSUPP : 0;
}

static int check_attr(const struct descriptor *new)
{
	const struct perf_event_attr *attr = &new->attr;
	enum sim_pmu_kind kind = new->pmu->kind;
	bool excludes = attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
			attr->exclude_idle || attr->exclude_guest || attr->exclude_host;

	if (attr->sample_period)
		return check_sampling(new);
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
	if ((new->attr.sample_type & ~(uint64_t)SAMPLE_FIELDS) ||
	    (new->attr.read_format &PERF_FORMAT_LOST &&world.no_format_lost))
		return -EINVAL;
	if (world.paranoid > 2 && !sys_has_capability(CAP_SYS_ADMIN))
		return -EACCES;
	if (world.paranoid > 1 && !new->attr.exclude_kernel && !is_privileged())
		return -EACCES;
	if (new->attr.freq &&new->attr.sample_freq > (uint64_t)world.max_sample_rate)
		return -EINVAL;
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

struct descriptor *world_descriptor(int fd)
{
	return table_get(&by_fd, (uint64_t)fd);
}

bool descriptor_has_hung_up(const struct descriptor *descriptor)
{
	if (!descriptor->ring)
		return true;
	vec_foreach (thread, &world.threads)
		if (!(*thread)->exited && descriptor_follows(descriptor, *thread))
			return false;
	return descriptor->thread;
}

static int allocate_fd(void)
{
	static int next_unreal = FIRST_UNREAL_FD;
	int fd = world.descriptors.count < REAL_FDS_MAX ? open("/", O_PATH | O_CLOEXEC) : -1;

	if (fd >= FIRST_UNREAL_FD)
		abort();
	return fd < 0 ? next_unreal++ : fd;
}

/* The log has ids in place of descriptors, which are used again. */
int sys_perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		  unsigned long flags UNUSED)
{
	static int last_id;
	struct descriptor *new = xcalloc(1, sizeof(*new));

	*new = (struct descriptor){
		.attr = *attr,
		.thread = pid > 0 ? world_thread(pid) : NULL,
		.cpu = cpu,
		.on_self = pid == 0,
		.enabled = !attr->disabled,
		.opened_ns = world.now_ns,
		.leader = group_fd < 0 ? new : world_descriptor(group_fd),
	};

	int failure = check_open(new, pid);
	int result = failure ? failure : ++last_id;
	const struct descriptor *group = world_descriptor(group_fd);

	log_call("\"call\":\"open\",\"fd\":%d,\"pid\":%d,\"cpu\":%d,\"group_fd\":%d,\"type\":%u,"
		 "\"config\":%llu,\"config1\":%llu,\"exclude_user\":%d,"
		 "\"exclude_kernel\":%d,\"exclude_hv\":%d,\"exclude_idle\":%d,\"exclude_guest\":%d,"
		 "\"exclude_host\":%d,\"precise_ip\":%d,\"pinned\":%d,"
		 "\"sample_period\":%llu",
		 result, pid, cpu, group ? (int)group->id : -1, attr->type, attr->config,
		 attr->config1, attr->exclude_user, attr->exclude_kernel, attr->exclude_hv,
		 attr->exclude_idle, attr->exclude_guest, attr->exclude_host, attr->precise_ip,
		 attr->pinned, attr->sample_period);
	if (failure) {
		vec_free(&new->members);
		free(new);
		return failure;
	}
	new->fd = allocate_fd();
	new->id = (uint64_t)result;
	table_add(&by_fd, (uint64_t) new->fd, new);
	vec_push(&world.descriptors, new);
	return new->fd;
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

static void release(struct descriptor *old)
{
	log_call("\"call\":\"close\",\"fd\":%d", (int)old->id);
	remove_from(&world.descriptors, old);
	remove_from(&old->leader->members, old);
	vec_foreach (orphan, &old->members) {
		(*orphan)->leader = *orphan;
		vec_push(&(*orphan)->members, *orphan);
	}
	vec_free(&old->members);
	overflow_forget(old);
	free(old);
}

void sys_close(int *fd)
{
	struct descriptor *old = table_take(&by_fd, (uint64_t)*fd);

	if (old)
		release(old);
	world_forget_timer(*fd);
	if (*fd >= FIRST_UNREAL_FD ? !old : *fd >= 0 && close(*fd) && errno == EBADF)
		abort();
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

struct word_list {
	VEC_FIELDS(uint64_t);
};

static void push_id_and_lost(struct word_list *words, const struct descriptor *descriptor,
			     uint64_t format)
{
	if (format & PERF_FORMAT_ID)
		vec_push(words, descriptor->id);
	if (format & PERF_FORMAT_LOST)
		vec_push(words, descriptor->lost);
}

ssize_t sys_perf_read(int fd, void *out, size_t size)
{
	const struct descriptor *descriptor = world_descriptor(fd);
	AUTO_VEC struct word_list words = { 0 };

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
	if (!(format & PERF_FORMAT_GROUP))
		push_id_and_lost(&words, descriptor, format);
	for (size_t i = 0; (format & PERF_FORMAT_GROUP) && i < members; i++) {
		vec_push(&words, (uint64_t)round(leader->members.items[i]->count));
		push_id_and_lost(&words, leader->members.items[i], format);
	}
	if (words.count * sizeof(uint64_t) > size)
		return -ENOSPC;
	memcpy(out, words.items, words.count * sizeof(uint64_t));
	return (ssize_t)(words.count * sizeof(uint64_t));
}

static int set_enabled(int fd, bool enabled)
{
	struct descriptor *descriptor = world_descriptor(fd);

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
