#include "live/live.h"

#include "base/units.h"
#include "count/counters.h"
#include "event/available.h"
#include "event/timers.h"
#include "sample/sampler.h"
#include "sys/clock.h"
#include "sys/descriptor.h"
#include "task/target.h"

/* How long a frame of samples waits for their symbols, before it has SYMBOL_LOADING instead. */
#define NAMING_PATIENCE_NS (3 * NS_PER_S)

struct running_collector {
	struct source *source; /* NULL while it is stopped */
	struct frame *frame;   /* of this tick, until it is handed out */
	bool has_work;
	uint64_t late_since_ns; /* it missed a tick, and is read when its work is done; or 0 */
};

struct live {
	struct source source;
	struct host *host;
	struct task_table tasks;
	const struct source_config *config;
	struct source_config sampler_config; /* its call graph follows the demand */
	struct record_sink *sink;
	struct running_collector collectors[COLLECTOR_COUNT];
	int exit_fd;	     /* a pidfd for one of the target's tasks at a time, or -1 */
	size_t next_task;    /* the one to wait for after that */
	bool has_ended;	     /* the last tick has been read */
	bool is_reading;     /* between a tick's first read and its NULL */
	bool is_catching_up; /* the next read is of late collectors alone */
	bool tick_is_stamped;
	uint64_t ticks, time_ns;
};

static struct error *open_counters(struct live *live, struct source **out)
{
	return counters_open(live->host, &live->tasks, live->config, out);
}

static struct error *open_sampler(struct live *live, struct source **out)
{
	return sampler_open(live->host, &live->tasks, &live->sampler_config, live->sink, out);
}

static const struct {
	struct error *(*open)(struct live *live, struct source **out);
	/*
	 * If only a total is wanted, it is not read at ordinary ticks: naming samples would
	 * compete with the command. Counters must be read, or the BPF maps would fill up.
	 */
	bool accumulates;
} collector_table[COLLECTOR_COUNT] = {
	[COLLECTOR_COUNTING] = { .open = open_counters },
	[COLLECTOR_SAMPLING] = { open_sampler, .accumulates = true },
};

static struct live *live_of(struct source *source)
{
	return container_of(source, struct live, source);
}

static bool is_running(const struct live *live)
{
	for (enum collector id = 0; id < COLLECTOR_COUNT; id++)
		if (live->collectors[id].source)
			return true;
	return false;
}

/* On a kernel without pidfds, the exit is noticed at the next tick. */
static void await_next_exit(struct live *live)
{
	const struct target *target = &live->config->target;

	sys_close(&live->exit_fd);
	live->exit_fd = target_await_exit(target, &live->next_task);
	live->source.is_due = live->exit_fd < 0 && target_has_ended(target);
}

static struct error *live_configure(struct source *source, const struct demand *demand)
{
	struct live *live = live_of(source);
	struct running_collector *collector = &live->collectors[demand->collector];
	CLEANUP(source_destroy) struct source *opened = NULL;

	if (demand->collector == COLLECTOR_SAMPLING && demand->events)
		TRY(timers_refuse_sampling(demand->events));
	if (demand->collector == COLLECTOR_SAMPLING) {
		live->sampler_config = *live->config;
		if (live->config->stacks_on_demand && !demand->stacks)
			live->sampler_config.sampling.call_graph = CALL_GRAPH_NONE;
	}
	collector->has_work = true;
	collector->late_since_ns = 0;
	if (collector->source)
		return live->has_ended
			       ? NULL
			       : collector->source->ops->configure(collector->source, demand);
	TRY(collector_table[demand->collector].open(live, &opened));
	TRY(opened->ops->configure(opened, demand));
	if (!is_running(live)) {
		live->next_task = 0;
		live->has_ended = live->is_reading = false;
		await_next_exit(live);
	}
	collector->source = steal(opened);
	return NULL;
}

static void live_stop(struct source *source, enum collector id)
{
	struct live *live = live_of(source);
	struct running_collector *collector = &live->collectors[id];

	if (!collector->source)
		return;
	source_destroy(steal(collector->source));
	frame_unref(steal(collector->frame));
	if (!is_running(live)) {
		sys_close(&live->exit_fd);
		source->is_due = false;
	}
}

static void stamp_frames(struct live *live)
{
	uint64_t wall_ns = sys_wall_ns();

	for (enum collector id = 0; id < COLLECTOR_COUNT; id++) {
		struct frame *frame = live->collectors[id].frame;

		if (!frame)
			continue;
		if (!live->tick_is_stamped) {
			live->time_ns += frame->interval_ns;
			if (!live->ticks++)
				frame->machine->start_wall_ns = wall_ns - frame->interval_ns;
		}
		live->tick_is_stamped = true;
		frame->collector = id;
		frame->number = live->ticks;
		frame->time_ns = live->time_ns;
		frame->wall_ns = wall_ns;
		frame->last = live->has_ended;
		timers_fill(frame);
	}
}

/* Whether the sampler is to be read later, as it is still loading the names of its samples. */
static bool postpone_sampler(struct live *live)
{
	struct running_collector *sampler = &live->collectors[COLLECTOR_SAMPLING];
	uint64_t since_ns = sampler->late_since_ns ? sampler->late_since_ns : sys_now_ns();

	sampler->late_since_ns = 0;
	if (!live->config->time_sliced || !sampler->source)
		return false;
	/* The last frame stays on the screen, so it waits as long as it takes. */
	if (!live->has_ended && sys_now_ns() - since_ns >= NAMING_PATIENCE_NS)
		return false;
	sampler->has_work = sampler->source->ops->work(sampler->source);
	sampler->late_since_ns = sampler->has_work ? since_ns : 0;
	return sampler->has_work;
}

static struct error *read_collector(struct running_collector *collector)
{
	frame_unref(steal(collector->frame));
	TRY(collector->source->ops->read(collector->source, &collector->frame));
	collector->source->is_due = false;
	collector->has_work = true;
	collector->late_since_ns = 0;
	return NULL;
}

static struct error *read_late_collectors(struct live *live)
{
	live->is_catching_up = false;
	for (enum collector id = 0; id < COLLECTOR_COUNT; id++)
		if (live->collectors[id].source && live->collectors[id].late_since_ns)
			TRY(read_collector(&live->collectors[id]));
	stamp_frames(live);
	return NULL;
}

/* The collectors are read back to back, so that their intervals end together. */
static struct error *read_collectors(struct live *live)
{
	/* Asked first, so that the last frames have the final counts. */
	live->has_ended = target_has_ended(&live->config->target);

	bool can_accumulate = !live->config->delay_ns && !live->source.is_due && !live->has_ended;

	live->has_ended &= !postpone_sampler(live);
	live->source.is_due = live->tick_is_stamped = false;
	task_table_sweep(&live->tasks);
	for (enum collector id = 0; id < COLLECTOR_COUNT; id++) {
		struct running_collector *collector = &live->collectors[id];

		if (collector->source && !collector->late_since_ns &&
		    !(can_accumulate && collector_table[id].accumulates))
			TRY(read_collector(collector));
	}
	stamp_frames(live);
	return NULL;
}

static struct error *live_read(struct source *source, struct frame **out)
{
	struct live *live = live_of(source);

	*out = NULL;
	if (!live->is_reading && !live->has_ended)
		TRY(live->is_catching_up ? read_late_collectors(live) : read_collectors(live));
	for (enum collector id = 0; id < COLLECTOR_COUNT && !*out; id++)
		*out = steal(live->collectors[id].frame);
	live->is_reading = *out;
	source->is_due = false;
	return NULL;
}

static void live_wait(struct source *source, struct pollfd callers[SOURCE_WAIT_FDS],
		      uint64_t deadline_ns)
{
	struct live *live = live_of(source);
	struct pollfd fds[COLLECTOR_COUNT + 1 + SOURCE_WAIT_FDS];
	struct pollfd *task = &fds[COLLECTOR_COUNT], *theirs = task + 1;
	bool has_work = false, is_ready = false;

	for (enum collector id = 0; id < COLLECTOR_COUNT; id++) {
		struct source *own = live->collectors[id].source;

		fds[id] = (struct pollfd){ own ? own->ops->descriptor(own) : -1, POLLIN, 0 };
		has_work |= own && live->collectors[id].has_work;
	}
	*task = (struct pollfd){ live->has_ended ? -1 : live->exit_fd, POLLIN, 0 };
	memcpy(theirs, callers, SOURCE_WAIT_FDS * sizeof(*theirs));
	sys_poll_until(fds, ARRAY_SIZE(fds), has_work ? 0 : deadline_ns);
	memcpy(callers, theirs, SOURCE_WAIT_FDS * sizeof(*theirs));

	/* Signals, keys and the tick go before background work. */
	for (size_t i = 0; i < SOURCE_WAIT_FDS; i++)
		if (callers[i].revents)
			return;
	if (sys_now_ns() >= deadline_ns)
		return;
	if (task->revents)
		await_next_exit(live);
	for (enum collector id = 0; id < COLLECTOR_COUNT; id++) {
		struct running_collector *collector = &live->collectors[id];

		if (collector->source && (collector->has_work || fds[id].revents)) {
			collector->has_work = collector->source->ops->work(collector->source);
			source->is_due |= collector->source->is_due;
			is_ready |= collector->late_since_ns && !collector->has_work;
		}
	}
	live->is_catching_up = is_ready && !source->is_due;
	source->is_due |= is_ready;
}

static void live_list_sets(struct source *source, struct catalog *catalog)
{
	list_available_sets(live_of(source)->host, catalog);
}

static void live_list_events(struct source *source, struct catalog *catalog)
{
	list_available_events(live_of(source)->host, LIST_ALL, NULL, catalog);
}

static void live_destroy(struct source *source)
{
	for (enum collector id = 0; id < COLLECTOR_COUNT; id++)
		live_stop(source, id);
	task_table_deinit(&live_of(source)->tasks);
	free(live_of(source));
}

struct source *live_create(struct host *host, const struct source_config *config,
			   struct record_sink *sink)
{
	static const struct source_ops ops = {
		.configure = live_configure,
		.read = live_read,
		.destroy = live_destroy,
		.wait = live_wait,
		.stop = live_stop,
		.list_sets = live_list_sets,
		.list_events = live_list_events,
	};
	struct live *live = xcalloc(1, sizeof(*live));

	*live = (struct live){ .host = host, .config = config, .sink = sink, .exit_fd = -1 };
	task_table_init_live(&live->tasks);
	live->source.ops = &ops;
	live->source.capabilities = SOURCE_LIVE | SOURCE_SELECTS_EVENTS | SOURCE_NARROWS |
				    SOURCE_SAMPLES | SOURCE_CALLERS;
	return &live->source;
}
