/*
 * The sums of one interval, by unresolved location, as a tree. Each event has a root; below it are
 * its CPUs, tasks, names and code, and each stack is a path of calls.
 */
#pragma once

#include "base/units.h"
#include "model/source.h"
#include "symbol/object.h"

/* The scopes whose rows need the symbols of binaries. */
#define NAMED_SCOPES (CODE_SCOPES & ~SCOPE_BIT(SCOPE_DSO))

enum node_kind {
	NODE_EVENT,
	NODE_CPU,	/* number is the CPU */
	NODE_TASK,	/* subject is a struct task */
	NODE_COMM,	/* subject is a name; also the root of that name's stacks */
	NODE_LABEL,	/* subject is a name: a frame that stands for a kind of wait */
	NODE_TRUNCATED, /* stands for the callers that could not be followed */
	NODE_CODE,	/* for this and the next, subject and number are a location */
	NODE_CALL,	/* called by its parent; its sums are of the stacks that end there */
};

struct sums {
	uint64_t period, samples;
	uint64_t estimated; /* the part of the period whose stacks were not its own */
};

struct node {
	struct node *parent;
	enum node_kind kind;
	int event;
	void *subject; /* the node holds a reference */
	uint64_t number;
	struct sums self;
	struct sums total;	 /* of a call, with those below it; set when a frame is made */
	const struct call *call; /* in the call tree, once it has been named; a reference */
};

/* A zeroed one is empty. */
struct hists {
	VEC(struct node *) nodes; /* parents come before their children */
	struct table index;
	struct node *latest_root; /* saves a look-up for each sample */
	struct table objects;	  /* each that a node names, by its address */
	VEC(struct object *) unloaded;
	VEC(struct object *) snapshots;
	size_t call_nodes;     /* how many are NODE_CALL */
	size_t snapshot_nodes; /* how many hists_snapshot has been through */
	size_t named_nodes;    /* and hists_load */
};

/* Leaves it empty, and fit for use. */
void hists_clear(struct hists *hists);
/* Removes the stacks, but for the names at their roots. */
void hists_drop_stacks(struct hists *hists);
/* Both find the node, or add it with sums of 0. */
struct node *hists_root(struct hists *hists, int event);
struct node *hists_child(struct hists *hists, struct node *parent, enum node_kind kind,
			 void *subject, uint64_t number);
/* Opens the files of the code seen so far, until a time. True once all are open. */
bool hists_open(struct hists *hists, uint64_t deadline_ns);
/* Gives the nodes of volatile code their present names for good. Later samples get new nodes. */
void hists_snapshot(struct hists *hists);
/* Loads what the demand needs of the code seen so far, until a time. True once all is in. */
bool hists_load(struct hists *hists, const struct demand *demand, uint64_t deadline_ns);
bool hists_is_loaded(const struct hists *hists, const struct object *object);

static inline void sums_add(struct sums *sum, struct sums part)
{
	sum->period = saturating_add(sum->period, part.period);
	sum->samples += part.samples;
	sum->estimated += part.estimated;
}

static inline void node_count(struct node *node, struct sums sample)
{
	sums_add(&node->self, sample);
}

static inline bool node_is_of_stack(const struct node *node)
{
	return node->kind > NODE_COMM && node->kind != NODE_CODE;
}

static inline struct location node_location(const struct node *node)
{
	return (struct location){ node->subject, node->number };
}

static inline void value_add_sums(struct value *value, struct sums sums)
{
	value->raw = saturating_add(value->raw, sums.period);
	value->count = (double)value->raw;
	value->samples += sums.samples;
	value->enabled_ns += sums.estimated;
}

/* The estimated part of a wait's period, which enabled_ns holds until waits_mark clears it. */
static inline uint64_t value_estimated(const struct value *value)
{
	return value->enabled_ns;
}

static inline void value_forget_estimated(struct value *value)
{
	value->enabled_ns = 0;
}
