#include "file/perfdata/hybrid.h"

#include <sys/param.h>

#include "base/buffer.h"
#include "event/generic.h"

/* An event that is repeated on one PMU is a part only the first time. */
static bool is_part(const struct event_list *list, const struct event_info *event,
		    enum event_role role, enum event_mode mode)
{
	if (event->role != role || event->mode != mode || !event->pmu)
		return false;
	for (const struct event_info *earlier = list->events.items; earlier < event; earlier++)
		if (earlier->role == role && earlier->mode == mode && earlier->pmu == event->pmu)
			return false;
	return true;
}

static void add_sum(const struct event_list *recorded, const struct generic_event *generic,
		    enum event_mode mode, struct event_list *list, int *sum_of)
{
	static const char *const suffixes[MODE_COUNT] = { "", ":u", ":k" };
	AUTO_VEC VEC(size_t) parts = { 0 };
	AUTO_VEC struct buffer pmus = { 0 };

	vec_foreach (event, &recorded->events) {
		if (is_part(recorded, event, generic->role, mode)) {
			vec_push(&parts, (size_t)(event - recorded->events.items));
			buffer_printf(&pmus, "%s%s", pmus.count ? "," : "", event->pmu);
		}
	}
	if (parts.count < 2 || sum_of[parts.items[0]] != NO_ID)
		return;

	AUTO_FREE char *name = xasprintf("%s%s", generic->name, suffixes[mode]);
	struct event_info sum = recorded->events.items[parts.items[0]];

	sum.name = name;
	sum.pmu = buffer_text(&pmus);

	int index = (int)event_list_add(list, &sum);

	vec_foreach (part, &parts)
		sum_of[*part] = index;
}

struct event_list *hybrid_list(const struct event_list *recorded, size_t min_sums,
			       struct hybrid_sums *out)
{
	struct event_list *list = event_list_create();
	AUTO_FREE int *sum_of = xcalloc(recorded->events.count, sizeof(int));
	struct generic_event generic;

	for (size_t i = 0; i < recorded->events.count; i++)
		sum_of[i] = NO_ID;
	for (size_t i = 0; generic_at(i, &generic); i++)
		for (enum event_mode mode = 0; generic.role && mode < MODE_COUNT; mode++)
			add_sum(recorded, &generic, mode, list, sum_of);

	bool summed = list->events.count >= min_sums;

	if (!summed) {
		event_list_unref(list);
		list = event_list_create();
	}
	while (out->count < list->events.count)
		vec_push(out, NO_ID);
	for (size_t i = 0; i < recorded->events.count; i++) {
		event_list_add(list, &recorded->events.items[i]);
		vec_push(out, summed ? sum_of[i] : NO_ID);
	}
	return list;
}

/* Each part was scaled to the task's whole time, so adding those would count it twice. */
static void add_turn(struct value *sum, const struct value *part)
{
	*sum = value_from_deltas(sum->raw + part->raw, MAX(sum->enabled_ns, part->enabled_ns),
				 sum->running_ns + part->running_ns);
}

static void add_up_row(const struct hybrid_sums *sums, struct row *row, bool of_tasks)
{
	for (size_t i = 0; i < sums->count; i++)
		if (sums->items[i] != NO_ID)
			row->values[sums->items[i]] = (struct value){ 0 };
	for (size_t i = 0; i < sums->count; i++) {
		if (sums->items[i] == NO_ID || row->values[i].state == VALUE_ABSENT)
			continue;
		(of_tasks ? add_turn : value_add)(&row->values[sums->items[i]], &row->values[i]);
	}
}

void hybrid_add_up(const struct hybrid_sums *sums, struct frame *frame, bool of_tasks)
{
	struct sample_losses *losses = frame->sampling.losses;

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		vec_foreach (row, &frame->rows[scope])
			add_up_row(sums, *row, of_tasks);
	for (size_t i = 0; losses && i < sums->count; i++) {
		if (sums->items[i] != NO_ID) {
			losses[sums->items[i]].lost += losses[i].lost;
			losses[sums->items[i]].throttled += losses[i].throttled;
		}
	}
}
