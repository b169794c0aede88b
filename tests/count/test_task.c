#include <sys/prctl.h>
#include <unistd.h>

#include "lib/unit.h"
#include "task/cgroup.h"
#include "task/proc.h"
#include "task/target.h"

#define ID "3f4e5a6b7c8d9e0f3f4e5a6b7c8d9e0f3f4e5a6b7c8d9e0f3f4e5a6b7c8d9e0f"

TEST(cgroups_get_readable_labels)
{
	static const char *const cases[][2] = {
		{ "/", "/" },
		{ "/batch/night", "/batch/night" },
		{ "/system.slice/nginx.service", "nginx.service" },
		{ "/system.slice/systemd-udevd.service/udev", "systemd-udevd.service/udev" },
		{ "/user.slice/user-1000.slice/user@1000.service/app.slice/app-my\\x2dapp.scope",
		  "app-my-app.scope" },
		{ "/system.slice/cut\\x2.service", "cut\\x2.service" },
		{ "/system.slice/docker-" ID ".scope", "docker 3f4e5a6b7c8d" },
		{ "/docker/" ID, "docker 3f4e5a6b7c8d" },
		{ "/machine.slice/libpod-" ID ".scope/container", "podman 3f4e5a6b7c8d" },
		{ "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1a2b3c4d_0000_1111"
		  ".slice/cri-containerd-" ID ".scope",
		  "pod 1a2b3c4d/3f4e5a6b7c8d" },
		{ "/kubepods/besteffort/pod1a2b3c4d-0000-1111/" ID, "pod 1a2b3c4d/3f4e5a6b7c8d" },
		{ "/sandboxes/" ID, "container 3f4e5a6b7c8d" },
		{ "/lxc.payload.web", "lxc web" },
		{ "/lxc.payload.web/system.slice/cron.service", "lxc web/cron.service" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(name_unref) name_t label = cgroup_label(cases[i][0]);

		assert_string_equal(label, cases[i][1]);
	}
}

TEST(a_cgroup_contains_only_whole_components)
{
	assert_true(cgroup_contains("/", "/"));
	assert_true(cgroup_contains("/", "/web"));
	assert_true(cgroup_contains("/web", "/web"));
	assert_true(cgroup_contains("/web", "/web/1"));
	assert_true(cgroup_contains("/", "/..web"));
	assert_false(cgroup_contains("/", "/.."));
	assert_false(cgroup_contains("/", "/../web"));
	assert_false(cgroup_contains("/web", "/web1"));
	assert_false(cgroup_contains("/web/1", "/web"));
}

TEST(a_name_cannot_shift_the_fields_after_it)
{
	static const char name[] = ") Z 1 (\nUid:\t7";
	struct task_stat stat;
	struct task_owner owner;

	assert_int_equal(prctl(PR_SET_NAME, name), 0);
	assert_int_equal(task_read_stat(getpid(), NO_ID, &stat), 0);
	assert_string_equal(stat.comm, name);
	assert_int_equal(stat.state, 'R');
	assert_int_equal(stat.ppid, getppid());
	assert_int_equal(task_read_owner(getpid(), &owner), 0);
	assert_int_equal(owner.pid, getpid());
	assert_int_equal(owner.uid, geteuid());
}

TEST(a_user_without_a_name_is_a_number)
{
	CLEANUP(name_unref) name_t root = user_name(0);
	CLEANUP(name_unref) name_t nameless = user_name(3999999999U);

	assert_string_equal(root, "root");
	assert_string_equal(nameless, "3999999999");
}

TEST(a_users_threads_include_this_one)
{
	struct target mine = { .kind = TARGET_USER, .uid = geteuid() };
	struct target theirs = { .kind = TARGET_USER, .uid = 3999999999U };
	AUTO_VEC struct thread_list threads = { 0 };
	size_t found = 0;

	target_list_threads(&mine, &threads);
	vec_foreach (thread, &threads)
		found += thread->pid == getpid() && thread->tid == getpid();
	assert_int_equal(found, 1);
	target_list_threads(&theirs, &threads);
	assert_int_equal(threads.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cgroups_get_readable_labels),
		cmocka_unit_test(a_cgroup_contains_only_whole_components),
		cmocka_unit_test(a_name_cannot_shift_the_fields_after_it),
		cmocka_unit_test(a_user_without_a_name_is_a_number),
		cmocka_unit_test(a_users_threads_include_this_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
