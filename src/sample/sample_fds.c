#include "sample/sample_fds.h"

#include <errno.h>
#include <sys/param.h>

#include "base/units.h"
#include "event/hotplug.h"
#include "sys/clock.h"
#include "sys/perf.h"

void sample_fds_close(struct sample_fds *fds, int cpu)
{
	/* Members first, or each would run on by itself for a moment. */
	for (size_t i = fds->count; i-- > 0;) {
		if (cpu == NO_ID || fds->items[i].cpu == cpu) {
			event_close(&fds->items[i].fd);
			vec_remove(fds, i);
		}
	}
	if (!fds->count)
		vec_free(fds);
}

static bool belongs_on(const struct sample_attrs *attrs, size_t attr, int cpu)
{
	const struct pmu *pmu = attrs->pmus.items[attr].pmu;

	return !pmu ||
	       (pmu_serves(pmu, cpu) && (!attrs->cpus->count || id_list_has(attrs->cpus, cpu)));
}

/* Joins the leader's group if it can, and otherwise stands alone. */
static int open_event(struct sample_fd *event, const struct perf_event_attr *attr,
		      const struct attach_point *at, int leader_fd)
{
	event->fd = leader_fd < 0 ? -1 : event_open(attr, at, leader_fd);
	event->leads = event->fd < 0;
	if (event->leads)
		event->fd = event_open(attr, at, -1);
	return event->fd < 0 ? event->fd : sys_ring_event_id(event->fd, &event->id);
}

static int fd_of(const struct sample_fds *fds, int cpu, size_t attr)
{
	for (size_t i = 0; i < fds->count; i++)
		if (fds->items[i].cpu == cpu && fds->items[i].attr == attr)
			return fds->items[i].fd;
	return -1;
}

bool sample_fds_lacks_event(const struct sample_fds *fds, int cpu, const struct sample_attrs *attrs)
{
	for (size_t i = 0; i < attrs->pmus.count; i++)
		if (belongs_on(attrs, i, cpu) && fd_of(fds, cpu, i) < 0)
			return true;
	return false;
}

static bool open_on_ring(struct sample_fds *fds, struct attach_point at, struct sample_attrs *attrs,
			 const struct ring *ring, struct refusal *refusal)
{
	at.cpu = ring->cpu;
	for (size_t i = 0; i < attrs->pmus.count; i++) {
		struct recorded_attr *recorded = &attrs->decoder.attrs.items[i];
		struct sample_fd event = { .cpu = at.cpu, .attr = i };

		if (!belongs_on(attrs, i, at.cpu) ||
		    attrs->pmus.items[i].is_lossy != ring->is_lossy)
			continue;

		int leader_fd = fd_of(fds, at.cpu, attrs->pmus.items[i].leader), result;

		do
			result = open_event(&event, &recorded->attr, &at, leader_fd);
		while (result == -EINVAL && sample_attrs_follow_limit(attrs, &recorded->attr));
		if (!result)
			result = sys_ring_redirect(event.fd, ring->fd);
		if (!result) {
			vec_push(fds, event);
			continue;
		}
		event_close(&event.fd);
		/* Some PMUs refuse a thread's event for a CPU that is offline. */
		if (at.pid != NO_ID && (result == -ENODEV || result == -ENOENT))
			continue;
		*refusal = (struct refusal){ recorded->name, &recorded->attr, at.pid, result };
		return false;
	}
	return true;
}

bool sample_fds_open(struct sample_fds *fds, const struct attach_point *at,
		     struct sample_attrs *attrs, const struct rings *rings, struct refusal *refusal)
{
	*fds = (struct sample_fds){ .tid = at->pid, .cpu = at->cpu };
	vec_foreach (ring, rings) {
		if ((at->cpu == NO_ID || at->cpu == ring->cpu) &&
		    !open_on_ring(fds, *at, attrs, ring, refusal)) {
			sample_fds_close(fds, NO_ID);
			return false;
		}
	}
	vec_foreach (event, fds) {
		decoder_add_id(&attrs->decoder, event->attr, event->id);
		if (event->leads && !at->from_exec)
			sys_perf_enable(event->fd);
	}
	fds->read_at_ns = sys_now_ns();
	return true;
}

void sample_fds_enable_lossy(const struct sample_fds *fds, const struct sample_attrs *attrs,
			     bool enabled)
{
	vec_foreach (event, fds)
		if (attrs->pmus.items[event->attr].is_lossy)
			(enabled ? sys_perf_enable : sys_perf_disable)(event->fd);
}

/* As read_format lays it out; lost stays 0 on a kernel that does not count it. */
struct event_values {
	uint64_t value, enabled_ns, running_ns, lost;
};

/* Software is never multiplexed, though a cgroup's enabled time may suggest it. */
static bool takes_counter(const struct attr_pmu *on)
{
	return on->pmu && on->pmu->kind != PMU_SOFTWARE;
}

/* Replaces the event's totals, and returns their growth; only the value stays a total. */
static struct event_values read_growth(struct sample_fd *event)
{
	struct event_values now = { 0 };

	if (sys_perf_read(event->fd, &now, sizeof(now)) <= 0 ||
	    now.enabled_ns < event->enabled_ns || now.running_ns < event->running_ns)
		return (struct event_values){ 0 };

	struct event_values growth = { .value = now.value,
				       .enabled_ns = now.enabled_ns - event->enabled_ns,
				       .running_ns = now.running_ns - event->running_ns,
				       .lost = excess(now.lost, event->lost) };

	event->enabled_ns = now.enabled_ns;
	event->running_ns = now.running_ns;
	event->lost = now.lost;
	return growth;
}

/*
 * A thread's events are enabled wherever it runs, even on CPUs that they are not open on. A
 * software event's running time tells how long it was on one CPU. False if there is none.
 */
static bool time_on_cpu(const struct sample_fds *fds, const struct sample_attrs *attrs,
			const struct event_values *growths, int cpu, uint64_t *out_ns)
{
	for (size_t i = 0; fds->tid != NO_ID && i < fds->count; i++) {
		if (fds->items[i].cpu == cpu &&
		    !takes_counter(&attrs->pmus.items[fds->items[i].attr])) {
			*out_ns = growths[i].running_ns;
			return true;
		}
	}
	return false;
}

static void add_usage(const struct sample_fds *fds, const struct sample_attrs *attrs,
		      const struct event_values *growths, struct event_times *usage)
{
	size_t event_count = attrs->events->events.count;
	AUTO_FREE uint64_t *enabled_ns = xcalloc(event_count, sizeof(*enabled_ns));
	uint64_t on_cpu_ns = 0;
	bool knows_time = false;

	for (size_t i = 0; i < fds->count; i++) {
		const struct sample_fd *event = &fds->items[i];
		int index = attrs->decoder.attrs.items[event->attr].event;

		if (!i || event->cpu != event[-1].cpu)
			knows_time = time_on_cpu(fds, attrs, growths, event->cpu, &on_cpu_ns);
		if (!takes_counter(&attrs->pmus.items[event->attr]))
			continue;
		usage[index].has_counted |= growths[i].value > 0;
		usage[index].running_ns += growths[i].running_ns;
		enabled_ns[index] = knows_time ? enabled_ns[index] + on_cpu_ns
					       : MAX(enabled_ns[index], growths[i].enabled_ns);
	}
	for (size_t i = 0; i < event_count; i++)
		usage[i].enabled_ns += enabled_ns[i];
}

bool sample_fds_check(struct sample_fds *fds, const struct sample_attrs *attrs,
		      struct event_times *usage, lost_fn *on_loss, void *context)
{
	AUTO_FREE struct event_values *growths = xcalloc(fds->count + 1, sizeof(*growths));
	uint64_t passed_ns = sys_now_ns() - fds->read_at_ns, enabled_ns = 0;

	for (size_t i = 0; i < fds->count; i++) {
		growths[i] = read_growth(&fds->items[i]);
		enabled_ns = MAX(enabled_ns, growths[i].enabled_ns);
		if (growths[i].lost && !attrs->pmus.items[fds->items[i].attr].is_lossy)
			on_loss(context, fds->items[i].id, growths[i].lost);
	}
	fds->read_at_ns = sys_now_ns();
	fds->fell_behind = hotplug_froze(enabled_ns, passed_ns);
	/* A thread that slept has nothing to add, and most do. */
	if (enabled_ns)
		add_usage(fds, attrs, growths, usage);
	return enabled_ns;
}

bool sample_fds_has_hung_up(const struct sample_fds *fds)
{
	struct pollfd first = { .fd = fds->count ? fds->items[0].fd : -1 };

	return sys_poll_until(&first, 1, 0) > 0 && first.revents & POLLHUP;
}
