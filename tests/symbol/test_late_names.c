/* What a name that comes late does to a total. */
#include "lib/unit.h"
#include "model/late_names.h"
#include "model/total.h"

#define JIT "[jit]"

static void count(struct row *row, uint64_t samples)
{
	value_add(&row->values[0], &(struct value){ (double)samples, samples, .samples = samples,
						    .state = VALUE_SAMPLED });
}

static const struct call *unnamed_call(const struct call *parent, name_t symbol, name_t dso)
{
	return call_intern(&(struct call){ parent, symbol, .dso = dso });
}

/* A function calls itself from 0x1, and is sampled at 0x2: 3 times in the call, and 2 outside. */
static void add_recursion(struct frame *frame, name_t dso, bool with_stacks)
{
	CLEANUP(name_unref) name_t site = name_new("0x1");
	CLEANUP(name_unref) name_t leaf = name_new("0x2");
	const struct call *outer = unnamed_call(NULL, site, dso);
	const struct call *stacks[] = { unnamed_call(NULL, leaf, dso),
					unnamed_call(outer, leaf, dso) };

	for (size_t i = 0; i < ARRAY_SIZE(stacks); i++) {
		struct identity id = identity_of(SCOPE_STACK);

		id.call = stacks[i];
		if (with_stacks)
			count(frame_row(frame, &id), 2 + i);
		for (const struct call *call = stacks[i]; call; call = call->parent) {
			id = identity_of_call(SCOPE_SYMBOL, call);
			count(frame_row(frame, &id), call == stacks[i] ? 2 + i : 0);
			count(row_inclusive(frame_row(frame, &id), 1), 2 + i);
		}
		call_unref(stacks[i]);
	}
	call_unref(outer);
}

static void check_total(bool with_stacks, enum value_state expected)
{
	CLEANUP(machine_unref) struct machine *machine = machine_create();
	CLEANUP(event_list_unref) struct event_list *events = event_list_create();
	CLEANUP(name_unref) name_t dso = name_new(JIT);
	CLEANUP(name_unref) name_t name = name_new("fib");

	event_list_add(events, &(struct event_info){ .name = "cycles" });

	CLEANUP(frame_unref) struct frame *early = frame_create(machine, events);
	CLEANUP(frame_unref) struct frame *late = frame_create(machine, events);
	CLEANUP(frame_unref) struct frame *total = NULL;

	add_recursion(early, dso, with_stacks);
	vec_foreach (row, &early->rows[SCOPE_SYMBOL])
		late_names_add(&late->late_names, dso, (*row)->id.symbol, name);
	total_add(&total, early);
	total_add(&total, late);
	assert_int_equal(total->rows[SCOPE_SYMBOL].count, 1);

	const struct row *row = total->rows[SCOPE_SYMBOL].items[0];

	assert_string_equal(row->id.symbol, "fib");
	assert_int_equal(row->values[0].samples, 5);
	assert_int_equal(row->inclusive->values[0].samples, 5);
	assert_int_equal(row->inclusive->values[0].state, expected);
	vec_foreach (stack, &total->rows[SCOPE_STACK])
		for (const struct call *call = (*stack)->id.call; call; call = call->parent)
			assert_true(call->named && call->symbol == name);
}

TEST(recursion_counts_once_by_the_stacks)
{
	check_total(true, VALUE_SAMPLED);
}

TEST(without_stacks_the_inclusive_sum_is_a_lower_bound)
{
	check_total(false, VALUE_PARTIAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once_by_the_stacks),
		cmocka_unit_test(without_stacks_the_inclusive_sum_is_a_lower_bound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
