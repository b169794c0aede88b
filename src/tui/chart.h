/* Bars, and charts of a column's values over time. */
#pragma once

#include "model/layout.h"
#include "tui/view.h"

/* A chart reaches this far above its highest figure, so that a steady one is no solid block. */
#define CHART_HEADROOM 1.2

/* One row's figure, in the frames of a history up to and including last. */
struct series {
	const struct history *history;
	ptrdiff_t last; /* -1 for none */
	const struct identity *id;
	const char *key;
};

/* NAN where it was not counted. */
double series_at(const struct series *series, ptrdiff_t index);

/* Which of so many equal steps up to full the figure reaches into; 0 for the lowest. */
int chart_level(double figure, double full, int steps);
/* Fills the canvas's room, in proportion to a fraction. */
void chart_bar(struct canvas canvas, enum style style, double fraction);
/* Fills the canvas's room with a shade for each percentage. */
void chart_stack(struct canvas canvas, const double percentages[SHADE_COUNT]);
/* A line that says how much of a recording's range has been read. */
void chart_progress_line(struct canvas canvas, double fraction);
/* A whole screen that says how much of a file has been read. */
void chart_progress(const char *file, double fraction);

/* The target's metrics, side by side. Under a view of samples, they come from the counters. */
void chart_summary(const struct view *view, struct rect area);
/* Those of them that fit the area, in place of what the list held. Returns their frame, or NULL. */
const struct frame *chart_list_summary(const struct view *view, struct rect area,
				       struct column_list *out);
/* The columns of a row's scope that are worth a chart, in display order. */
void chart_list_metrics(const struct frame *frame, enum scope scope, struct column_list *out);
/* A row's figure with its heading, and its chart: beside it on one line, or else beneath. */
void chart_metric(const struct view *view, struct rect area, const struct frame *frame,
		  const struct row *row, const struct column *column);
