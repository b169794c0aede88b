/* The target's chief figures and their recent course, or how the sampling goes. */
#pragma once

#include "tui/state.h"

void summary_draw(struct ui *ui, const struct frame *frame);

/* The columns of a row's scope that are worth a chart, in display order. */
void summary_metrics(const struct frame *frame, enum scope scope, struct column_list *out);
/* A row's figure with its heading, and its chart: beside it on one line, or else beneath. */
void summary_draw_metric(struct ui *ui, struct rect area, const struct frame *frame,
			 const struct row *row, const struct column *column);
