/* How each kind of figure is computed from a row. */
#pragma once

#include "model/frame.h"

column_fn metric_quantity, metric_amount, metric_of_capacity, metric_user_time, metric_busy;
column_fn metric_ghz;
column_fn metric_ratio, metric_formula;
column_fn metric_running, metric_share, metric_total, metric_samples;
/* Whether that column divides CPU times, and not counts of its event. */
bool metric_share_is_of_time(const struct event_list *events, const struct column *column);
column_fn metric_rate, metric_count;

/* A counter per second, a duration in percent of the interval, a level as it is. */
struct cell cell_of_quantity(enum quantity_kind kind, struct quantity quantity,
			     const struct frame *frame);
/* What shares and stacks are weighed by: an event's count on all types of core. */
struct cell metric_weight(const struct frame *frame, const struct row *row, int event);
/* Whether the column has a threshold, and the row is known to be over it. */
bool metric_is_over_threshold(const struct column *column, const struct frame *frame,
			      const struct row *row);
/* NULL if it has none, or its heading says that it is a percentage. */
const char *metric_unit(const struct column *column);
