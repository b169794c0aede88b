/* What no test machine can do, such as have two kinds of core, against a scripted ledger. */
#include "lib/unit.h"

#include <stdio.h>

#include "count/attribution.h"
#include "count/bpf/task_counts.h"

#define EVENTS (TASK_COUNTS_COUNTERS_MAX + 8)
#define SLICE_NS 1000

enum { BIG_CPU, LITTLE_CPU, CPUS };

static struct task_counts {
	uint32_t counter_count;
	bool charged[CPUS];
	uint32_t pmu_types[CPUS];
	struct task_counts_counter counters[CPUS][TASK_COUNTS_COUNTERS_MAX];
	struct task_counts_entry entries[4];
	size_t count;
} script;

static struct report {
	struct task_usage usage;
	char comm[TASK_COUNTS_COMM_SIZE];
	struct value values[EVENTS];
} reports[4];
static size_t report_count;

static struct pmu big = { .type = 8, .cpus = { (int[]){ BIG_CPU }, 1, 1 } };
static struct pmu little = { .type = 9, .cpus = { (int[]){ LITTLE_CPU }, 1, 1 } };
static struct pmu software = { .kind = PMU_SOFTWARE }, package = { .kind = PMU_PACKAGE };
static struct encoding on_cores[] = { { .pmu = &big }, { .pmu = &little } };
static struct encoding on_software = { .pmu = &software }, on_package = { .pmu = &package };

static struct evsel events[EVENTS];
static struct evlist evlist;
static struct note_list notes;

struct error *task_counts_open(struct task_counts_setup *setup, struct task_counts **out)
{
	script.counter_count = setup->counter_count;
	*out = &script;
	return NULL;
}

void task_counts_follow(struct task_counts *counts UNUSED, uint32_t pid UNUSED)
{
}

void task_counts_close(struct task_counts *counts UNUSED)
{
}

void task_counts_add_cpu(struct task_counts *counts, int cpu, uint32_t pmu_type,
			 const struct task_counts_counter *counters)
{
	counts->charged[cpu] = true;
	counts->pmu_types[cpu] = pmu_type;
	memcpy(counts->counters[cpu], counters, counts->counter_count * sizeof(*counters));
}

void task_counts_remove_cpu(struct task_counts *counts, int cpu)
{
	counts->charged[cpu] = false;
}

struct error *task_counts_read(struct task_counts *counts, const struct task_counts_reader *reader)
{
	for (size_t i = 0; reader && i < counts->count; i++)
		reader->task(reader->context, &counts->entries[i]);
	return NULL;
}

static void keep(struct usage_sink *sink UNUSED, const struct task_usage *usage)
{
	struct report *report = &reports[report_count++];

	report->usage = *usage;
	snprintf(report->comm, sizeof(report->comm), "%s", usage->comm);
	memcpy(report->values, usage->values, evlist.events.count * sizeof(*usage->values));
}

static int reset(void **state UNUSED)
{
	memset(&script, 0, sizeof(script));
	notes_deinit(&notes);
	evlist = (struct evlist){ .events.items = events };
	report_count = 0;
	return 0;
}

static struct evsel *add_event(enum event_role role, struct encoding *encodings, size_t count)
{
	struct evsel *event = &events[evlist.events.count++];

	*event = (struct evsel){ .info.role = role,
				 .encodings = { encodings, count, count },
				 .scale = 1 };
	return event;
}

static struct task_counts_entry *add_entry(uint64_t serial, const char *comm, uint64_t last_ns)
{
	struct task_counts_entry *entry = &script.entries[script.count++];

	*entry = (struct task_counts_entry){ .task = { .serial = serial, .pid = 7, .tid = 7 },
					     .time_ns = SLICE_NS,
					     .last_ns = last_ns };
	snprintf(entry->task.comm, sizeof(entry->task.comm), "%s", comm);
	return entry;
}

/* Event i has the descriptor 100 + i. */
static void run_interval(int only_cpu)
{
	static const unsigned int groups[EVENTS];
	struct attribution_setup setup = {
		.groups = groups, .evlist = &evlist, .ancestor = NO_ID, .only_cpu = only_cpu
	};
	struct usage_sink sink = { keep, &notes };
	struct attribution *bpf;
	int fds[EVENTS];

	for (int i = 0; i < EVENTS; i++)
		fds[i] = 100 + i;
	assert_ok(bpf_attribution_open(&setup, &bpf));
	for (int cpu = 0; cpu < CPUS; cpu++)
		bpf->ops->set_cpu(bpf, cpu, fds);
	assert_ok(bpf->ops->collect(bpf, &sink));
	assert_int_equal(report_count, 0);
	assert_ok(bpf->ops->collect(bpf, &sink));
	bpf->ops->destroy(bpf);
}

TEST(kinds_of_core_are_scaled_apart)
{
	add_event(ROLE_CYCLES, on_cores, 2);
	add_event(ROLE_NONE, on_cores, 1);
	add_event(ROLE_NONE, on_cores, 1)->info.lacks_core_type = true;
	add_entry(1, "a", 1)->counters[0] = (struct bpf_perf_event_value){ 300, SLICE_NS, 250 };
	add_entry(1, "a", 2)->counters[0] =
		(struct bpf_perf_event_value){ 100, SLICE_NS, SLICE_NS };
	run_interval(NO_ID);

	assert_int_not_equal(script.pmu_types[BIG_CPU], script.pmu_types[LITTLE_CPU]);
	assert_true(script.counters[BIG_CPU][1].expected);
	assert_false(script.counters[LITTLE_CPU][1].expected);
	assert_near(reports[0].values[0].count, 1200, 0);
	assert_int_equal(reports[0].values[0].state, VALUE_SCALED);
	assert_near(reports[1].values[0].count, 100, 0);
	assert_int_equal(reports[1].values[0].state, VALUE_EXACT);
	assert_int_equal(reports[1].values[1].state, VALUE_EXACT);
	assert_near(reports[1].values[1].count, 0, 0);
	assert_int_equal(reports[1].values[2].state, VALUE_NOT_SUPPORTED);
}

/* Such as aperf and mperf, which would otherwise put every task's coverage at 0. */
TEST(an_event_of_cpus_alone_is_no_part_of_a_task)
{
	add_event(ROLE_NONE, &on_software, 1)->cpus_only = true;
	add_entry(1, "a", 1)->unread = 1;
	run_interval(NO_ID);
	assert_int_equal(reports[0].values[0].state, VALUE_ABSENT);
}

TEST(only_what_must_be_read_at_a_switch_is)
{
	add_event(ROLE_CLOCK, &on_software, 1);
	add_event(ROLE_SWITCHES, &on_software, 1);
	add_event(ROLE_NONE, &on_package, 1);
	add_event(ROLE_NONE, on_cores, 2)->scale = 0.5;

	struct task_counts_entry *entry = add_entry(1, "a", 1);

	entry->switches = 3;
	entry->counters[0] = (struct bpf_perf_event_value){ 80, SLICE_NS, SLICE_NS };
	run_interval(LITTLE_CPU);

	assert_int_equal(script.counter_count, 1);
	assert_int_equal(script.counters[LITTLE_CPU][0].fd, 103);
	assert_false(script.charged[BIG_CPU]);
	assert_near(reports[0].values[0].count, SLICE_NS, 0);
	assert_near(reports[0].values[1].count, 3, 0);
	assert_int_equal(reports[0].values[2].state, VALUE_ABSENT);
	assert_near(reports[0].values[3].count, 40, 0);
}

TEST(what_was_not_counted_is_never_zero)
{
	for (int i = 0; i < EVENTS; i++)
		add_event(ROLE_NONE, on_cores, 2);

	struct task_counts_entry *entry = add_entry(1, "a", 1);

	entry->unread = 1 << 1 | 1 << 2;
	entry->counters[0] = (struct bpf_perf_event_value){ 0, SLICE_NS, 0 };
	entry->counters[2] = (struct bpf_perf_event_value){ 5, 10, 10 };
	run_interval(NO_ID);

	assert_int_equal(reports[0].values[0].state, VALUE_NOT_COUNTED);
	assert_int_equal(reports[0].values[1].state, VALUE_NOT_COUNTED);
	assert_int_equal(reports[0].values[2].state, VALUE_PARTIAL);
	assert_int_equal(reports[0].values[TASK_COUNTS_COUNTERS_MAX].state, VALUE_NOT_COUNTED);
	assert_non_null(notes_find(&notes, "too_many_events"));
}

TEST(a_thread_has_its_last_name_but_not_its_successors)
{
	add_event(ROLE_CLOCK, &on_software, 1);
	add_entry(1, "cc1", 20)->task.life = LIFE_ENDED;
	add_entry(2, "as", 30);
	add_entry(1, "sh", 10);
	run_interval(NO_ID);

	assert_int_equal(report_count, 3);
	assert_string_equal(reports[0].comm, "as");
	assert_false(reports[0].usage.exited);
	assert_string_equal(reports[1].comm, "cc1");
	assert_true(reports[1].usage.exited);
	assert_string_equal(reports[2].comm, "cc1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(kinds_of_core_are_scaled_apart, reset),
		cmocka_unit_test_setup(an_event_of_cpus_alone_is_no_part_of_a_task, reset),
		cmocka_unit_test_setup(only_what_must_be_read_at_a_switch_is, reset),
		cmocka_unit_test_setup(what_was_not_counted_is_never_zero, reset),
		cmocka_unit_test_setup(a_thread_has_its_last_name_but_not_its_successors, reset),
	};

	return cmocka_run_group_tests(tests, NULL, reset);
}
