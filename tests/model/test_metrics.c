/* Scaling, states, metrics and how numbers are shown. */
#include "model/expression.h"
#include "model/formula.h"
#include "model/frames.h"

TEST(scales_by_the_time_that_an_event_ran)
{
	struct value half = value_from_deltas(100, 1000, 500);

	assert_int_equal(half.state, VALUE_SCALED);
	assert_near(half.count, 200, 0);
	assert_int_equal(value_from_deltas(0, 1000, 0).state, VALUE_NOT_COUNTED);
	assert_int_equal(value_from_deltas(0, 0, 0).state, VALUE_EXACT);
}

TEST(a_sum_that_lacks_a_part_says_so)
{
	struct value sum = value_from_deltas(100, 1000, 1000);
	struct value sleeper = value_from_deltas(0, 0, 0), starved = value_from_deltas(0, 1000, 0);

	value_add(&sum, &starved);
	assert_int_equal(sum.state, VALUE_PARTIAL);
	assert_int_equal(sum.covered_ns, 1000);
	value_add(&sleeper, &starved);
	assert_int_equal(sleeper.state, VALUE_NOT_COUNTED);
}

TEST(sums_do_not_depend_on_order)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		struct value parts[4], forward = { 0 }, backward = { 0 };

		for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
			uint64_t enabled = random_next(&seed) % 3,
				 running = random_next(&seed) % (enabled + 1);

			parts[i] = value_from_deltas(running * (random_next(&seed) % 100), enabled,
						     running);
		}
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
			value_add(&forward, &parts[i]);
			value_add(&backward, &parts[ARRAY_SIZE(parts) - 1 - i]);
		}
		assert_int_equal(forward.state, backward.state);
		assert_near(forward.count, backward.count, 0);
	}
}

TEST(an_aggregate_divides_sums)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();

	add_process(frame, 1, "a", 900, 2700000000, 5400000000);
	add_process(frame, 2, "b", 100, 300000000, 30000000);
	assert_near(cell_by_key(frame, frame_all(frame), "ipc").number, 1.81, 1e-9);
	assert_near(cell_by_key(frame, frame_all(frame), "ghz").number, 3, 1e-9);
	assert_near(cell_by_key(frame, frame_all(frame), "cpu_pct").number, 100, 1e-9);
}

TEST(a_partial_count_keeps_its_frequency_and_ratio)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	struct row *row = add_process(frame, 1, "a", 500, 1500000000, 3000000000);
	struct value starved = value_from_deltas(0, 500 * NS_PER_MS, 0);

	value_add(&row->values[INSTRUCTIONS], &row->values[INSTRUCTIONS]);
	value_add(&row->values[CYCLES], &starved);
	assert_near(cell_by_key(frame, row, "ghz").number, 3, 1e-9);
	assert_near(cell_by_key(frame, row, "ipc").number, 2, 1e-9);
	assert_int_equal(cell_by_key(frame, row, "ipc").state, VALUE_PARTIAL);
	assert_near(cell_by_key(frame, row, "running_pct").number, 50, 1e-9);
}

TEST(a_sleeper_has_a_true_zero_and_no_ratio)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	const struct row *row = add_process(frame, 1, "a", 0, 0, 0);

	assert_int_equal(cell_by_key(frame, row, "cycles/s").state, VALUE_EXACT);
	assert_int_equal(cell_by_key(frame, row, "ipc").state, VALUE_NOT_COUNTED);
	assert_int_equal(cell_by_key(frame, row, "ghz").state, VALUE_NOT_COUNTED);
}

TEST(a_ratio_needs_one_mode)
{
	const struct event_info infos[] = {
		{ .name = "cycles:u", .role = ROLE_CYCLES, .mode = MODE_USER },
		{ .name = "instructions", .role = ROLE_INSTRUCTIONS },
	};
	CLEANUP(frame_unref) struct frame *frame = empty_frame(infos, ARRAY_SIZE(infos));

	assert_null(column_find(frame->events, "ipc"));
	assert_null(column_find(frame->events, "ghz"));
	assert_non_null(column_find(frame->events, "user_ghz"));
}

TEST(a_ratio_covers_every_core_type)
{
	const struct event_info infos[] = {
		{ .name = "cpu_core/cycles/", .pmu = "cpu_core", .role = ROLE_CYCLES },
		{ .name = "cpu_atom/cycles/", .pmu = "cpu_atom", .role = ROLE_CYCLES },
		{ .name = "cpu_atom/instructions/", .pmu = "cpu_atom", .role = ROLE_INSTRUCTIONS },
		{ .name = "cpu_core/instructions/", .pmu = "cpu_core", .role = ROLE_INSTRUCTIONS },
	};
	const uint64_t counts[] = { 300, 100, 50, 750 };
	CLEANUP(frame_unref) struct frame *frame = empty_frame(infos, ARRAY_SIZE(infos));

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		frame_all(frame)->values[i] = value_from_deltas(counts[i], 1, 1);
	assert_near(cell_by_key(frame, frame_all(frame), "ipc").number, 2, 1e-9);

	struct row *row = frame_cpu_row(frame, 0);

	row->values[1] = value_from_deltas(100, 1, 1);
	assert_near(cell_by_key(frame, row, "share_pct").number, 25, 1e-9);
}

TEST(formulas_follow_arithmetic)
{
	static const char *const malformed[] = { "",	   "1 +", "[cycles", "[nothing]",
						 "max(1)", "2 3", "nan" };
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	const struct row *row = add_process(frame, 1, "a", 1000, 40, 10);
	struct formula *formula = formula_compile(
		"100 - 2 * max([cycles], 5) / ([instructions] - 2) - seconds", frame->events);

	assert_near(formula_evaluate(formula, frame, row).number, 89, 0);
	free(formula);
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_null(formula_compile(malformed[i], frame->events));
}

static char *look_up_name(void *context UNUSED, const char *name)
{
	if (!strcmp(name, "sum"))
		return xstrdup("a + b");
	if (*name == '#')
		return strcmp(name, "#off") == 0 ? xstrdup("0") : NULL;
	return xasprintf("[%s]", name);
}

TEST(expressions_follow_perfs_grammar)
{
	static const char *const cases[][2] = {
		{ "1 + 2 * 3 - 7 % 4", "4" },
		{ "a <= 1 or order >= 2 and f(x-y)", "[a] <= 1 | [order] >= 2 & [f(x-y)]" },
		{ "1 | 0 ^ 1 & 2 > 1", "1" },
		{ "-a * -2", "(0 - [a]) * -2" },
		{ "a - (b - c) - d / (e * f)", "[a] - ([b] - [c]) - [d] / ([e] * [f])" },
		{ "#unknown * a if #off else maximum", "[maximum]" },
		{ "a if b > 0 else c if d else 1e3", "[a] if [b] > 0 else [c] if [d] else 1000" },
		{ "d_ratio(cpu@x\\,cmask\\=1@k, top\\-down)", "[cpu/x,cmask=1/k] / [top-down]" },
		{ "min(sum, 1) / sum", "$1 = [a] + [b]; min($1, 1) / $1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (size_t side = 0; side < 2; side++) {
			AUTO_EXPRESSION struct expression parsed = { 0 };

			assert_null(expression_parse(cases[i][side], side ? NULL : look_up_name,
						     NULL, &parsed));

			AUTO_FREE char *text = expression_text(&parsed);

			assert_string_equal(text, cases[i][1]);
		}
	}
}

TEST(a_choice_needs_only_the_branch_that_it_takes)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	const struct row *row = add_process(frame, 1, "a", 1000, 40, 0);
	AUTO_FREE struct formula *guarded = formula_compile(
		"[cycles] / [instructions] if [instructions] > 0 else 7", frame->events);
	AUTO_FREE struct formula *bare =
		formula_compile("d_ratio([cycles], [instructions])", frame->events);

	assert_near(formula_evaluate(guarded, frame, row).number, 7, 0);
	assert_int_equal(formula_evaluate(bare, frame, row).state, VALUE_NOT_COUNTED);
}

TEST(numbers_fit_their_columns)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	uint64_t seed = 7;
	char text[CELL_TEXT_MAX];

	for (int round = 0; round < 2000; round++) {
		double number = pow(10, (double)(random_next(&seed) % 2100) / 100 - 3);

		vec_foreach (column, &frame->events->columns) {
			if (column->kind == COLUMN_IDENTITY || column->format == FORMAT_COVERAGE)
				continue;
			cell_format(column, (struct cell){ VALUE_EXACT, number, NULL }, text);
			assert_in_range(strlen(text), 1, column->width);
		}
	}
	format_si(999600, text);
	assert_string_equal(text, "1.00M");
	cell_format(column_find(frame->events, "MUX%"), (struct cell){ VALUE_EXACT, 99.9, NULL },
		    text);
	assert_string_equal(text, "99");
}

TEST(a_kernel_time_says_when_it_lacks_an_orphans)
{
	struct quantity second = quantity_exact(1000000000);

	assert_int_equal(quantity_kernel_part(second, 990000000, 1000).state, VALUE_EXACT);
	assert_int_equal(quantity_kernel_part(second, 500000000, 1000).state, VALUE_PARTIAL);
	assert_int_equal(quantity_kernel_part(second, 1000, 0).state, VALUE_NOT_COUNTED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scales_by_the_time_that_an_event_ran),
		cmocka_unit_test(a_sum_that_lacks_a_part_says_so),
		cmocka_unit_test(sums_do_not_depend_on_order),
		cmocka_unit_test(an_aggregate_divides_sums),
		cmocka_unit_test(a_partial_count_keeps_its_frequency_and_ratio),
		cmocka_unit_test(a_sleeper_has_a_true_zero_and_no_ratio),
		cmocka_unit_test(a_ratio_needs_one_mode),
		cmocka_unit_test(a_ratio_covers_every_core_type),
		cmocka_unit_test(a_kernel_time_says_when_it_lacks_an_orphans),
		cmocka_unit_test(formulas_follow_arithmetic),
		cmocka_unit_test(expressions_follow_perfs_grammar),
		cmocka_unit_test(a_choice_needs_only_the_branch_that_it_takes),
		cmocka_unit_test(numbers_fit_their_columns),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
