/* Choosing, sorting and adding up rows. */
#include "lib/name_count.h"
#include "model/compare.h"
#include "model/frames.h"
#include "model/layout.h"
#include "model/selection.h"
#include "model/total.h"

static void assert_order(const struct frame *frame, struct selection selection,
			 const char *expected)
{
	AUTO_VEC struct row_list rows = { 0 };
	char order[16] = "";

	selection.min_cpu_pct = DEFAULT_MIN_CPU_PCT;
	selection_apply(&selection, frame, SCOPE_PROCESS, &rows);
	for (size_t i = 0; i < rows.count; i++)
		order[i] = rows.items[i]->id.comm[0];
	assert_string_equal(order, expected);
}

TEST(missing_and_tiny_rows_come_last_both_ways)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();

	add_process(frame, 5, "missing", 900, 0, 0)->values[CYCLES] = value_from_deltas(0, 9, 0);
	add_process(frame, 4, "tiny", 1, 10, 90);
	add_process(frame, 3, "equal", 500, 100, 200);
	add_process(frame, 2, "high", 500, 200, 400);
	add_process(frame, 1, "low", 500, 900, 450);
	add_process(frame, 6, "zzz", 0, 0, 0);
	assert_order(frame, (struct selection){ 0 }, "lhetm");
	assert_order(frame, (struct selection){ .sort = "ipc" }, "heltm");
	assert_order(frame, (struct selection){ .sort = "ipc", .reverse = true }, "lhetm");
	assert_order(frame, (struct selection){ .sort = "IPC", .top = 2 }, "he");
	assert_order(frame, (struct selection){ .sort = "comm", .show_idle = true }, "ehlmtz");
	assert_order(frame, (struct selection){ .filter = "IG" }, "h");
	assert_order(frame, (struct selection){ .filter = "3" }, "e");
}

TEST(narrow_tables_keep_what_matters)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	AUTO_VEC struct column_list columns = { 0 };

	add_process(frame, 1, "a", 500, 100, 200);
	layout_default(frame, SCOPE_PROCESS, &columns);
	layout_fit(&columns, 37, NULL);
	assert_int_equal(columns.count, 4);
	assert_string_equal(columns.items[2]->key, "ipc");
	assert_string_equal(columns.items[3]->key, "comm");
}

TEST(totals_count_each_thread_once_and_keep_the_latest_name)
{
	CLEANUP(frame_unref) struct frame *total = NULL;

	for (int i = 0; i < 3; i++) {
		CLEANUP(frame_unref) struct frame *frame = ipc_frame();
		struct row *row = add_process(frame, 1, i < 2 ? "sh" : "cc1", 500, 100, 300);

		row->tasks = quantity_exact(3);
		row->tasks_exited = quantity_exact(2);
		total_add(&total, frame);
	}

	const struct row *row = total->rows[SCOPE_PROCESS].items[0];

	assert_int_equal(row->tasks.amount, 7);
	assert_string_equal(row->id.comm, "cc1");
	assert_near(cell_by_key(total, row, "cpu_pct").number, 50, 1e-9);
	assert_near(row->values[INSTRUCTIONS].count, 900, 0);
}

TEST(a_total_follows_the_latest_run)
{
	CLEANUP(frame_unref) struct frame *interval = ipc_frame();
	CLEANUP(frame_unref)
	struct frame *stored = frame_create(interval->machine, interval->events);
	CLEANUP(frame_unref) struct frame *appended = ipc_frame();
	CLEANUP(frame_unref) struct frame *total = NULL;

	total_follow(&total, interval);
	total_follow(&total, interval);
	assert_int_equal(total->interval_ns, 2 * NS_PER_S);

	stored->kind = FRAME_TOTAL;
	total_follow(&total, stored);
	assert_ptr_equal(total, stored);
	total_follow(&total, interval);
	assert_int_equal(total->interval_ns, NS_PER_S);
	assert_int_equal(stored->interval_ns, 0);

	total_follow(&total, appended);
	assert_int_equal(total->interval_ns, NS_PER_S);
}

TEST(totals_stay_bounded_and_lose_nothing)
{
	size_t names = name_count();
	struct frame *total = NULL;
	double cycles = 0;

	for (int i = 0; i < 60; i++) {
		CLEANUP(frame_unref) struct frame *frame = ipc_frame();

		for (int pid = i * 1000; pid < (i + 1) * 1000; pid++)
			add_process(frame, pid, "child", 1, 10, 10)->id.exited = pid % 2;
		total_add(&total, frame);
	}
	assert_in_range(total->rows[SCOPE_PROCESS].count, 1, TOTAL_MAX_ROWS);
	vec_foreach (row, &total->rows[SCOPE_PROCESS])
		cycles += (*row)->values[CYCLES].count;
	assert_near(cycles, 600000, 0);
	frame_unref(total);
	assert_int_equal(name_count(), names);
}

static struct frame *mean_of(uint64_t first, uint64_t second, uint64_t third)
{
	const uint64_t counts[] = { first, second, third };
	struct run_list runs = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		vec_push(&runs, ipc_frame());
		add_process(runs.items[i], 1, "a", 1000, counts[i], 1);
	}

	struct frame *mean = runs_mean(&runs);

	run_list_deinit(&runs);
	return mean;
}

static struct change change_of_cycles(struct frame *before, struct frame *now)
{
	struct comparison comparison = { .before.total = before, .now.total = now };

	return compare_row(&comparison, frame_all(now), column_find(now->events, "cycles"));
}

TEST(a_change_is_noise_until_it_passes_the_spread)
{
	CLEANUP(frame_unref) struct frame *before = mean_of(90, 100, 110);
	CLEANUP(frame_unref) struct frame *similar = mean_of(119, 129, 139);
	CLEANUP(frame_unref) struct frame *worse = mean_of(121, 131, 141);
	struct change change = change_of_cycles(before, worse);

	assert_near(frame_all(before)->spread[CYCLES].stddev, 10, 1e-9);
	assert_near(frame_all(before)->spread[CYCLES].max, 110, 0);
	assert_near(change.percent.number, 31, 1e-9);
	/* With the drift, t is 2.85 and 2.67, against 2.75 for 4.09 degrees of freedom. */
	assert_int_equal(change.significance, SIGNIFICANCE_REAL);
	assert_int_equal(change_of_cycles(before, similar).significance, SIGNIFICANCE_NOISE);
}

TEST(a_sum_across_a_backward_step_of_the_clock_is_placed_by_its_end)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();

	frame->first_wall_ns = 500 * NS_PER_S;
	frame->wall_ns = 100 * NS_PER_S;
	assert_true(frame_is_within(frame, (struct time_range){ 90 * NS_PER_S, 110 * NS_PER_S }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(missing_and_tiny_rows_come_last_both_ways),
		cmocka_unit_test(narrow_tables_keep_what_matters),
		cmocka_unit_test(totals_count_each_thread_once_and_keep_the_latest_name),
		cmocka_unit_test(a_total_follows_the_latest_run),
		cmocka_unit_test(totals_stay_bounded_and_lose_nothing),
		cmocka_unit_test(a_change_is_noise_until_it_passes_the_spread),
		cmocka_unit_test(a_sum_across_a_backward_step_of_the_clock_is_placed_by_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
