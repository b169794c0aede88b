/* Sharing a thread's delay after wake-ups among its waits. */
#include "base/units.h"
#include "lib/unit.h"
#include "sample/wakeups.h"

#define AUTO_WAKEUPS __attribute__((cleanup(wakeups_clear)))

struct sums {
	uint64_t kinds_ms[WAIT_KIND_COUNT], estimated_ms, ended_ns;
};

static void add(void *context, const struct wait_sample *sample)
{
	struct sums *sums = context;

	sums->kinds_ms[sample->kind] += sample->length_ns / NS_PER_MS;
	sums->estimated_ms += sample->is_estimate ? sample->length_ns / NS_PER_MS : 0;
	sums->ended_ns = sample->ended_ns;
}

static void hold(struct wakeups *wakeups, enum wait_kind kind, uint64_t length_ms)
{
	wakeups_hold(wakeups, &(struct wait_sample){ .kind = kind,
						     .is_whole = true,
						     .ended_ns = 10 * NS_PER_S,
						     .length_ns = length_ms * NS_PER_MS,
						     .wakeups = 1 });
}

/* The thread's delay has grown by so much. */
static struct sums settle(struct wakeups *wakeups, uint64_t delay_ms, uint64_t preempted_ms)
{
	uint64_t delay_ns = wakeups->explained_ns + delay_ms * NS_PER_MS;
	struct sums sums = { 0 };

	wakeups->context = &sums;
	wakeups_add_preemption(wakeups, preempted_ms * NS_PER_MS);
	wakeups_settle(wakeups, delay_ns, 0);
	wakeups->context = NULL;
	return sums;
}

static struct sums release(struct wakeups *wakeups)
{
	struct sums sums = { 0 };

	wakeups->context = &sums;
	wakeups_release(wakeups);
	wakeups->context = NULL;
	return sums;
}

static void assert_kinds(struct sums sums, uint64_t runnable_ms, uint64_t disk_ms,
			 uint64_t sleep_ms)
{
	assert_int_equal(sums.kinds_ms[WAIT_RUNNABLE], runnable_ms);
	assert_int_equal(sums.kinds_ms[WAIT_DISK], disk_ms);
	assert_int_equal(sums.kinds_ms[WAIT_SLEEP], sleep_ms);
}

TEST(the_delay_that_preemptions_leave_ends_the_wait)
{
	AUTO_WAKEUPS struct wakeups wakeups = { .receive = add, .has_reading = true };

	hold(&wakeups, WAIT_DISK, 10);

	struct sums sums = settle(&wakeups, 28, 20);

	assert_kinds(sums, 8, 2, 0);
	assert_int_equal(sums.estimated_ms, 0);
	assert_int_equal(sums.ended_ns, 10 * NS_PER_S);
}

TEST(a_first_reading_says_nothing_of_the_waits_before_it)
{
	AUTO_WAKEUPS struct wakeups wakeups = { .receive = add };

	hold(&wakeups, WAIT_DISK, 10);
	assert_kinds(settle(&wakeups, 5000, 0), 0, 10, 0);
	hold(&wakeups, WAIT_DISK, 10);
	assert_kinds(settle(&wakeups, 4, 0), 4, 6, 0);
}

TEST(no_wait_grows_and_nothing_is_left_for_later_ones)
{
	AUTO_WAKEUPS struct wakeups wakeups = { .receive = add, .has_reading = true };

	hold(&wakeups, WAIT_DISK, 10);
	assert_kinds(settle(&wakeups, 500, 0), 10, 0, 0);
	hold(&wakeups, WAIT_DISK, 10);
	assert_kinds(settle(&wakeups, 0, 0), 0, 10, 0);
}

TEST(a_long_sleep_gets_no_more_than_other_waits_and_that_is_an_estimate)
{
	AUTO_WAKEUPS struct wakeups wakeups = { .receive = add, .has_reading = true };

	hold(&wakeups, WAIT_SLEEP, 900);
	hold(&wakeups, WAIT_DISK, 50);

	struct sums sums = settle(&wakeups, 40, 0);

	assert_kinds(sums, 40, 30, 880);
	assert_int_equal(sums.estimated_ms, 80);
}

TEST(a_wait_of_its_usual_length_was_not_delayed)
{
	AUTO_WAKEUPS struct wakeups wakeups = { .receive = add, .has_reading = true };

	hold(&wakeups, WAIT_SLEEP, 30);
	hold(&wakeups, WAIT_DISK, 2);
	assert_kinds(settle(&wakeups, 0, 0), 0, 2, 30);
	hold(&wakeups, WAIT_SLEEP, 30);
	hold(&wakeups, WAIT_DISK, 42);
	assert_kinds(settle(&wakeups, 40, 0), 40, 2, 30);
}

TEST(waits_released_early_get_the_last_delay_and_it_is_not_given_twice)
{
	AUTO_WAKEUPS struct wakeups wakeups = { .receive = add, .has_reading = true };

	hold(&wakeups, WAIT_DISK, 10);
	settle(&wakeups, 6, 0);
	hold(&wakeups, WAIT_DISK, 10);

	struct sums sums = release(&wakeups);

	assert_kinds(sums, 6, 4, 0);
	assert_int_equal(sums.estimated_ms, 10);
	hold(&wakeups, WAIT_DISK, 10);
	assert_kinds(settle(&wakeups, 13, 0), 7, 3, 0);
}

TEST(without_a_reading_a_wait_is_in_doubt_only_if_its_thread_was_preempted)
{
	AUTO_WAKEUPS struct wakeups wakeups = { .receive = add };

	hold(&wakeups, WAIT_DISK, 10);
	assert_int_equal(release(&wakeups).estimated_ms, 0);
	wakeups_add_preemption(&wakeups, 4 * NS_PER_MS);
	hold(&wakeups, WAIT_DISK, 10);

	struct sums sums = release(&wakeups);

	assert_kinds(sums, 0, 10, 0);
	assert_int_equal(sums.estimated_ms, 4);
}

TEST(the_delay_of_waits_that_are_still_to_come_is_kept_for_them)
{
	AUTO_WAKEUPS struct wakeups wakeups = { .receive = add, .has_reading = true };
	struct sums sums = { 0 };

	wakeups.context = &sums;
	wakeups_settle(&wakeups, 8 * NS_PER_MS, 10 * NS_PER_MS);
	hold(&wakeups, WAIT_DISK, 10);
	wakeups_settle(&wakeups, 8 * NS_PER_MS, 0);
	assert_kinds(sums, 8, 2, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_delay_that_preemptions_leave_ends_the_wait),
		cmocka_unit_test(a_first_reading_says_nothing_of_the_waits_before_it),
		cmocka_unit_test(no_wait_grows_and_nothing_is_left_for_later_ones),
		cmocka_unit_test(
			a_long_sleep_gets_no_more_than_other_waits_and_that_is_an_estimate),
		cmocka_unit_test(a_wait_of_its_usual_length_was_not_delayed),
		cmocka_unit_test(waits_released_early_get_the_last_delay_and_it_is_not_given_twice),
		cmocka_unit_test(
			without_a_reading_a_wait_is_in_doubt_only_if_its_thread_was_preempted),
		cmocka_unit_test(the_delay_of_waits_that_are_still_to_come_is_kept_for_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
