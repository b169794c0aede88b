#include "event/open.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"
#include "sys/descriptor.h"
#include "sys/fs.h"
#include "sys/limit.h"
#include "sys/perf.h"

/* Kept for the terminal, output, /proc and binaries: a quarter, within these bounds. */
#define SPARE_DESCRIPTORS_MIN 24
#define SPARE_DESCRIPTORS_MAX 64
/* That allows for so many to be open at the start. A parent may have passed on more. */
#define USUAL_DESCRIPTORS 12

/* The limit is the process's, and so is this. */
static size_t descriptors_used;

size_t event_descriptors_left(void)
{
	static size_t limit;

	if (!limit) {
		AUTO_VEC struct id_list open = { 0 };

		limit = sys_raise_descriptor_limit();
		sys_list_ids(&open, "/proc/self/fd");
		descriptors_used += excess(open.count, USUAL_DESCRIPTORS + descriptors_used);
	}

	size_t spare = MAX(SPARE_DESCRIPTORS_MIN, MIN(SPARE_DESCRIPTORS_MAX, limit / 4));

	return excess(limit, spare + descriptors_used);
}

bool event_reserve_descriptors(size_t count)
{
	if (event_descriptors_left() < count)
		return false;
	descriptors_used += count;
	return true;
}

void event_release_descriptors(size_t count)
{
	descriptors_used -= count;
}

static int open_at(struct perf_event_attr attr, const struct attach_point *at, int leader_fd)
{
	/* A member that joins a running leader misses events until the next reschedule. */
	attr.disabled = leader_fd < 0;
	attr.enable_on_exec = leader_fd < 0 && at->from_exec;
	attr.inherit |= at->inheritance != INHERIT_NOTHING;
	attr.inherit_thread |= at->inheritance == INHERIT_THREADS;

	int fd = at->cgroup ? sys_perf_open_cgroup(&attr, at->cgroup, at->cpu, leader_fd)
			    : sys_perf_open(&attr, at->pid, at->cpu, leader_fd, 0);

	descriptors_used += fd >= 0;
	return fd;
}

int event_open(const struct perf_event_attr *attr, const struct attach_point *at, int leader_fd)
{
	return event_descriptors_left() ? open_at(*attr, at, leader_fd) : -EMFILE;
}

void event_close(int *fd)
{
	descriptors_used -= *fd >= 0;
	sys_close(fd);
}

/* A probe is brief, so it may use the spare descriptors. */
int event_probe(const struct perf_event_attr *attr, const struct attach_point *at,
		const struct perf_event_attr *leader)
{
	int leader_fd = leader ? open_at(*leader, at, -1) : -1;
	int fd = leader && leader_fd < 0 ? leader_fd : open_at(*attr, at, leader_fd);
	int result = MIN(fd, 0);

	event_close(&fd);
	event_close(&leader_fd);
	return result;
}

/* PMUs disagree about exclude_guest: some refuse it, and Apple's demands it. */
static int try_variants(struct perf_event_attr *attr, const struct attach_point *at,
			const struct perf_event_attr *leader)
{
	/* Newer kernels refuse an ordinary user the kernel's part of a stack, even if empty. */
	attr->exclude_callchain_kernel = attr->sample_period && attr->exclude_kernel;
	for (struct perf_event_attr trial = *attr;; trial.precise_ip--) {
		int result = event_probe(&trial, at, leader);

		if (result == -EINVAL || result == -EOPNOTSUPP) {
			trial.exclude_guest = !trial.exclude_guest;
			result = event_probe(&trial, at, leader) ? result : 0;
		}
		if (!result)
			*attr = trial;
		if (!result || !trial.precise_ip)
			return result;
		trial.exclude_guest = attr->exclude_guest;
	}
}

int event_fall_back(struct encoding *encoding, const struct attach_point *at,
		    const struct perf_event_attr *leader, bool may_exclude_kernel)
{
	struct perf_event_attr user = encoding->attr;
	int result = try_variants(&encoding->attr, at, leader);

	if (result != -EACCES || !may_exclude_kernel || user.exclude_kernel || user.exclude_user ||
	    user.type == PERF_TYPE_TRACEPOINT || happens_in_kernel(&user))
		return result;
	user.exclude_kernel = user.exclude_hv = true;
	result = try_variants(&user, at, leader);
	if (!result)
		encoding->attr = user;
	/* msr takes no exclude bits, so for it the refusal stands. */
	return result == -EINVAL && encoding->pmu->kind == PMU_SOFTWARE ? -EACCES : result;
}

bool happens_in_kernel(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

bool errno_means_unsupported(int errnum)
{
	errnum = abs(errnum);
	return errnum == ENOENT || errnum == EOPNOTSUPP || errnum == ENODEV || errnum == ENXIO ||
	       errnum == EINVAL;
}
