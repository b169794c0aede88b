#include "model/total.h"

#include "base/units.h"
#include "model/late_names.h"
#include "model/rename.h"

/* Folding leaves this many rows, so that it is not needed again at once. */
#define ROWS_AFTER_FOLDING (TOTAL_MAX_ROWS * 3 / 4)

static void add_row(struct frame *total, const struct row *part)
{
	struct row *sum = frame_row(total, &part->id);
	struct identity latest = part->id;

	row_extend(sum, part, total->events->events.count);

	/* An exited task can no longer be asked about. */
	if (!latest.cmdline)
		latest.cmdline = sum->id.cmdline;
	if (!latest.user)
		latest.user = sum->id.user;
	if (latest.ppid == NO_ID)
		latest.ppid = sum->id.ppid;
	identity_copy(&sum->id, &latest);
}

/* An exited task can go by its name alone, and a stack by its functions. False for other rows. */
static bool coarser_identity(const struct identity *id, struct identity *out)
{
	*out = identity_of(id->scope);
	out->comm = id->comm;
	out->exited = id->exited;
	out->call = id->call ? call_by_function(id->call) : NULL;
	return out->call != id->call || (id->exited && id->pid != NO_ID);
}

static bool has_coarser_identity(const struct row *row, void *context UNUSED)
{
	return coarser_identity(&row->id, &(struct identity){ 0 });
}

static void fold_details(struct frame *total, enum scope scope)
{
	for (size_t i = 0, count = total->rows[scope].count; i < count; i++) {
		const struct row *row = total->rows[scope].items[i];
		struct identity id;

		if (coarser_identity(&row->id, &id))
			row_add(frame_row(total, &id), row, total->events->events.count);
	}
	frame_drop_rows(total, scope, has_coarser_identity, NULL);
}

static double weight_of(const struct row *row, size_t event_count)
{
	if (row->inclusive)
		row = row->inclusive;
	return row->cpu_time.amount || !event_count ? (double)row->cpu_time.amount
						    : row->values[0].count;
}

static int compare_weights(const void *a, const void *b, void *event_count)
{
	return ORDER(weight_of(*(struct row *const *)a, *(size_t *)event_count),
		     weight_of(*(struct row *const *)b, *(size_t *)event_count));
}

struct folding {
	struct row *other;
	size_t event_count;
	size_t excess;
};

static bool fold_into_other(const struct row *row, void *context)
{
	struct folding *folding = context;

	if (!folding->excess || row->id.kind != ROW_NORMAL)
		return false;
	folding->excess--;
	row_add(folding->other, row, folding->event_count);
	return true;
}

static void fold_least(struct frame *total, enum scope scope)
{
	struct row_list *rows = &total->rows[scope];
	struct identity other = identity_of(scope);

	/* Stacks are given up only if there are too many even without their addresses. */
	if (rows->count <= (scope == SCOPE_STACK ? TOTAL_MAX_ROWS : ROWS_AFTER_FOLDING))
		return;
	other.kind = ROW_OTHER;

	struct folding folding = { .other = frame_row(total, &other),
				   .event_count = total->events->events.count };

	folding.excess = rows->count - ROWS_AFTER_FOLDING;
	qsort_r(rows->items, rows->count, sizeof(struct row *), compare_weights,
		&folding.event_count);
	frame_drop_rows(total, scope, fold_into_other, &folding);
	/* Functions share stacks, so their inclusive sums do not add up. */
	row_free(steal(folding.other->inclusive));
}

static void add_losses(struct frame *total, const struct frame *interval)
{
	size_t event_count = total->events->events.count;

	total->sampling.frequency_hz = interval->sampling.frequency_hz;
	if (!interval->sampling.losses)
		return;
	if (!total->sampling.losses)
		total->sampling.losses = xcalloc(event_count, sizeof(struct sample_losses));
	for (size_t i = 0; i < event_count; i++) {
		total->sampling.losses[i].lost += interval->sampling.losses[i].lost;
		total->sampling.losses[i].throttled += interval->sampling.losses[i].throttled;
	}
}

/* Marks as partial the rows that --top may have dropped from this interval or earlier ones. */
static void mark_left_out(struct frame *total, const struct frame *interval, enum scope scope,
			  size_t known)
{
	bool cut_now = interval->top_only & SCOPE_BIT(scope);
	bool cut_before = total->top_only & SCOPE_BIT(scope);

	for (size_t i = 0; i < total->rows[scope].count; i++) {
		struct row *row = total->rows[scope].items[i];

		if (i < known ? cut_now && !row->id.exited && !frame_find(interval, &row->id)
			      : cut_before)
			row_mark_partial(row, total->events->events.count);
	}
}

void total_add(struct frame **total, const struct frame *interval)
{
	if (!*total || !event_list_same((*total)->events, interval->events)) {
		frame_unref(*total);
		*total = frame_create(interval->machine, interval->events);
		(*total)->kind = FRAME_TOTAL;
		(*total)->is_sum = true;
		(*total)->first_wall_ns = interval->wall_ns ? frame_span(interval).from_ns : 0;
	}

	struct frame *sum = *total;

	sum->number = interval->number;
	sum->time_ns = interval->time_ns;
	sum->wall_ns = interval->wall_ns;
	sum->voids_length |= interval->voids_length;
	sum->interval_ns = sum->voids_length ? 0 : sum->interval_ns + interval->interval_ns;
	sum->is_damaged |= interval->is_damaged;
	sum->has_gap |= interval->has_gap;
	sum->scopes |= interval->scopes;
	notes_add_all(&sum->notes, &interval->notes);
	add_losses(sum, interval);
	frame_rename_code(sum, &interval->late_names);
	late_names_add_all(&sum->late_names, &interval->late_names);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		size_t known = sum->rows[scope].count;

		vec_foreach (row, &interval->rows[scope])
			add_row(sum, *row);
		if ((sum->top_only | interval->top_only) & SCOPE_BIT(scope))
			mark_left_out(sum, interval, scope, known);
		if (sum->rows[scope].count > TOTAL_MAX_ROWS) {
			fold_details(sum, scope);
			fold_least(sum, scope);
		}
	}
	sum->top_only |= interval->top_only;
	sum->filtered |= interval->filtered;
}

bool total_ends_before(const struct frame *total, const struct frame *next)
{
	/* Each header of a recording has a machine of its own: other events, or another run. */
	if (total->machine != next->machine)
		return true;
	return next->kind == FRAME_INTERVAL &&
	       (!total->is_sum || !event_list_same(total->events, next->events));
}

void total_follow(struct frame **total, struct frame *next)
{
	if (*total && (next->kind == FRAME_TOTAL || total_ends_before(*total, next)))
		frame_unref(steal(*total));
	if (next->kind == FRAME_TOTAL)
		*total = frame_ref(next);
	else if (next->kind == FRAME_INTERVAL)
		total_add(total, next);
}
