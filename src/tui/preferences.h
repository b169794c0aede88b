/* What the dashboard starts with: the saved settings, and what the command line adds. */
#pragma once

#include "base/calendar.h"
#include "base/error.h"
#include "model/selection.h"

enum theme { THEME_AUTO, THEME_DARK, THEME_LIGHT, THEME_MONO, THEME_COUNT };

/* What the settings file holds. */
struct preferences {
	unsigned int view; /* an index into view_names() */
	enum scope tasks;  /* what a task row stands for */
	name_t sort;	   /* NULL for the default */
	bool reverse;
	uint64_t delay_ns;
	name_t set, events;	  /* as in a demand */
	name_t metrics, category; /* likewise; they are not saved */
	bool show_idle;
	bool idle_is_implied; /* it is on only for this target, and so is not saved */
	bool cmdlines;
	/* These three are not saved. */
	bool stacks;   /* of live samples */
	bool tree;     /* of processes and cgroups */
	bool searches; /* tasks have been filtered, so their command lines are read */
	enum theme theme;
	bool ascii;
	bool mouse;
};

static inline void preferences_deinit(struct preferences *preferences)
{
	name_set(&preferences->sort, NULL);
	name_set(&preferences->set, NULL);
	name_set(&preferences->events, NULL);
	name_set(&preferences->metrics, NULL);
	name_set(&preferences->category, NULL);
}

/* Stacks to be written to a file, in the format that its name asks for. */
struct export_request {
	const char *path; /* as typed */
	bool replaces;	  /* else a file that exists is an error with EEXIST */
	const struct frame *frame;
	int event;
	const struct call *zoom; /* or NULL */
	const char *focus;	 /* in a few words; or NULL */
};

/* Fixed for the run. The strings must outlast the ui. */
struct ui_setup {
	struct selection selection; /* the filter, the user and the limits to start with */
	const char *columns;	    /* keys, in place of the default columns; or NULL */
	const char *target;	    /* in a few words; NULL for the machine */
	scope_set scopes;	    /* the Rows options */
	enum scope first_scope;	    /* picks the first view, unless it is SCOPE_ALL */
	quantity_set quantities;    /* that the columns and the sort key need */
	const char *off_cpu_event;
	bool starts_with_waits;
	struct typed_moment from, to; /* what a recording opens on */
	uint64_t regroup_ns;	      /* a file's intervals are added up to this; or 0 */

	struct error *(*parse_delay)(const char *text, uint64_t *out_ns);
	/* What typed times mean within a span. */
	struct error *(*resolve_range)(struct time_range span, bool has_clock,
				       struct typed_moment from, struct typed_moment to,
				       struct time_range *out);
	struct error *(*save)(const struct preferences *preferences, char **path);
	struct error *(*export)(void *context, const struct export_request *request);
	/* The timer is to fire after first_ns, then every delay_ns; a delay of 0 stops it. */
	void (*set_timer)(void *context, uint64_t first_ns, uint64_t delay_ns);
	void *context;
};
