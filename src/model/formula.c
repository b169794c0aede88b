#include "model/formula.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/metric.h"

/* Bounds both the parser's recursion and the evaluator's stack. */
#define MAX_STEPS 256

enum operation {
	OP_NUMBER,
	OP_EVENT,
	OP_SECONDS,
	OP_CLOCK,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_MAX,
	OP_MIN,
};

struct step {
	enum operation operation;
	int event;
	double number;
};

/* In postfix order. */
struct formula {
	VEC_FIELDS(struct step);
};

struct parser {
	const char *at;
	const struct event_list *events;
	struct formula *formula;
	unsigned int operands;
};

static bool parse_sum(struct parser *parser);

static bool take(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " \t");
	if (!starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static bool emit(struct parser *parser, struct step step)
{
	vec_push(parser->formula, step);
	return parser->formula->count <= MAX_STEPS;
}

static bool emit_operation(struct parser *parser, enum operation operation)
{
	return emit(parser, (struct step){ .operation = operation });
}

static bool parse_event(struct parser *parser)
{
	AUTO_FREE char *name = xstrndup(parser->at, strcspn(parser->at, "]"));
	int event = event_list_find(parser->events, name);

	parser->at += strlen(name);
	return event != NO_ID && take(parser, "]") &&
	       emit(parser, (struct step){ .operation = OP_EVENT, .event = event });
}

static bool parse_call(struct parser *parser, enum operation operation)
{
	return take(parser, "(") && parse_sum(parser) && take(parser, ",") && parse_sum(parser) &&
	       take(parser, ")") && emit_operation(parser, operation);
}

static bool parse_operand(struct parser *parser)
{
	if (++parser->operands > MAX_STEPS)
		return false;
	if (take(parser, "("))
		return parse_sum(parser) && take(parser, ")");
	if (take(parser, "["))
		return parse_event(parser);
	if (take(parser, "max"))
		return parse_call(parser, OP_MAX);
	if (take(parser, "min"))
		return parse_call(parser, OP_MIN);
	if (take(parser, "seconds"))
		return emit_operation(parser, OP_SECONDS);
	if (take(parser, "clock_ns"))
		return emit_operation(parser, OP_CLOCK);

	char *end;
	double number = strtod(parser->at, &end);
	bool valid = end != parser->at && isfinite(number);

	parser->at = end;
	return valid && emit(parser, (struct step){ .operation = OP_NUMBER, .number = number });
}

static bool parse_product(struct parser *parser)
{
	bool valid = parse_operand(parser);

	while (valid) {
		if (take(parser, "*"))
			valid = parse_operand(parser) && emit_operation(parser, OP_MULTIPLY);
		else if (take(parser, "/"))
			valid = parse_operand(parser) && emit_operation(parser, OP_DIVIDE);
		else
			break;
	}
	return valid;
}

static bool parse_sum(struct parser *parser)
{
	bool valid = parse_product(parser);

	while (valid) {
		if (take(parser, "+"))
			valid = parse_product(parser) && emit_operation(parser, OP_ADD);
		else if (take(parser, "-"))
			valid = parse_product(parser) && emit_operation(parser, OP_SUBTRACT);
		else
			break;
	}
	return valid;
}

struct formula *formula_compile(const char *text, const struct event_list *events)
{
	struct parser parser = { text, events, xcalloc(1, sizeof(struct formula)), 0 };

	if (parse_sum(&parser) && !*parser.at)
		return parser.formula;
	formula_free(parser.formula);
	return NULL;
}

void formula_free(struct formula *formula)
{
	if (formula)
		vec_free(formula);
	free(formula);
}

int formula_first_event(const struct formula *formula)
{
	vec_foreach (step, formula)
		if (step->operation == OP_EVENT)
			return step->event;
	return NO_ID;
}

/* The share of the time that an input covers. A package's PMU has less time than the CPUs'. */
static double coverage(const struct formula *formula, const struct frame *frame,
		       const struct row *row, int event)
{
	const struct event_info *events = frame->events->events.items;
	uint64_t covered_ns = row->values[event].covered_ns, whole_ns = 0;

	vec_foreach (step, formula)
		if (step->operation == OP_EVENT && events[step->event].pmu == events[event].pmu)
			whole_ns = MAX(whole_ns, MAX(row->values[step->event].enabled_ns,
						     row->values[step->event].covered_ns));
	return covered_ns ? (double)covered_ns / (double)whole_ns : 1;
}

/* What brings an input down to the part of the time that the most partial one covers. */
static double weight(const struct formula *formula, const struct frame *frame,
		     const struct row *row, int event)
{
	double least = INFINITY;

	vec_foreach (step, formula)
		if (step->operation == OP_EVENT && row->values[step->event].state == VALUE_PARTIAL)
			least = fmin(least, coverage(formula, frame, row, step->event));
	return isinf(least) ? 1 : least / coverage(formula, frame, row, event);
}

static struct cell operand(const struct formula *formula, const struct step *step,
			   const struct frame *frame, const struct row *row)
{
	struct cell cell = { .state = VALUE_EXACT, .number = step->number };
	int event = step->operation == OP_CLOCK ? formula_first_event(formula) : step->event;

	if (step->operation == OP_SECONDS)
		return cell_of_interval(frame);
	if (step->operation == OP_EVENT)
		cell = cell_of_input(row, event);
	else if (step->operation != OP_CLOCK)
		return cell;
	else if (event == NO_ID || frame->events->times_are_elapsed)
		return (struct cell){ .state = VALUE_NOT_COUNTED };
	else
		cell.number = (double)row->values[event].covered_ns;
	cell.number *= weight(formula, frame, row, event);
	return cell;
}

static struct cell apply(enum operation operation, struct cell a, struct cell b)
{
	struct cell result = { .state = state_combine(a.state, b.state) };

	switch (operation) {
	case OP_ADD:
		result.number = a.number + b.number;
		break;
	case OP_SUBTRACT:
		result.number = a.number - b.number;
		break;
	case OP_MULTIPLY:
		result.number = a.number * b.number;
		break;
	case OP_MAX:
		result.number = fmax(a.number, b.number);
		break;
	case OP_MIN:
		result.number = fmin(a.number, b.number);
		break;
	default:
		return cell_divide(a, b);
	}
	return result;
}

struct cell formula_evaluate(const struct formula *formula, const struct frame *frame,
			     const struct row *row)
{
	struct cell stack[MAX_STEPS];
	size_t depth = 0;

	stack[0] = (struct cell){ .state = VALUE_ABSENT };
	vec_foreach (step, formula) {
		if (step->operation < OP_ADD) {
			stack[depth++] = operand(formula, step, frame, row);
		} else if (depth >= 2) {
			depth--;
			stack[depth - 1] = apply(step->operation, stack[depth - 1], stack[depth]);
		}
	}
	return stack[0];
}
