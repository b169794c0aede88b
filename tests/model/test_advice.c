/* Which cause the line of advice names. */
#include "model/advice.h"
#include "model/frames.h"

#define MS(ms) quantity_exact((ms)*NS_PER_MS)

static void assert_advice(const struct frame *frame, const struct row *row, enum advice_cause cause,
			  enum advice_lead lead, const char *words)
{
	AUTO_ADVICE struct advice advice = advice_of(frame, row);

	assert_int_equal(advice.cause, cause);
	assert_int_equal(advice.lead, lead);
	assert_true(words ? advice.text && strstr(advice.text, words) : !advice.text);
}

TEST(a_sleeper_is_not_judged_by_its_little_cpu_time)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	struct row *row = add_process(frame, 1, "a", 20, 1000, 100);

	row->sys_time = row->cpu_time;
	row->wait = MS(0);
	row->lifetime = MS(5000);
	assert_advice(frame, row, ADVICE_ASLEEP, LEAD_OFF_CPU, "asleep 98%");
	row->disk_wait = MS(900);
	assert_advice(frame, row, ADVICE_DISK, LEAD_OFF_CPU, "90%");
	row->major_faults = quantity_exact(400);
	assert_advice(frame, row, ADVICE_SWAPPING, LEAD_SAMPLE, "400 major faults");
}

TEST(a_task_does_not_sleep_before_its_start_or_after_its_end)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	struct row *row = add_process(frame, 1, "a", 50, 1000, 1500);

	assert_advice(frame, row, ADVICE_NONE, LEAD_NONE, NULL);
	row->lifetime = MS(50);
	assert_advice(frame, row, ADVICE_NONE, LEAD_NONE, NULL);
	row->lifetime = MS(5000);
	assert_advice(frame, row, ADVICE_ASLEEP, LEAD_OFF_CPU, "95%");
	row->id.exited = true;
	assert_advice(frame, row, ADVICE_NONE, LEAD_NONE, NULL);
}

TEST(a_quota_explains_the_wait)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	struct row *row = add_process(frame, 1, "a", 200, 1000, 1000);

	row->wait = MS(800);
	assert_advice(frame, row, ADVICE_STARVED, LEAD_OFF_CPU, "80%");
	row->throttled = MS(790);
	assert_advice(frame, row, ADVICE_THROTTLED, LEAD_OFF_CPU, "79%");
	frame_all(frame)->capacity = MS(4000);
	assert_advice(frame, frame_all(frame), ADVICE_THROTTLED, LEAD_SET, "a is throttled");
}

TEST(a_task_that_runs)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	struct row *row = add_process(frame, 1, "a", 500, 1000, 1500);

	assert_advice(frame, row, ADVICE_NONE, LEAD_NONE, NULL);
	row->cpu_time = MS(990);
	assert_advice(frame, row, ADVICE_CPU_BOUND, LEAD_SAMPLE, "99%");
	row->sys_time = MS(792);
	assert_advice(frame, row, ADVICE_KERNEL, LEAD_SAMPLE, "80%");
	row->values[INSTRUCTIONS].count = 300;
	assert_advice(frame, row, ADVICE_LOW_IPC, LEAD_SAMPLE, "0.30");
}

TEST(the_machine)
{
	CLEANUP(frame_unref) struct frame *frame = ipc_frame();
	struct row *all = frame_all(frame);

	add_process(frame, 1, "a", 1000, 1000, 1500);
	all->capacity = MS(4000);
	assert_advice(frame, all, ADVICE_NONE, LEAD_NONE, NULL);
	all->cpu_pressure = MS(400);
	assert_advice(frame, all, ADVICE_STARVED, LEAD_SET, "40%");
	all->io_pressure = MS(600);
	assert_advice(frame, all, ADVICE_DISK, LEAD_SET, "60%");
	all->stolen = MS(300);
	assert_advice(frame, all, ADVICE_STEAL, LEAD_SET, "30%");
	all->swap_in = quantity_exact(25000000);
	assert_advice(frame, all, ADVICE_SWAPPING, LEAD_SET, "25.0MB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sleeper_is_not_judged_by_its_little_cpu_time),
		cmocka_unit_test(a_task_does_not_sleep_before_its_start_or_after_its_end),
		cmocka_unit_test(a_quota_explains_the_wait),
		cmocka_unit_test(a_task_that_runs),
		cmocka_unit_test(the_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
