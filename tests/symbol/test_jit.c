/* The maps that JIT compilers write in /tmp. */
#include <sys/stat.h>
#include <unistd.h>

#include "places.h"

TEST(a_jit_map_is_followed_as_it_grows)
{
	SYMBOLIZER(SYMBOLS_LIVE);
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", getpid());

	map(symbolizer, getpid(), 0x1000, "//anon");
	assert_user(getpid(), 0x1000, "[jit]", "0x1000");
	write_file(path, "w", "junk\n1000 10 JS:*f a.js:1\r\n0x1020 0x10 g\n1008 4 unfin");
	assert_user(getpid(), 0x1008, "[jit]", "JS:*f a.js:1");
	assert_user(getpid(), 0x1010, "[jit]", "0x1010");
	assert_user(getpid(), 0x102f, "[jit]", "g");
	write_file(path, "a", "ished\n");
	assert_user(getpid(), 0x1008, "[jit]", "unfinished");
	write_file(path, "w", "1000 10 afresh\n");
	assert_user(getpid(), 0x1008, "[jit]", "afresh");
	unlink(path);
}

TEST(a_jit_map_must_be_the_users_own_regular_file)
{
	SYMBOLIZER(SYMBOLS_LIVE);
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", getpid());
	AUTO_FREE char *other = xasprintf("%s.other", path);

	map(symbolizer, getpid(), 0x1000, "//anon");
	write_file(other, "w", "1000 10 planted\n");
	assert_int_equal(symlink(other, path), 0);
	assert_user(getpid(), 0x1000, "[jit]", "0x1000");
	unlink(path);
	assert_int_equal(mkfifo(path, 0600), 0);
	assert_user(getpid(), 0x1000, "[jit]", "0x1000");

	/* Only root can give a file away. */
	bool foreign = chown(other, getuid() + 1, (gid_t)-1) == 0;

	assert_int_equal(rename(other, path), 0);
	assert_user(getpid(), 0x1000, "[jit]", foreign ? "0x1000" : "planted");
	unlink(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_jit_map_is_followed_as_it_grows),
		cmocka_unit_test(a_jit_map_must_be_the_users_own_regular_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
