/* What the dashboard keeps of past intervals: history, and decaying samples. */
#include "lib/empty_frame.h"
#include "lib/unit.h"
#include "model/history.h"
#include "model/stacks.h"
#include "tui/timeline.h"

#define PERIOD 1000

static struct frame *new_frame(uint64_t number, uint64_t interval_ns)
{
	struct frame *frame =
		empty_frame(&(struct event_info){ .name = "cycles", .sampled = true }, 1);

	frame->number = number;
	frame->interval_ns = interval_ns;
	frame->time_ns = number * interval_ns;
	return frame;
}

static struct row *add_process(struct frame *frame, pid_t pid, uint64_t samples)
{
	struct identity id = identity_of(SCOPE_PROCESS);
	struct value value = { .count = (double)samples * PERIOD,
			       .samples = samples,
			       .state = VALUE_SAMPLED };

	id.pid = pid;

	struct row *row = frame_row(frame, &id);

	row->values[0] = value;
	row->cpu_time = (struct quantity){ samples, VALUE_EXACT };
	value_add(&frame_all(frame)->values[0], &value);
	return row;
}

static void add_intervals(struct history *history, uint64_t count)
{
	for (uint64_t number = 1; number <= count; number++) {
		CLEANUP(frame_unref) struct frame *frame = new_frame(number, NS_PER_S);

		for (pid_t pid = 1; pid <= 20; pid++)
			add_process(frame, pid, pid <= 10 ? 5 : 0);
		history_add(history, frame);

		size_t bytes = 0;

		vec_foreach (moment, history)
			bytes += frame_bytes(moment->frame);
		assert_true(bytes <= history->budget || history->count == 1);
	}
}

TEST(the_oldest_frames_and_idle_tasks_are_forgotten)
{
	struct history history = { .budget = 400 * sizeof(struct row) };

	add_intervals(&history, 500);
	assert_in_range(history.count, 10, 100);
	assert_int_equal(history.items[0].frame->number, 501 - history.count);
	assert_int_equal(history.items[0].frame->rows[SCOPE_PROCESS].count, 10);
	assert_int_equal(history_newest(&history)->rows[SCOPE_PROCESS].count, 20);
	history_clear(&history);
}

TEST(the_newest_frame_outlives_any_budget)
{
	struct history history = { .budget = 1 };

	add_intervals(&history, 3);
	assert_int_equal(history.count, 1);
	assert_int_equal(history_newest(&history)->number, 3);
	history_clear(&history);
}

TEST(coarsening_loses_neither_time_nor_counts)
{
	struct history history = { .budget = 100000, .policy = HISTORY_COARSEN };
	uint64_t time_ns = 0;
	double count = 0;

	add_intervals(&history, 500);
	assert_in_range(history.count, 5, 100);
	vec_foreach (moment, &history) {
		time_ns += moment->frame->interval_ns;
		count += frame_all(moment->frame)->values[0].count;
		assert_int_equal(moment->frame->time_ns, time_ns);
	}
	assert_int_equal(time_ns, 500 * NS_PER_S);
	assert_near(count, 500 * 50 * PERIOD, 0);
	history_clear(&history);
}

/* Lets one process run alone, at 1,000 samples a second, or none if pid is 0. */
static void run_for(struct timeline *timeline, pid_t pid, double seconds, uint64_t step_ms)
{
	for (uint64_t ms = 0; (double)ms < 1000 * seconds; ms += step_ms) {
		const struct frame *before = timeline_shown(timeline);
		CLEANUP(frame_unref)
		struct frame *interval =
			new_frame(before ? before->number + 1 : 1, step_ms * NS_PER_MS);

		if (pid)
			add_process(interval, pid, step_ms);
		timeline_add_samples(timeline, interval, EVERY_SCOPE);
	}
}

TEST(decay_goes_by_time_whatever_the_delay)
{
	for (uint64_t step_ms = 10; step_ms <= 1000; step_ms *= 10) {
		struct timeline timeline = { 0 };

		run_for(&timeline, 1, 30, step_ms);
		run_for(&timeline, 2, DECAY_HALF_LIFE_SECONDS, step_ms);

		const struct value *all = frame_all(timeline_shown(&timeline))->values;

		assert_near(
			timeline_shown(&timeline)->rows[SCOPE_PROCESS].items[0]->values[0].count /
				all->count,
			0.5, 0.01);
		assert_near((double)all->samples /
				    ns_to_seconds(timeline_shown(&timeline)->interval_ns),
			    1000, 10);
		run_for(&timeline, 2, 60, step_ms);
		assert_int_equal(timeline_shown(&timeline)->rows[SCOPE_PROCESS].count, 1);
		run_for(&timeline, 0, 90, step_ms);
		assert_int_equal(timeline_shown(&timeline)->rows[SCOPE_PROCESS].count, 0);
		timeline_clear(&timeline);
	}
}

/* One sample in a function that main calls. */
static void add_call(struct frame *frame, const char *symbol)
{
	CLEANUP(name_unref) name_t outer = name_new("main");
	CLEANUP(name_unref) name_t inner = name_new(symbol);
	const struct call *caller = call_intern(&(struct call){ .symbol = outer, .named = true });
	struct value value = { .count = PERIOD, .samples = 1, .state = VALUE_SAMPLED };
	struct identity id = identity_of(SCOPE_STACK);

	id.call = call_intern(&(struct call){ .parent = caller, .symbol = inner, .named = true });
	value_add(&frame_all(frame)->values[0], &value);
	value_add(&frame_row(frame, &id)->values[0], &value);
	for (const struct call *call = id.call; call; call = call->parent) {
		struct identity function = identity_of_call(SCOPE_SYMBOL, call);

		value_add(&frame_inclusive(frame, frame_row(frame, &function))->values[0], &value);
	}
	call_unref(id.call);
	call_unref(caller);
}

static void check_rare_stacks(size_t budget)
{
	struct timeline timeline = { .history.budget = budget };

	for (uint64_t number = 1; number <= 40; number++) {
		CLEANUP(frame_unref) struct frame *frame = new_frame(number, NS_PER_S);

		for (uint64_t i = 0; i < 100; i++) {
			AUTO_FREE char *symbol = xasprintf("f%d", (int)(100 * number + i));

			add_call(frame, symbol);
		}
		timeline_add_samples(&timeline, frame, EVERY_SCOPE);
	}

	const struct frame *shown = timeline_shown(&timeline);
	CLEANUP(frame_unref) struct frame *tree = frame_call_tree(shown, TREE_TOP_DOWN, 0);
	const struct identity *root = &tree->rows[SCOPE_CALL].items[0]->id;
	struct identity function = identity_of_call(SCOPE_SYMBOL, root->call);

	assert_near(frame_cell(tree, root, "total_pct").number, 100, 0.5);
	assert_near(frame_cell(shown, &function, "total_pct").number, 100, 1e-6);
	assert_in_range(shown->rows[SCOPE_STACK].count, 100, 1500);
	timeline_clear(&timeline);
}

TEST(a_caller_of_rare_stacks_keeps_its_share_as_they_decay)
{
	check_rare_stacks(SIZE_MAX);
	check_rare_stacks(1);
}

TEST(a_frozen_frame_does_not_decay)
{
	struct timeline timeline = { .history.budget = 1 };

	for (uint64_t number = 1; number <= 3; number++) {
		CLEANUP(frame_unref) struct frame *frame = new_frame(number, NS_PER_S);

		add_call(frame, "leaf");
		timeline_add_samples(&timeline, frame, EVERY_SCOPE);
		timeline_freeze(&timeline);
	}
	assert_near(frame_all(timeline_shown(&timeline))->values[0].count, PERIOD, 0);
	timeline_clear(&timeline);
}

TEST(only_totals_keep_what_had_no_names_yet)
{
	struct timeline timeline = { 0 };

	for (uint64_t number = 1; number <= 3; number++) {
		CLEANUP(frame_unref) struct frame *frame = new_frame(number, NS_PER_S);

		add_call(frame, number == 1 ? SYMBOL_LOADING : "named");
		timeline_add_samples(&timeline, frame, EVERY_SCOPE);
		timeline_freeze(&timeline);
		timeline_thaw(&timeline);
	}
	assert_int_equal(timeline_total(&timeline)->interval_ns, 3 * NS_PER_S);
	assert_int_equal(timeline_total(&timeline)->rows[SCOPE_STACK].count, 2);
	assert_int_equal(timeline_shown(&timeline)->rows[SCOPE_STACK].count, 1);
	timeline_clear(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_oldest_frames_and_idle_tasks_are_forgotten),
		cmocka_unit_test(the_newest_frame_outlives_any_budget),
		cmocka_unit_test(coarsening_loses_neither_time_nor_counts),
		cmocka_unit_test(decay_goes_by_time_whatever_the_delay),
		cmocka_unit_test(a_caller_of_rare_stacks_keeps_its_share_as_they_decay),
		cmocka_unit_test(a_frozen_frame_does_not_decay),
		cmocka_unit_test(only_totals_keep_what_had_no_names_yet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
