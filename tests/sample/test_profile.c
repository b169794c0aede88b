/* The mapped files do not exist, so code is named by object and offset. */
#include <stdio.h>

#include "lib/name_count.h"
#include "lib/unit.h"
#include "model/binding.h"
#include "model/stacks.h"
#include "model/total.h"
#include "records.h"
#include "sample/profile.h"

#define ONE 0x100000
#define TWO 0x200000
#define AUTO_FRAME CLEANUP(frame_unref) struct frame *

static struct decoder decoder;
static struct machine *machine;
static struct event_list *events;
static struct symbolizer *symbolizer;
static struct profile *profile;

static void feed(struct record record)
{
	assert_ok(profile_feed(profile, &record));
}

static void map(pid_t pid, uint64_t start, const char *path)
{
	feed((struct record){
		.type = PERF_RECORD_MMAP,
		.misc = PERF_RECORD_MISC_USER,
		.pid = pid,
		.mmap = { { .start = start, .length = 0x10000, .path = path }, true },
	});
}

static void name(pid_t pid, pid_t tid, const char *comm, uint16_t misc)
{
	feed((struct record){ PERF_RECORD_COMM, misc, .pid = pid, .tid = tid, .comm = comm });
}

static void family(uint32_t type, pid_t parent, pid_t pid, pid_t tid)
{
	feed((struct record){ type, .pid = pid, .tid = tid, .time_ns = 1,
			      .parent = { parent, parent } });
}

static struct record sample_at(pid_t pid, pid_t tid, uint64_t ip, uint64_t period)
{
	return (struct record){ PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
				.pid = pid,	    .tid = tid,
				.cpu = tid % 2,	    .sample = { .ip = ip, .period = period } };
}

static struct demand demand_for(scope_set scopes)
{
	return (struct demand){ .scopes = scopes, .focus = identity_of(SCOPE_ALL) };
}

static int set_up(void **state UNUSED)
{
	struct perf_event_attr attr = {
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN,
		.read_format = PERF_FORMAT_LOST,
	};
	struct demand demand = demand_for(CPU_SCOPES | TASK_SCOPES | CODE_SCOPES);

	add_attr(&decoder, attr, 100);
	add_attr(&decoder, attr, 101);
	machine = machine_create();
	events = event_list_create();
	event_list_add(events, &(struct event_info){ "cycles", .sampled = true });
	event_list_add(events, &(struct event_info){ "instructions", .sampled = true });
	event_list_finish(events);
	symbolizer = symbolizer_create(SYMBOLS_RECORDED);
	profile = profile_create(&(struct profile_setup){
		.decoder = &decoder, .symbolizer = symbolizer, .patient = true });
	profile_configure(profile, &demand);
	name(10, 10, "app", PERF_RECORD_MISC_COMM_EXEC);
	map(10, ONE, "/nonexistent/one");
	map(10, TWO, "/nonexistent/two");
	return 0;
}

static int tear_down(void **state UNUSED)
{
	profile_destroy(profile);
	symbolizer_destroy(symbolizer);
	event_list_unref(events);
	machine_unref(machine);
	decoder_deinit(&decoder);
	return name_count() ? -1 : 0;
}

static struct frame *take(void)
{
	return profile_take(profile, machine, events);
}

/* The first event's sum over the rows that go by a name. */
static uint64_t sum_of(const struct frame *frame, enum scope scope, const char *wanted)
{
	uint64_t sum = 0;

	vec_foreach (row, &frame->rows[scope]) {
		const struct identity *id = &(*row)->id;
		const char *text = id->symbol ? id->symbol : id->dso ? id->dso : id->comm;

		if (text && !strcmp(text, wanted))
			sum += (*row)->values[0].raw;
	}
	return sum;
}

TEST(a_ramping_period_is_weighted_not_counted)
{
	for (int i = 0; i < 250; i++)
		feed(sample_at(10, 10, ONE + 0x10, 1));
	for (uint64_t period = 50; period <= 400; period *= 2)
		feed(sample_at(10, 10, TWO + 0x20, period));

	AUTO_FRAME frame = take();
	const struct column *share = column_find(events, "share_pct");
	const struct row *hot = frame->rows[SCOPE_SYMBOL].items[1];

	assert_string_equal(hot->id.symbol, "0x20");
	assert_int_equal(hot->values[0].samples, 4);
	assert_int_equal(hot->values[0].state, VALUE_SAMPLED);
	assert_near(column_cell(share, frame, hot).number, 75, 1e-9);
	assert_int_equal(hot->values[1].state, VALUE_SAMPLED);
	assert_int_equal(hot->values[1].raw, 0);
}

TEST(every_scope_adds_up_to_the_whole)
{
	static const enum scope scopes[] = { SCOPE_CPU,	   SCOPE_PROCESS, SCOPE_THREAD,
					     SCOPE_COMM,   SCOPE_SYMBOL,  SCOPE_DSO,
					     SCOPE_CALLER, SCOPE_LINE,	  SCOPE_STACK };
	uint64_t seed = 5, whole = 0;

	for (uint64_t period = 1; period <= 2000; whole += period++) {
		pid_t pid = (pid_t)(random_next(&seed) % 13) - 1;
		pid_t tid = period % 3 ? pid : pid + 100;

		feed(sample_at(pid, tid < 0 ? 0 : tid, random_next(&seed) % 0x300000, period));
	}

	AUTO_FRAME frame = take();
	AUTO_FRAME next = take();

	assert_int_equal(frame_all(frame)->values[0].raw, whole);
	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		uint64_t sum = 0;

		vec_foreach (row, &frame->rows[scopes[i]])
			sum += (*row)->values[0].raw;
		assert_int_equal(sum, whole);
		assert_int_equal(next->rows[scopes[i]].count, 0);
	}
}

TEST(a_child_inherits_until_it_execs_and_a_reused_pid_is_another_row)
{
	family(PERF_RECORD_FORK, 10, 20, 20);
	feed(sample_at(20, 20, ONE, 1));
	name(20, 20, "tool", PERF_RECORD_MISC_COMM_EXEC);
	feed(sample_at(20, 20, ONE, 10));
	family(PERF_RECORD_EXIT, 10, 20, 20);
	family(PERF_RECORD_FORK, 10, 20, 20);
	feed(sample_at(20, 20, ONE, 100));

	AUTO_FRAME frame = take();
	struct row **processes = frame->rows[SCOPE_PROCESS].items;

	assert_int_equal(sum_of(frame, SCOPE_DSO, "one"), 101);
	assert_int_equal(sum_of(frame, SCOPE_COMM, "app"), 101);
	assert_int_equal(sum_of(frame, SCOPE_PROCESS, "tool"), 11);
	assert_int_equal(frame->rows[SCOPE_PROCESS].count, 2);
	assert_int_equal(processes[0]->id.ppid, 10);
	assert_true(processes[0]->id.exited);
	assert_false(processes[1]->id.exited);
}

TEST(a_process_outlives_its_main_thread)
{
	family(PERF_RECORD_FORK, 10, 10, 11);
	name(10, 11, "worker", 0);
	family(PERF_RECORD_EXIT, 1, 10, 10);
	for (int i = 0; i < 5; i++)
		frame_unref(take());
	feed(sample_at(10, 11, ONE, 7));

	AUTO_FRAME frame = take();

	assert_int_equal(sum_of(frame, SCOPE_THREAD, "worker"), 7);
	assert_int_equal(sum_of(frame, SCOPE_PROCESS, "app"), 7);
	assert_int_equal(sum_of(frame, SCOPE_DSO, "one"), 7);
	assert_false(frame->rows[SCOPE_PROCESS].items[0]->id.exited);
}

TEST(tasks_that_have_gone_are_forgotten)
{
	size_t names = name_count();
	char comm[16];

	for (pid_t pid = 100; pid < 1100; pid++) {
		snprintf(comm, sizeof(comm), "job%d", pid);
		family(PERF_RECORD_FORK, 10, pid, pid);
		name(pid, pid, comm, 0);
		feed(sample_at(pid, pid, ONE, 1));
		family(PERF_RECORD_EXIT, 10, pid, pid);
		if (pid % 10 == 0)
			frame_unref(take());
	}
	assert_in_range(name_count(), names, names + 40);
}

static uint64_t sum_in_focus(struct identity focus)
{
	struct demand demand = { .scopes = SCOPE_BIT(SCOPE_DSO), .focus = focus };

	feed(sample_at(10, 10, ONE, 5000));
	assert_true(profile_configure(profile, &demand));
	feed(sample_at(10, 10, ONE, 1));
	feed(sample_at(10, 11, ONE, 10));
	assert_false(profile_configure(profile, &demand));
	feed(sample_at(21, 21, ONE, 100));

	AUTO_FRAME frame = take();

	assert_int_equal(sum_of(frame, SCOPE_DSO, "one"), frame_all(frame)->values[0].raw);
	return frame_all(frame)->values[0].raw;
}

TEST(a_focus_narrows_everything)
{
	CLEANUP(name_unref) name_t app = name_new("app");

	family(PERF_RECORD_FORK, 10, 10, 11);
	name(10, 11, "worker", 0);
	family(PERF_RECORD_FORK, 10, 21, 21);
	assert_int_equal(sum_in_focus((struct identity){ SCOPE_PROCESS, .pid = 10 }), 11);
	assert_int_equal(sum_in_focus((struct identity){ SCOPE_THREAD, .tid = 11 }), 10);
	assert_int_equal(sum_in_focus((struct identity){ SCOPE_CPU, .cpu = 1 }), 110);
	assert_int_equal(sum_in_focus((struct identity){ SCOPE_COMM, .comm = app }), 101);
}

static void feed_chain(uint64_t ip, uint64_t period, const uint64_t *chain, size_t count)
{
	struct record sample = sample_at(10, 10, ip, period);

	sample.sample.callchain = (struct words){ (const unsigned char *)chain, count };
	feed(sample);
}

TEST(callers_are_those_of_the_chosen_function_and_end_at_the_call)
{
	CLEANUP(name_unref) name_t symbol = name_new("0x10");
	struct demand demand = demand_for(SCOPE_BIT(SCOPE_CALLER) | SCOPE_BIT(SCOPE_STACK));

	demand.function.symbol = symbol;
	profile_configure(profile, &demand);
	name(10, 10, "a;b", 0);
	feed_chain(ONE + 0x10, 3, (uint64_t[]){ PERF_CONTEXT_USER, ONE + 0x10, TWO + 0x31 }, 3);
	feed_chain(ONE + 0x10, 5, (uint64_t[]){ PERF_CONTEXT_USER, ONE + 0x10 }, 2);
	feed_chain(ONE + 0x20, 9, (uint64_t[]){ PERF_CONTEXT_USER, ONE + 0x20, TWO + 0x31 }, 3);

	AUTO_FRAME frame = take();
	AUTO_FRAME folded = frame_fold_stacks(frame);
	const struct call *first = frame->rows[SCOPE_STACK].items[0]->id.call;
	const struct call *third = frame->rows[SCOPE_STACK].items[2]->id.call;

	assert_string_equal(first->symbol, "0x10");
	assert_string_equal(third->symbol, "0x20");
	assert_ptr_equal(first->parent, third->parent);
	assert_string_equal(first->parent->symbol, "0x30");
	assert_string_equal(first->parent->parent->symbol, "a;b");
	assert_int_equal(sum_of(frame, SCOPE_CALLER, "0x30"), 3);
	assert_int_equal(sum_of(frame, SCOPE_CALLER, "[unknown]"), 5);
	assert_int_equal(sum_of(folded, SCOPE_STACK, "a:b;[two];[one]"), 12);
	assert_int_equal(sum_of(folded, SCOPE_STACK, "a:b;[one]"), 5);
}

static bool notes_truncation(uint64_t truncated_period, uint64_t whole_period, int whole_samples)
{
	feed_chain(ONE, truncated_period, (uint64_t[]){ PERF_CONTEXT_USER, ONE, 1 }, 3);
	for (int i = 0; i < whole_samples; i++)
		feed_chain(ONE, whole_period, (uint64_t[]){ PERF_CONTEXT_USER, ONE }, 2);

	AUTO_FRAME frame = take();

	vec_foreach (note, &frame->notes)
		if (!strcmp(note->code, "stacks_truncated"))
			return strstr(note->text, "record again");
	return false;
}

TEST(truncation_is_noted_by_weight)
{
	assert_true(notes_truncation(1000, 1, 99));
	assert_false(notes_truncation(1, 1000, 1));
}

TEST(a_total_gives_up_addresses_before_it_gives_up_stacks)
{
	const uint64_t stacks = 3 * (uint64_t)TOTAL_MAX_ROWS;
	struct demand demand = demand_for(SCOPE_BIT(SCOPE_STACK));
	AUTO_FRAME total = NULL;

	profile_configure(profile, &demand);
	for (uint64_t i = 1; i <= stacks; i++) {
		feed_chain(ONE + i, 1, (uint64_t[]){ PERF_CONTEXT_USER, ONE + i, TWO + 1 }, 3);
		if (i % 5000 == 0) {
			AUTO_FRAME frame = take();

			total_add(&total, frame);
		}
	}

	AUTO_FRAME folded = frame_fold_stacks(total);

	assert_in_range(total->rows[SCOPE_STACK].count, 2, TOTAL_MAX_ROWS);
	assert_int_equal(folded->rows[SCOPE_STACK].count, 1);
	assert_int_equal(sum_of(folded, SCOPE_STACK, "app;[two];[one]"), stacks);
}

TEST(a_group_read_gives_each_member_its_growth)
{
	static const uint64_t reads[][4] = { { 1000, 100, 400, 101 }, { 1500, 100, 400, 101 } };

	for (size_t i = 0; i < ARRAY_SIZE(reads); i++) {
		struct record sample = sample_at(10, 10, ONE, 999999);

		sample.sample.readings =
			(struct readings){ 2,
					   PERF_FORMAT_GROUP | PERF_FORMAT_ID,
					   { (const unsigned char *)reads[i], 4 } };
		feed(sample);
	}

	AUTO_FRAME frame = take();

	assert_int_equal(frame_all(frame)->values[0].raw, 1500);
	assert_int_equal(frame_all(frame)->values[1].raw, 400);
	assert_int_equal(frame_all(frame)->values[1].samples, 1);
}

TEST(a_loss_that_is_told_twice_counts_once)
{
	feed((struct record){ PERF_RECORD_LOST, .attr = 1, .time_ns = 1, .lost = 30 });
	feed((struct record){ PERF_RECORD_LOST_SAMPLES, .attr = 1, .lost = 42 });
	feed((struct record){ PERF_RECORD_LOST_SAMPLES, .attr = 0, .time_ns = 2, .lost = 5 });
	feed((struct record){ PERF_RECORD_THROTTLE, .attr = 0 });

	AUTO_FRAME frame = take();

	feed((struct record){ PERF_RECORD_LOST, .attr = 1, .time_ns = 3, .lost = 12 });

	AUTO_FRAME next = take();

	assert_int_equal(frame->sampling.losses[1].lost, 42);
	assert_int_equal(frame->sampling.losses[0].lost, 5);
	assert_int_equal(frame->sampling.losses[0].throttled, 1);
	assert_non_null(notes_find(&frame->notes, "samples_lost"));
	assert_non_null(notes_find(&frame->notes, "throttled"));
	assert_int_equal(next->sampling.losses[1].lost, 0);
	assert_null(notes_find(&next->notes, "samples_lost"));
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_ramping_period_is_weighted_not_counted),
		CASE(every_scope_adds_up_to_the_whole),
		CASE(a_child_inherits_until_it_execs_and_a_reused_pid_is_another_row),
		CASE(a_process_outlives_its_main_thread),
		CASE(tasks_that_have_gone_are_forgotten),
		CASE(a_focus_narrows_everything),
		CASE(callers_are_those_of_the_chosen_function_and_end_at_the_call),
		CASE(truncation_is_noted_by_weight),
		CASE(a_total_gives_up_addresses_before_it_gives_up_stacks),
		CASE(a_group_read_gives_each_member_its_growth),
		CASE(a_loss_that_is_told_twice_counts_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
