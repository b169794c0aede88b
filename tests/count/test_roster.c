/* The roster against this kernel's /proc, with exits placed between its rounds. */
#include "lib/unit.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "count/roster.h"

static struct identity next_round(struct roster *roster, pid_t pid, bool exited)
{
	const struct task_usage usage = {
		.pid = pid, .tid = pid, .process_birth = 7, .exited = exited, .comm = "task"
	};

	roster_begin_round(roster);
	return roster_process(roster, &usage)->id;
}

TEST(an_exit_across_two_rounds_is_one_process)
{
	struct roster roster = { 0 };
	pid_t child = fork();

	assert_true(child >= 0);
	if (!child)
		_exit(pause());

	uint64_t birth = next_round(&roster, child, false).birth;

	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	/* It was running when its counts were read, and gone when /proc was. */
	assert_true(next_round(&roster, child, false).exited);
	assert_int_equal(next_round(&roster, child, true).birth, birth);

	roster_begin_round(&roster);
	roster_begin_round(&roster);
	assert_int_equal(roster.processes.count, 0);
	roster_deinit(&roster);
}

TEST(a_process_outlives_its_main_thread)
{
	struct roster roster = { 0 };

	assert_true(next_round(&roster, getpid(), true).exited);
	assert_false(next_round(&roster, getpid(), false).exited);
	assert_false(next_round(&roster, getpid(), false).exited);
	roster_deinit(&roster);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_exit_across_two_rounds_is_one_process),
		cmocka_unit_test(a_process_outlives_its_main_thread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
