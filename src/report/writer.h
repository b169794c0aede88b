/* What the formats share. Private to report/. */
#pragma once

#include "base/buffer.h"
#include "model/layout.h"
#include "report/report.h"

struct report {
	struct report_config config;
	struct buffer out;		   /* the frame being written */
	struct event_list *events;	   /* of the frame before; NULL at first */
	struct note_list notes;		   /* likewise */
	struct note_list said;		   /* of any frame so far */
	struct row_list rows[SCOPE_COUNT]; /* of the frame being written: those asked for, sorted */
	struct string_list keys;	   /* CSV: the columns that the heading promised */
	struct buffer heading;		   /* text: the last one written */
	size_t lines_since_heading;
	scope_set top_only; /* where rows lacks some of the frame's */
	bool wrote_any;
};

/* Each appends a frame to report->out. */
void text_write_interval(struct report *report, const struct frame *frame);
void text_write_total(struct report *report, const struct frame *frame);
void csv_write(struct report *report, const struct frame *frame);
void folded_write(struct report *report, const struct frame *frame);
void json_write(struct report *report, const struct frame *frame);
void perf_csv_write(struct report *report, const struct frame *frame);

/* Whether the note is news: the frame before did not have it. */
bool report_is_new_note(const struct report *report, const struct note *note);
