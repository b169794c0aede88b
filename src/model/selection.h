/* Which rows a table has, and in what order. */
#pragma once

#include "model/frame.h"

#define DEFAULT_MIN_CPU_PCT 0.5

struct selection {
	const char *sort;   /* a column's key; NULL, or one that is lacking, gives the default */
	bool reverse;	    /* the normal order is largest first, and ascending for identities */
	size_t top;	    /* 0 for all */
	double min_cpu_pct; /* rows under it come last when sorting by a ratio */
	const char *filter; /* part of a name or a whole pid, ignoring case; or NULL */
	const char *user;   /* or NULL */
	bool show_idle;	    /* tasks that did not run */
};

/* The column that really sorts: by default CPUs go by number, the rest by cycles or CPU time. */
const struct column *selection_sort_column(const struct selection *selection,
					   const struct frame *frame, enum scope scope);
/*
 * Replaces the list with rows that still belong to the frame. Missing values come last.
 * Returns whether top left some out.
 */
bool selection_apply(const struct selection *selection, const struct frame *frame, enum scope scope,
		     struct row_list *out);
