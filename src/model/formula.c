#include "model/formula.h"

#include <ctype.h>
#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/expression.h"
#include "model/hybrid.h"

struct formula {
	size_t input_count, step_count;
	int *inputs; /* for each of the expression's events, the list's; it lies behind the steps */
	struct expression_step steps[];
};

/* An event of the list that could serve as an input. */
struct candidate {
	size_t input;
	int event;
	unsigned int group;
};

struct candidates {
	VEC_FIELDS(struct candidate);
};

/* The inputs of one row. */
struct evaluation {
	const struct frame *frame;
	const struct row *row;
	const int *events;
	const struct value *values;
	size_t count;
	bool is_ratio;	       /* the values are sums over the same core types */
	double least_coverage; /* among partial values; infinite if there is none */
};

/* event_list_add calls repeats "cycles#2". */
static bool is_instance_of(const struct event_info *event, const char *name)
{
	if (event->unsupported || !starts_with(event->name, name))
		return false;

	const char *rest = event->name + strlen(name);

	return !*rest || (*rest == '#' && isdigit((unsigned char)rest[1]));
}

/* The candidate whose group has most of the inputs that are still unbound; NULL if none is. */
static const struct candidate *best_candidate(const struct candidates *candidates,
					      const int *inputs)
{
	const struct candidate *best = NULL;
	size_t most = 0;

	vec_foreach (candidate, candidates) {
		size_t served = 1;

		if (inputs[candidate->input] != NO_ID)
			continue;
		vec_foreach (other, candidates)
			served += candidate->group && other->group == candidate->group &&
				  other->input != candidate->input && inputs[other->input] == NO_ID;
		if (served > most) {
			most = served;
			best = candidate;
		}
	}
	return best;
}

static bool bind_inputs(const struct string_list *names, const struct event_list *list, int *inputs)
{
	AUTO_VEC struct candidates candidates = { 0 };

	for (size_t i = 0; i < names->count; i++) {
		size_t before = candidates.count;

		vec_foreach (event, &list->events)
			if (is_instance_of(event, names->items[i]))
				vec_push(&candidates,
					 (struct candidate){ i, (int)(event - list->events.items),
							     event->group });
		if (candidates.count == before)
			return false;
		inputs[i] = NO_ID;
	}
	for (const struct candidate *best; (best = best_candidate(&candidates, inputs));)
		vec_foreach (other, &candidates)
			if (inputs[other->input] == NO_ID &&
			    (other == best || (best->group && other->group == best->group)))
				inputs[other->input] = other->event;
	return true;
}

struct formula *formula_compile(const char *text, const struct event_list *events)
{
	AUTO_EXPRESSION struct expression parsed = { 0 };
	CLEANUP(error_free) struct error *error = expression_parse(text, NULL, NULL, &parsed);

	if (error)
		return NULL;

	size_t steps_size = parsed.steps.count * sizeof(struct expression_step);
	AUTO_FREE struct formula *formula =
		xcalloc(1, sizeof(*formula) + steps_size + parsed.events.count * sizeof(int));

	formula->input_count = parsed.events.count;
	formula->step_count = parsed.steps.count;
	formula->inputs = (void *)&formula->steps[formula->step_count];
	memcpy(formula->steps, parsed.steps.items, steps_size);
	return bind_inputs(&parsed.events, events, formula->inputs) ? steal(formula) : NULL;
}

int formula_first_event(const struct formula *formula)
{
	return formula->input_count ? formula->inputs[0] : NO_ID;
}

/* The share of the time that an input covers. A package's PMU has less time than the CPUs'. */
static double coverage(const struct evaluation *run, size_t input)
{
	const struct event_info *events = run->frame->events->events.items;
	uint64_t covered_ns = run->values[input].covered_ns, whole_ns = 0;

	for (size_t i = 0; i < run->count; i++)
		if (run->is_ratio || events[run->events[i]].pmu == events[run->events[input]].pmu)
			whole_ns = MAX(whole_ns,
				       MAX(run->values[i].enabled_ns, run->values[i].covered_ns));
	return covered_ns ? (double)covered_ns / (double)whole_ns : 1;
}

static void find_least_coverage(struct evaluation *run)
{
	run->least_coverage = INFINITY;
	for (size_t i = 0; i < run->count; i++)
		if (run->values[i].state == VALUE_PARTIAL)
			run->least_coverage = fmin(run->least_coverage, coverage(run, i));
}

/* Inputs are scaled down to the time that the most partial one covers. */
static struct cell cut_to_coverage(const struct evaluation *run, size_t input, struct cell cell)
{
	if (!isinf(run->least_coverage))
		cell.number *= run->least_coverage / coverage(run, input);
	return cell;
}

static struct cell input_cell(const struct evaluation *run, size_t input)
{
	return cut_to_coverage(run, input, cell_of_input(run->row, &run->values[input]));
}

/* Of the input that watched longest: one type of core, or a package, has less time. */
static struct cell clock_cell(const struct evaluation *run)
{
	size_t longest = 0;

	if (!run->count || run->frame->events->times_are_elapsed)
		return (struct cell){ .state = VALUE_NOT_COUNTED };
	for (size_t i = 1; i < run->count; i++)
		if (run->values[i].enabled_ns > run->values[longest].enabled_ns)
			longest = i;
	return cut_to_coverage(run, longest, cell_exact((double)run->values[longest].covered_ns));
}

static struct cell apply(enum operation operation, struct cell a, struct cell b)
{
	struct cell result = { .state = state_combine(a.state, b.state) };

	if (!state_has_number(result.state))
		return result;
	result.number = operation_apply(operation, a.number, b.number);
	return isfinite(result.number) ? result : (struct cell){ .state = VALUE_NOT_COUNTED };
}

static struct cell choose(struct cell value, struct cell condition, struct cell otherwise)
{
	struct cell chosen = condition.number != 0 ? value : otherwise;

	chosen.state = state_combine(chosen.state, condition.state);
	return chosen;
}

static struct cell step_cell(const struct evaluation *run, const struct expression_step *step,
			     const struct cell *earlier)
{
	const unsigned int *operands = step->operands;

	switch (step->operation) {
	case OP_NUMBER:
		return cell_exact(step->number);
	case OP_EVENT:
		return input_cell(run, step->event);
	case OP_SECONDS:
		return frame_seconds(run->frame);
	case OP_CLOCK:
		return clock_cell(run);
	case OP_IF:
		return choose(earlier[operands[0]], earlier[operands[1]], earlier[operands[2]]);
	default:
		return apply(step->operation, earlier[operands[0]], earlier[operands[1]]);
	}
}

struct cell formula_evaluate(const struct formula *formula, const struct frame *frame,
			     const struct row *row)
{
	/* These are too large to clear for each cell. */
	struct value values[EXPRESSION_EVENTS_MAX];
	struct cell cells[EXPRESSION_STEPS_MAX];
	struct cell result = { .state = VALUE_ABSENT };
	struct evaluation run = { frame, row, formula->inputs, values,
				  .count = formula->input_count };

	for (size_t i = 0; i < run.count; i++)
		values[i] = row->values[formula->inputs[i]];
	find_least_coverage(&run);
	for (size_t i = 0; i < formula->step_count; i++)
		result = cells[i] = step_cell(&run, &formula->steps[i], cells);
	return result;
}

struct cell formula_ratio(int above, int below, const struct frame *frame, const struct row *row)
{
	const int events[] = { above, below };
	const struct value values[] = { hybrid_sum(frame->events, row, above, below),
					hybrid_sum(frame->events, row, below, above) };
	struct evaluation run = {
		frame, row, events, values, ARRAY_SIZE(values), .is_ratio = true
	};

	find_least_coverage(&run);
	return cell_divide(input_cell(&run, 0), input_cell(&run, 1));
}
