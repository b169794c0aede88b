#include "count/task_side.h"

#include "base/nls.h"
#include "model/total.h"
#include "sys/clock.h"
#include "task/target.h"

#define TASK_QUANTITIES (TASK_TOTALS | QUANTITY_BIT(RSS) | QUANTITY_BIT(THROTTLED))

static void add_advised(struct id_list *pids, const struct identity *id)
{
	if ((id->scope == SCOPE_PROCESS || id->scope == SCOPE_THREAD) && id->pid > 0)
		id_list_add(pids, id->pid);
}

/* Chooses the processes, which the list may have to hold. False if none is to be looked at. */
static bool choose_processes(struct counting *counting, struct task_stats_request *request,
			     struct id_list *list)
{
	const struct target *target = &counting->target;

	if (target_has_tree(target)) {
		request->pids = counting_tree(counting);
	} else if (target_names_tasks(target)) {
		target_list_processes(target, list);
		request->pids = list;
	} else if (!(counting->groups->list->quantities & TASK_QUANTITIES) ||
		   !(counting_task_scopes(counting) || request->is_thorough ||
		     target->kind == TARGET_USER)) {
		add_advised(list, &counting->demand.advised);
		add_advised(list, &counting->demand.focus);
		request->pids = list;
		request->is_for_some_rows = true;
		return counting->demand.advice && list->count;
	}
	return true;
}

static void read_stats(struct task_side *side, struct counting *counting,
		       const struct figure_sink *sink)
{
	const struct attribution *attribution = counting->attribution;
	bool has_bpf = attribution && attribution->gives_waits;
	AUTO_VEC struct id_list pids = { 0 }, ran = { 0 };
	struct task_stats_request request = {
		/* States and throttling both start from who waits. */
		.wanted = counting_quantities(counting) | QUANTITY_BIT(WAIT),
		.is_thorough = counting_is_about_waits(counting),
		.accounted = has_bpf ? &counting->task_rows.accounted : NULL,
		.has_unknown_waiter = has_bpf && attribution->has_unknown_waiter,
		.ran = has_bpf && task_rows_list_processes(&counting->task_rows, &ran) ? &ran
										       : NULL,
	};
	bool is_wanted = counting_quantities(counting) & TASK_QUANTITIES &&
			 choose_processes(counting, &request, &pids);

	if (is_wanted && counting_is_on_some_cpus(counting)) {
		is_wanted = false;
		if (counting->groups->evlist->needs_no_event)
			notes_add(&sink->frame->notes, "tasks_on_some_cpus",
				  _("tasks' waits, memory and I/O are not accounted by CPU; leave "
				    "out -C to see them"));
	}
	if (!is_wanted || has_bpf != side->stats_had_bpf)
		task_stats_deinit(&side->stats);
	side->stats_had_bpf = has_bpf;
	if (!is_wanted)
		return;

	struct figure_sink own = *sink;

	if (request.is_for_some_rows)
		own.total = row_create(&frame_all(sink->frame)->id, 0);
	task_stats_read(&side->stats, &request, &own);
	if (request.is_for_some_rows)
		row_free(own.total);
}

static struct error *read_tasks(struct task_side *side, struct counting *counting, uint64_t now_ns,
				struct frame *frame, struct row *sum)
{
	struct task_rows_request request = {
		.groups = counting->groups,
		.target = &counting->target,
		.demand = &counting->demand,
		.scopes = counting->breakdown ? counting_task_scopes(counting) : 0,
		.tree = target_has_tree(&counting->target) ? &counting->tree.pids : NULL,
		.named_at_ns = side->named_at_ns,
		.began_ns = side->began_ns,
		.is_exhaustive = counting_reports_everything(counting),
		.on_some_cpus = counting_is_on_some_cpus(counting),
	};

	side->read_at_ns = now_ns;
	if (counting->breakdown) {
		sum->cpu_time.state = VALUE_EXACT;
		groups_fill(counting->groups, sum->values, VALUE_EXACT);
		TRY(task_rows_collect(&counting->task_rows, &request, counting->attribution, frame,
				      sum));
	}
	if (counting->strategy->has_process_rows)
		request.scopes |= counting->demand.scopes & SCOPE_BIT(SCOPE_PROCESS);
	read_stats(
		side, counting,
		&(struct figure_sink){ counting->task_rows.tasks, &request, frame, sum, now_ns });
	return NULL;
}

static struct error *poll_tasks(struct task_side *side, struct counting *counting, uint64_t now_ns)
{
	const struct event_groups *groups = counting->groups;
	CLEANUP(frame_unref)
	struct frame *slice = frame_create(groups->host->machine, groups->list);

	slice->interval_ns = now_ns - side->read_at_ns;
	TRY(read_tasks(side, counting, now_ns, slice, frame_all(slice)));
	total_add(&side->polled, slice);
	return NULL;
}

void task_side_poll(struct task_side *side, struct counting *counting)
{
	if (counting->polling_timer < 0 || !sys_timer_take(counting->polling_timer))
		return;
	descendants_update(&counting->tree);
	/* Only BPF can fail to be read. */
	error_free(poll_tasks(side, counting, sys_now_ns()));
}

struct error *task_side_read(struct task_side *side, struct counting *counting, uint64_t now_ns,
			     struct frame *frame, struct row *sum)
{
	size_t event_count = counting->groups->event_count;

	if (counting->polling_timer < 0)
		return read_tasks(side, counting, now_ns, frame, sum);
	TRY(poll_tasks(side, counting, now_ns));

	CLEANUP(frame_unref) struct frame *polled = steal(side->polled);

	row_add(sum, frame_all(polled), event_count);
	for (enum scope scope = SCOPE_PROCESS; scope <= SCOPE_CGROUP; scope++)
		vec_foreach (row, &polled->rows[scope])
			row_add(frame_row(frame, &(*row)->id), *row, event_count);
	frame->scopes |= polled->scopes;
	notes_add_all(&frame->notes, &polled->notes);
	return NULL;
}

void task_side_reset(struct task_side *side)
{
	task_stats_deinit(&side->stats);
	frame_unref(steal(side->polled));
}
