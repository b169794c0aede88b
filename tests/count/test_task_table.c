/* The task table against this kernel's /proc, fed by counters and records in either order. */
#include "lib/unit.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "sys/clock.h"
#include "task/task_table.h"

#define TABLE(name) __attribute__((cleanup(task_table_deinit))) struct task_table name = { 0 }
/* Above every limit on pids. */
#define UNUSED_PID 5000000

static struct task *claim(struct task_table *table, pid_t pid, uint64_t start_ns, bool exited)
{
	return task_table_claim(table, NULL,
				&(struct task_claim){ pid, start_ns, start_ns, exited, start_ns });
}

static struct task *fork_record(struct task_table *table, pid_t pid, uint64_t time_ns)
{
	return task_table_fork(table, task_table_thread(table, getpid(), getpid()), pid, pid,
			       time_ns)
		->parent;
}

TEST(an_exit_across_two_intervals_is_one_process)
{
	TABLE(table);
	struct task_stat stat;
	pid_t child = fork();

	assert_true(child >= 0);
	if (!child)
		_exit(pause());
	task_table_init_live(&table);

	struct task *task = claim(&table, child, 7, false);

	assert_true(task_refresh(&table, task, &stat));
	assert_int_equal(task->id.birth, stat.birth);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	/* It was running when its counts were read, and gone when /proc was. */
	assert_false(task_refresh(&table, claim(&table, child, 7, false), &stat));
	assert_true(task->id.exited);
	task_table_sweep(&table);
	assert_ptr_equal(claim(&table, child, 7, true), task);

	task_table_sweep(&table);
	task_table_sweep(&table);
	assert_int_equal(table.processes.count, 0);
}

TEST(a_process_outlives_its_main_thread)
{
	TABLE(table);
	struct task_stat stat;

	task_table_init_live(&table);
	task_exit(task_table_thread(&table, getpid(), getpid()));

	struct task *task = claim(&table, getpid(), 0, true);

	assert_true(task->id.exited);
	assert_true(task_refresh(&table, task, &stat));
	assert_false(task->id.exited);
}

TEST(counters_and_records_find_the_same_task_whichever_comes_first)
{
	TABLE(table);
	uint64_t now = sys_now_ns(), later = now + NS_PER_S;

	task_table_init_live(&table);

	struct task *first = claim(&table, UNUSED_PID, now, true);

	assert_ptr_equal(fork_record(&table, UNUSED_PID, now + 50 * NS_PER_US), first);

	struct task *second = fork_record(&table, UNUSED_PID, later + 50 * NS_PER_US);

	assert_ptr_equal(claim(&table, UNUSED_PID, later, false), second);
	assert_ptr_equal(claim(&table, UNUSED_PID, now, true), first);
	assert_true(first->id.exited);
	assert_int_equal(second->id.birth - first->id.birth, NS_PER_S / ticks_to_ns(1));
	assert_ptr_equal(second->parent, task_table_get(&table, NULL, getpid()));
	assert_int_equal(second->id.ppid, getpid());
}

TEST(an_id_used_twice_in_one_tick_has_two_keys)
{
	TABLE(table);
	const struct task *first = claim(&table, UNUSED_PID, NS_PER_S, true);

	assert_int_not_equal(claim(&table, UNUSED_PID, NS_PER_S + 1, true)->id.birth,
			     first->id.birth);
}

/* This process stands in for the successor. */
TEST(a_dead_task_is_not_described_by_the_next_with_its_id)
{
	TABLE(table);
	struct task_stat stat;

	task_table_init_live(&table);

	struct task *counted = task_table_claim(
		&table, NULL,
		&(struct task_claim){ .id = getpid(), .exited = true, .born_by_ns = 1 });

	assert_false(task_refresh(&table, counted, &stat));
	assert_null(counted->id.comm);
	assert_true(counted->id.exited);

	struct task *thread = task_table_fork(&table, task_table_thread(&table, 1, 1), getpid(),
					      getpid(), 100 * NS_PER_MS);
	uint64_t birth = thread->parent->id.birth;

	task_exit(thread);
	assert_false(task_identify(&table, thread, &stat));
	assert_false(task_identify(&table, thread->parent, &stat));
	assert_int_equal(thread->parent->id.birth, birth);
}

TEST(a_chain_of_forks_does_not_keep_its_ancestors)
{
	TABLE(table);

	for (pid_t pid = 1; pid < 100; pid++) {
		struct task *parent = task_table_thread(&table, pid, pid);

		task_table_fork(&table, parent, pid + 1, pid + 1, (uint64_t)pid * NS_PER_S);
		task_exit(parent);
		task_table_sweep(&table);
	}
	assert_in_range(table.processes.count, 2, 5);
}

TEST(records_that_resume_find_the_present_name)
{
	TABLE(table);
	struct task_stat stat;

	task_table_init_live(&table);
	prctl(PR_SET_NAME, "before");

	struct task *thread = task_table_thread(&table, getpid(), getpid());

	task_identify(&table, thread, &stat);
	task_identify(&table, thread->parent, &stat);
	task_table_forget_records(&table);
	prctl(PR_SET_NAME, "after");
	assert_ptr_equal(task_table_thread(&table, getpid(), getpid()), thread);
	assert_string_equal(thread->id.comm, "after");
	assert_string_equal(thread->parent->id.comm, "after");
}

TEST(records_that_resume_notice_a_reused_id)
{
	TABLE(table);
	struct task_stat stat;

	task_table_init_live(&table);

	struct task *former = task_table_get(&table, NULL, getpid());

	task_identify(&table, former, &stat);
	former->start_tick--;
	assert_ptr_not_equal(task_table_thread(&table, getpid(), getpid())->parent, former);
	assert_true(former->id.exited);
}

static void *sleep_until_cancelled(void *unused)
{
	pause();
	return unused;
}

TEST(a_thread_that_no_record_names_keeps_its_process_alive)
{
	TABLE(table);
	struct task_stat stat;
	pthread_t sleeper;

	task_table_init_live(&table);
	assert_int_equal(pthread_create(&sleeper, NULL, sleep_until_cancelled, NULL), 0);

	struct task *thread = task_table_thread(&table, getpid(), getpid());

	task_identify(&table, thread->parent, &stat);
	task_exit(thread);
	pthread_cancel(sleeper);
	pthread_join(sleeper, NULL);
	assert_false(thread->parent->id.exited);
}

TEST(a_fork_leaves_a_known_user_alone)
{
	TABLE(table);
	uint64_t now = sys_now_ns();

	task_table_init_live(&table);
	task_describe(&table, task_table_thread(&table, getpid(), getpid())->parent, 0);
	assert_false(fork_record(&table, UNUSED_PID + 1, now)->has_own_uid);

	struct task *child = claim(&table, UNUSED_PID, now, true);

	task_set_owner(child, geteuid() + 1, 0);
	child->has_own_uid = true;
	assert_int_equal(fork_record(&table, UNUSED_PID, now)->uid, geteuid() + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_exit_across_two_intervals_is_one_process),
		cmocka_unit_test(a_process_outlives_its_main_thread),
		cmocka_unit_test(counters_and_records_find_the_same_task_whichever_comes_first),
		cmocka_unit_test(an_id_used_twice_in_one_tick_has_two_keys),
		cmocka_unit_test(a_dead_task_is_not_described_by_the_next_with_its_id),
		cmocka_unit_test(a_chain_of_forks_does_not_keep_its_ancestors),
		cmocka_unit_test(records_that_resume_find_the_present_name),
		cmocka_unit_test(records_that_resume_notice_a_reused_id),
		cmocka_unit_test(a_thread_that_no_record_names_keeps_its_process_alive),
		cmocka_unit_test(a_fork_leaves_a_known_user_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
