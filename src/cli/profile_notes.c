#include "cli/profile_notes.h"

#include "base/nls.h"
#include "base/text.h"

#define FEW_SAMPLES 200

static bool has_function(const struct frame *frame, const struct function_id *function)
{
	vec_foreach (row, &frame->rows[SCOPE_SYMBOL])
		if (function_matches(function, (*row)->id.symbol, (*row)->id.dso,
				     (*row)->id.address))
			return true;
	return false;
}

/* A C++ or Rust name is mostly typed without its namespace and parameters. */
static const char *nearest_function(const struct frame *frame, const char *typed)
{
	struct nearest containing = { .typed = typed }, any = { .typed = typed };

	vec_foreach (row, &frame->rows[SCOPE_SYMBOL]) {
		const char *name = (*row)->id.symbol;

		if (name)
			nearest_offer(strcasestr(name, typed) ? &containing : &any, name);
	}
	return containing.best ? containing.best : any.best;
}

static void note_unsampled(const struct function_id *function, struct frame *frame)
{
	const char *nearest = nearest_function(frame, function->symbol);

	if (!nearest)
		notes_add(&frame->notes, "function_not_sampled", _("'%s' got no samples"),
			  function->symbol);
	else if (nearest == function->symbol)
		notes_add(&frame->notes, "function_not_sampled",
			  _("'%s' got no samples at %s; give it without an address"), nearest,
			  function->address);
	else
		notes_add(&frame->notes, "function_not_sampled",
			  _("'%s' got no samples; the nearest name that did is '%s'"),
			  function->symbol, nearest);
}

static void note_function(const struct options *options, struct frame *frame)
{
	const struct function_id *function = &options->function;
	bool has_callees = frame->rows[SCOPE_CALLEE].count;

	if (!has_function(frame, function)) {
		/* Function rows may lack one that is inlined, or that --top left out of a file. */
		if (!has_callees && !frame->rows[SCOPE_CALLER].count &&
		    !frame->rows[SCOPE_ANNOTATED].count &&
		    !(frame_incomplete_scopes(frame) & SCOPE_BIT(SCOPE_SYMBOL)))
			note_unsampled(function, frame);
	} else if (options->scopes & frame->scopes & SCOPE_BIT(SCOPE_CALLEE) && !has_callees) {
		notes_add(&frame->notes, "no_callees", _("nothing that '%s' calls got a sample"),
			  function->symbol);
	}
}

/* At a frequency, the kernel predicts each sample's period from the event's rate so far. */
static void note_few_samples(struct frame *frame)
{
	const struct event_info *first = frame->events->events.items;
	const struct value *all = frame_all(frame)->values;

	if (frame->events->events.count && first->sampled && frame->sampling.frequency_hz &&
	    role_is_shown_by_caller(first->role) && !role_is_off_cpu(first->role) && all->samples &&
	    all->samples < FEW_SAMPLES)
		notes_add(
			&frame->notes, "few_samples",
			_("so few samples can give a count that is far off, as %s come in bursts; -c 1 --call-graph takes every one"),
			first->name);
}

void profile_notes_add(const struct options *options, struct frame *frame)
{
	const struct row_list *functions = &frame->rows[SCOPE_SYMBOL];
	bool has_stacks = false;

	vec_foreach (row, functions)
		has_stacks |= (*row)->inclusive != NULL;
	if (options->input && options->sampling.call_graph && functions->count && !has_stacks)
		notes_add(
			&frame->notes, "no_stacks",
			_("the file has no stacks, so no callers are known; record with --call-graph"));
	if (options->function.symbol && frame->scopes & SCOPE_BIT(SCOPE_SYMBOL))
		note_function(options, frame);
	note_few_samples(frame);
}
