/* Event sets: named lists of events, some of which depend on the machine. */
#pragma once

#include "event/host.h"
#include "model/events.h"

/* What fills the room that the default leaves where no hardware event counts. */
#define FALLBACK_QUANTITIES                                                                     \
	(QUANTITY_BIT(WAIT) | QUANTITY_BIT(IOWAIT) | QUANTITY_BIT(STEAL) | QUANTITY_BIT(FREE) | \
	 QUANTITY_BIT(RSS) | IO_QUANTITIES)

struct recipe_metric {
	/* As in struct metric_definition. The description is marked with N_(). */
	const char *key, *heading, *formula, *description, *unit, *threshold, *parent;
	bool is_category;
	scope_set scopes;
};

/* One way to get some figures. Lists are in -e syntax; any field may be NULL. */
struct recipe {
	bool (*fits)(const struct host *host, const struct recipe *recipe);
	const char *alias; /* these two are for fits to look at */
	enum design design;

	bool cpus_only;	  /* its inputs mean nothing for a task */
	scope_set scopes; /* if not 0, those of all its metrics */
	const char *events;
	const char *inputs;  /* events that only feed the metrics */
	const char *extras;  /* left out silently where missing; inputs too, if there are any */
	const char *witness; /* one of these must open; by default, any of the events */
	const char *caveat;  /* marked with N_() */
	struct recipe_metric metrics[13];
};

struct event_set {
	const char *name;
	const char *description; /* marked with N_(); NULL for the user's own */
	/* The first that fits is used. The last has no events and no inputs. */
	const struct recipe *recipes;
	quantity_set quantities;
	bool with_frequency;   /* adds the busy frequency, where that takes no general counter */
	bool is_of_quantities; /* those are its purpose, so it does without events if it must */
};

/* Adds a set of the user's own, from a list in -e syntax. It hides any other of that name. */
void event_set_define(const char *name, const char *events);
/* Each in turn from index 0, then NULL. */
const struct event_set *event_set_at(size_t index);
const struct event_set *event_set_find(const char *name);
struct error *event_set_unknown(const char *typed);

/* To be released. */
struct metric_definition recipe_metric_define(const struct recipe_metric *metric);
/* NULL if none fits. */
const struct recipe *recipe_choose(const struct host *host, const struct recipe *recipes);
/* 0 if it would count here; otherwise a negative errno. */
int recipe_probe(struct host *host, const struct recipe *recipe);

extern const struct recipe topdown_recipes[];
/* The first is for any Intel CPU. */
extern const struct recipe topdown2_recipes[];
extern const struct recipe busy_frequency_recipes[];
