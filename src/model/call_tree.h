/*
 * The call tree, which all frames share. Calls are interned as names are: equal paths from the root
 * are the same pointer, so a row can be keyed by one. Each holds a reference to its parent.
 */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/name.h"

/* The symbol of code whose symbols are still being read. */
#define SYMBOL_LOADING "[loading]"
/* Stands for the outer part of a stack that could not be followed. */
#define SYMBOL_TRUNCATED "[truncated]"
/* More such stacks than this get a note. A few always are, as while a program is being loaded. */
#define TRUNCATED_NOTE_PCT 10

struct call {
	const struct call *parent; /* its caller; NULL at a root, which is mostly a task's name */
	name_t symbol;
	name_t dso;	/* NULL for a task's name and for SYMBOL_TRUNCATED */
	name_t address; /* where the function starts, or if inlined is declared; or NULL */
	bool named;	/* otherwise the symbol only stands in for a name */
	bool inlined;
	bool kernel;
	/* Set by call_intern: */
	bool recurs;	    /* the same function is among its callers */
	unsigned int depth; /* 0 at a root */
};

/* A function that is asked for. Each of the names may be NULL, and then matches any. */
struct function_id {
	name_t symbol, dso, address;
};

static inline bool function_matches(const struct function_id *wanted, name_t symbol, name_t dso,
				    name_t address)
{
	return (!wanted->symbol || wanted->symbol == symbol) &&
	       (!wanted->dso || wanted->dso == dso) &&
	       (!wanted->address || wanted->address == address);
}

static inline bool call_is_code(const struct call *call)
{
	return call->dso;
}

/* Whatever their callers are. */
bool call_is_same_function(const struct call *a, const struct call *b);
/* Finds the equal call, or adds it. Returns a new reference. */
const struct call *call_intern(const struct call *call);
/* NULL passes through both. */
const struct call *call_ref(const struct call *call);
void call_unref(const struct call *call);

/* The same path, with code of no known function going by its object. It lasts as the call does. */
const struct call *call_by_function(const struct call *call);
/* Appends "comm;outermost;...;innermost", as flame-graph tools read it. */
void call_put_folded(struct buffer *out, const struct call *call);
