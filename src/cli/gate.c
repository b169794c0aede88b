#include "cli/gate.h"

#include <math.h>

#include "base/nls.h"
#include "base/text.h"
#include "model/expression.h"

enum term_kind { TERM_FIGURE, TERM_CHANGE, TERM_SIGNIFICANT };

/* KEY, change(KEY) or significant(KEY). */
struct term {
	enum term_kind kind;
	char *key;
};

struct judgement {
	const struct frame *total;
	const struct comparison *comparison;
	struct string_list figures; /* a line for each term */
};

static void term_deinit(struct term *term)
{
	free(term->key);
}

#define AUTO_TERM __attribute__((cleanup(term_deinit)))

static struct term term_of(const char *name)
{
	static const char *const openings[] = {
		[TERM_CHANGE] = "change(", [TERM_SIGNIFICANT] = "significant("
	};
	struct term term = { TERM_FIGURE, NULL };
	size_t length = strlen(name);

	for (enum term_kind kind = TERM_CHANGE; !term.kind && kind <= TERM_SIGNIFICANT; kind++) {
		if (starts_with(name, openings[kind]) && name[length - 1] == ')') {
			term.kind = kind;
			name += strlen(openings[kind]);
			length = strlen(name) - 1;
		}
	}
	term.key = xstrndup(name, length);
	if (!strcmp(term.key, "seconds")) {
		free(term.key);
		term.key = xstrdup(time_columns[TIME_ELAPSED].key);
	}
	return term;
}

/* Every name becomes an input, as an event in brackets is. */
static char *as_input(void *context UNUSED, const char *name)
{
	return xasprintf("[%s]", name);
}

static bool is_condition(enum operation operation)
{
	return operation >= OP_OR && operation <= OP_GREATER;
}

static struct error *check(const char *text, bool has_baseline, struct string_list *keys)
{
	AUTO_EXPRESSION struct expression parsed = { 0 };

	TRY(expression_parse(text, as_input, NULL, &parsed));

	const struct expression_step *last = &parsed.steps.items[parsed.steps.count - 1];

	vec_foreach (name, &parsed.events) {
		AUTO_TERM struct term term = term_of(*name);

		if (term.kind && !has_baseline)
			return error_new(ERROR_USAGE, _("%s needs --baseline"), *name);
		if (!time_column_find(term.key))
			vec_push(keys, xstrdup(term.key));
		if (term.kind == TERM_SIGNIFICANT && last->operation == OP_EVENT)
			return NULL;
	}
	vec_foreach (step, &parsed.steps)
		if (step->operation == OP_CLOCK)
			return error_new(ERROR_USAGE, _("use cpu_ns in place of clock_ns"));
	if (!is_condition(last->operation) && last->operation != OP_IF)
		return error_new(ERROR_USAGE, _("it must compare a figure, as ipc < 1 does"));
	return NULL;
}

struct error *gate_check(const char *text, bool has_baseline, struct string_list *keys)
{
	struct error *error = error_prefix(check(text, has_baseline, keys), "--fail-if");

	if (error)
		error->kind = ERROR_USAGE;
	return error;
}

/* A lower bound could be on either side of a limit. */
static struct error *check_cell(struct cell cell, const char *key, bool is_baseline)
{
	if (cell.state == VALUE_PARTIAL)
		return error_new(ERROR_UNSUPPORTED,
				 is_baseline ? _("the baseline counted only a part of %s")
					     : _("only a part of %s was counted"),
				 key);
	if (!state_has_number(cell.state))
		return error_new(
			ERROR_UNSUPPORTED,
			is_baseline ? _("the baseline did not count %s, or not in the same mode")
				    : _("%s was not counted"),
			key);
	return NULL;
}

static struct error *read_change(struct judgement *judgement, const char *name, struct term term,
				 const struct column *column, double *out)
{
	const struct comparison *comparison = judgement->comparison;
	struct change change = compare_row(comparison, frame_all(judgement->total), column);
	const char *unlike = comparison_why_unlike(comparison);
	const char *unit = change.is_per_second ? "/s" : "";
	AUTO_FREE char *description = change_describe(change);

	if (unlike)
		return error_new(ERROR_UNSUPPORTED, "%s", unlike);
	if (comparison->before.total->is_damaged)
		return error_new(ERROR_UNSUPPORTED, _("a part of the baseline is missing"));
	TRY(check_cell(change.now.cell, term.key, false));
	TRY(check_cell(change.before.cell, term.key, true));
	if (term.kind == TERM_CHANGE)
		*out = change_is_from_zero(change) ? copysign(INFINITY, change.difference.number)
						   : change.percent.number;
	else if (change.significance == SIGNIFICANCE_UNKNOWN)
		return error_new(ERROR_UNSUPPORTED,
				 _("the noise of %s is unknown: repeat the command with -r"),
				 term.key);
	else
		*out = change.significance == SIGNIFICANCE_REAL;
	vec_push(&judgement->figures,
		 xasprintf(_("%s: %s, from %.10g%s to %.10g%s"), name, description,
			   change.before.cell.number, unit, change.now.cell.number, unit));
	return NULL;
}

static struct error *read_term(struct judgement *judgement, const char *name, double *out)
{
	const struct frame *total = judgement->total;
	AUTO_TERM struct term term = term_of(name);
	const struct column *column = time_column_find(term.key);

	if (!column && !(column = column_find(total->events, term.key)))
		return check_cell((struct cell){ .state = VALUE_ABSENT }, term.key, false);
	if (term.kind)
		return read_change(judgement, name, term, column, out);

	struct cell cell = column_cell(column, total, frame_all(total));

	TRY(check_cell(cell, name, false));
	if (total->has_gap && column_is_amount(column))
		return error_new(ERROR_UNSUPPORTED,
				 _("the recording has a gap, so %s is too low; judge a rate"),
				 name);
	vec_push(&judgement->figures, xasprintf("%s: %.10g", name, cell.number));
	*out = cell.number;
	return NULL;
}

/* Every term is read, so that a mistake in one shows on the first day, and not on the worst. */
static struct error *evaluate(struct judgement *judgement, const char *text, bool *holds)
{
	AUTO_EXPRESSION struct expression parsed = { 0 };

	TRY(expression_parse(text, as_input, NULL, &parsed));

	AUTO_FREE double *numbers = xcalloc(parsed.steps.count, sizeof(*numbers));

	for (size_t i = 0; i < parsed.steps.count; i++) {
		const struct expression_step *step = &parsed.steps.items[i];
		const unsigned int *operands = step->operands;

		if (step->operation == OP_NUMBER)
			numbers[i] = step->number;
		else if (step->operation == OP_EVENT)
			TRY(read_term(judgement, parsed.events.items[step->event], &numbers[i]));
		else if (step->operation == OP_SECONDS)
			TRY(read_term(judgement, "seconds", &numbers[i]));
		else if (step->operation == OP_IF)
			numbers[i] = numbers[operands[numbers[operands[1]] != 0 ? 0 : 2]];
		else
			numbers[i] = operation_apply(step->operation, numbers[operands[0]],
						     numbers[operands[1]]);
		if (isnan(numbers[i]))
			return error_new(ERROR_UNSUPPORTED, _("it divides by 0"));
		*holds = numbers[i] != 0;
	}
	return NULL;
}

enum exit_status gate_judge(const char *text, const struct frame *total,
			    const struct comparison *comparison)
{
	struct judgement judgement = { .total = total, .comparison = comparison };
	bool holds = false;
	CLEANUP(error_free) struct error *error = evaluate(&judgement, text, &holds);

	if (error) {
		message_print(_("--fail-if cannot be judged: %s"), error->text);
	} else if (holds) {
		message_print(_("--fail-if holds: %s"), text);
		vec_foreach (figure, &judgement.figures)
			message_print("  %s", *figure);
	}
	string_list_deinit(&judgement.figures);
	return error ? STATUS_NOT_JUDGED : holds ? STATUS_HOLDS : STATUS_OK;
}
