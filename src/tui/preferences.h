/* What the dashboard starts with: the saved settings, overridden by the command line. */
#pragma once

#include "model/frame.h"

enum theme { THEME_AUTO, THEME_DARK, THEME_LIGHT, THEME_MONO, THEME_COUNT };

enum view {
	VIEW_OVERVIEW,
	VIEW_TASKS,
	VIEW_CPUS,
	VIEW_CORES,
	VIEW_SOCKETS,
	VIEW_NODES,
	VIEW_TARGET,
	/* The views from here on are reached by drilling down, and are not saved. */
	VIEW_MEMBERS,
	VIEW_SYMBOLS,
	VIEW_OBJECTS,
	VIEW_SAMPLED_TASKS,
	VIEW_CALLERS,
	VIEW_LINES,
	VIEW_CHARTS,
	VIEW_EVENTS,
	VIEW_THREADS,
	VIEW_COUNT,
};

struct preferences {
	enum view view;
	enum scope tasks; /* what a task row stands for */
	name_t sort;	  /* NULL for the default */
	bool reverse;
	uint64_t delay_ns;
	name_t set, events; /* as in a demand */
	bool show_idle;
	bool cmdlines;
	enum theme theme;
	bool ascii;
	bool mouse;
};

void preferences_copy(struct preferences *to, const struct preferences *from);
void preferences_deinit(struct preferences *preferences);
