#include "model/annotation.h"

#include "base/units.h"
#include "model/metric.h"

static int compare_names(name_t a, name_t b)
{
	return a == b ? 0 : !a || !b ? ORDER(!a, !b) : strcmp(a, b);
}

/* Those of lines are NULL, and come first. */
static int compare_addresses(name_t a, name_t b)
{
	size_t a_length = a ? strlen(a) : 0, b_length = b ? strlen(b) : 0;

	return a_length != b_length ? ORDER(a_length, b_length) : compare_names(a, b);
}

static int compare_rows(const void *first, const void *second, void *own_file)
{
	const struct identity *a = &(*(struct row *const *)first)->id;
	const struct identity *b = &(*(struct row *const *)second)->id;
	const int orders[] = {
		compare_names(a->dso, b->dso),
		ORDER(a->file != *(name_t *)own_file, b->file != *(name_t *)own_file),
		compare_names(a->file, b->file),
		ORDER(a->line, b->line),
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i])
			return orders[i];
	return compare_addresses(a->address, b->address);
}

void annotation_order(const struct frame *frame, struct row_list *out)
{
	const struct row *entry = NULL;

	out->count = 0;
	vec_foreach (row, &frame->rows[SCOPE_LINE])
		if ((*row)->id.file)
			vec_push(out, *row);
	vec_foreach (row, &frame->rows[SCOPE_INSTRUCTION]) {
		vec_push(out, *row);
		if ((*row)->id.file &&
		    (!entry || compare_addresses((*row)->id.address, entry->id.address) < 0))
			entry = *row;
	}

	name_t own_file = entry ? entry->id.file : NULL;

	if (out->count)
		qsort_r(out->items, out->count, sizeof(struct row *), compare_rows,
			(void *)&own_file);
}

double annotation_weight(const struct frame *frame, const struct row *row, int event)
{
	return metric_weight(frame, row_with_callees(row), event).number;
}
