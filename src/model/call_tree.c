#include "model/call_tree.h"

#include "base/table.h"

struct interned_call {
	struct call call;
	size_t references;
	const struct call *by_function; /* found on demand; a reference, unless to itself */
};

static struct table calls;

static struct interned_call *owner_of(const struct call *call)
{
	return container_of((uintptr_t)call, struct interned_call, call);
}

static uint64_t hash_call(const struct call *call)
{
	return hash_mix(hash_mix(hash_mix((uintptr_t)call->parent, (uintptr_t)call->address),
				 (uintptr_t)call->symbol),
			(uintptr_t)call->dso);
}

bool call_is_same_function(const struct call *a, const struct call *b)
{
	return a->symbol == b->symbol && a->dso == b->dso && a->address == b->address &&
	       a->named == b->named && a->inlined == b->inlined && a->kernel == b->kernel;
}

static bool is_same_call(const void *item, const void *wanted)
{
	const struct call *a = item, *b = wanted;

	return a->parent == b->parent && call_is_same_function(a, b);
}

static bool recurs(const struct call *call)
{
	for (const struct call *caller = call->parent; caller; caller = caller->parent)
		if (call_is_same_function(caller, call))
			return true;
	return false;
}

const struct call *call_intern(const struct call *call)
{
	uint64_t hash = hash_call(call);
	struct interned_call *found = table_find(&calls, hash, is_same_call, call);

	if (!found) {
		found = xcalloc(1, sizeof(*found));
		found->call = *call;
		found->call.recurs = recurs(call);
		found->call.depth = call->parent ? call->parent->depth + 1 : 0;
		call_ref(call->parent);
		name_ref(call->address);
		name_ref(call->symbol);
		name_ref(call->dso);
		table_add(&calls, hash, found);
	}
	return call_ref(&found->call);
}

const struct call *call_ref(const struct call *call)
{
	if (call)
		owner_of(call)->references++;
	return call;
}

void call_unref(const struct call *call)
{
	while (call && !--owner_of(call)->references) {
		struct interned_call *owner = owner_of(call);

		table_remove(&calls, hash_call(call), owner);
		name_unref(call->symbol);
		name_unref(call->dso);
		name_unref(call->address);
		if (owner->by_function != call)
			call_unref(owner->by_function);
		call = call->parent;
		free(owner);
	}
}

const struct call *call_by_function(const struct call *call)
{
	struct interned_call *owner = owner_of(call);

	if (!owner->by_function) {
		struct call function = *call;

		function.parent = call->parent ? call_by_function(call->parent) : NULL;
		if (!call->named && !call->address && strcmp(call->symbol, SYMBOL_LOADING) != 0)
			function.symbol = call->dso;
		owner->by_function = is_same_call(call, &function) ? call : call_intern(&function);
	}
	return owner->by_function;
}

void call_put_folded(struct buffer *out, const struct call *call)
{
	/* An offset says nothing in a flame graph, and would split one tower into many. */
	const char *name = call->named ? call->symbol : call->dso;
	bool needs_brackets = !call->named && *name != '[';

	if (call->parent) {
		call_put_folded(out, call->parent);
		buffer_puts(out, needs_brackets ? ";[" : ";");
	}

	size_t start = out->count;

	buffer_puts(out, name);
	/* Java's and Rust's names may hold the separator. */
	for (char *at = out->items + start; (at = strchr(at, ';'));)
		*at = ':';
	if (needs_brackets)
		buffer_puts(out, "]");
}
