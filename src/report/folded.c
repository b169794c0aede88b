/* A line for each stack, as flame-graph tools read them. */
#include "base/text.h"
#include "report/encode.h"
#include "report/writer.h"

void folded_write(struct report *report, const struct frame *frame)
{
	const struct column *share = column_find(frame->events, "share_pct");

	if (frame->kind != FRAME_TOTAL || !share)
		return;
	vec_foreach (row, &report->rows[SCOPE_STACK]) {
		const struct identity *id = &(*row)->id;

		if ((*row)->values[share->event].count == 0)
			continue;
		text_put_clean_utf8(&report->out, id->kind ? row_kind_name(id->kind) : id->symbol);
		buffer_puts(&report->out, " ");
		encode_count(&report->out, frame, *row, (size_t)share->event);
		buffer_puts(&report->out, "\n");
	}
}
