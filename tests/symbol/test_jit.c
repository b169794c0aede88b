/* The maps that JIT compilers write in /tmp, and their jitdump files. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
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

struct dump {
	char directory[32], *path;
	struct buffer bytes;
};

static void put(struct dump *dump, uint32_t type, uint64_t time_ns, const uint64_t *fields,
		size_t count, const char *name)
{
	size_t tail = name ? strlen(name) + 1 + fields[3] : 0;
	uint32_t prefix[] = { type, (uint32_t)(16 + count * 8 + tail) };

	buffer_add(&dump->bytes, prefix, sizeof(prefix));
	buffer_add(&dump->bytes, &time_ns, sizeof(time_ns));
	buffer_add(&dump->bytes, fields, count * 8);
	if (name) {
		buffer_puts(&dump->bytes, name);
		buffer_repeat(&dump->bytes, '\0', 1 + fields[3]);
	}
}

static void load(struct dump *dump, uint64_t time_ns, uint64_t address, const char *name)
{
	put(dump, 0, time_ns, (uint64_t[]){ 0, address, address, 0x10, time_ns }, 5, name);
}

static void flush(const struct dump *dump, size_t size)
{
	FILE *file = fopen(dump->path, "w");

	assert_int_equal(fwrite(dump->bytes.items, 1, size, file), size);
	fclose(file);
}

/* Maps an empty dump, and anonymous memory from 0x1000. */
static void dump_init(struct dump *dump, struct symbolizer *symbolizer)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	struct stat status;

	*dump = (struct dump){ .directory = "/tmp/pmtop-XXXXXX" };
	dump->path = xasprintf("%s/jit-%d.dump", mkdtemp(dump->directory), getpid());
	buffer_add(&dump->bytes, header, sizeof(header));
	flush(dump, 0);
	stat(dump->path, &status);
	map(symbolizer, getpid(), 0x1000, "//anon");
	symbolizer_map(
		symbolizer, getpid(),
		&(struct mapping){ 0x9000, 0x1000, .path = dump->path, .inode = status.st_ino });
}

static void dump_deinit(struct dump *dump)
{
	unlink(dump->path);
	rmdir(dump->directory);
	free(dump->path);
	vec_free(&dump->bytes);
}

#define DUMP                                                    \
	__attribute__((cleanup(dump_deinit))) struct dump dump; \
	dump_init(&dump, symbolizer)
#define assert_at(time_ns, address, symbol) \
	(symbolizer_set_time(symbolizer, time_ns), assert_user(getpid(), address, "[jit]", symbol))

TEST(a_jitdump_names_what_was_at_an_address_at_the_time)
{
	SYMBOLIZER(SYMBOLS_RECORDED);
	DUMP;

	load(&dump, 100, 0x1000, "first");
	put(&dump, 2, 150, (uint64_t[]){ 0x1000, 0 }, 2, NULL);
	put(&dump, 1, 200, (uint64_t[]){ 0, 0x1100, 0x1000, 0x1100, 0x10, 100 }, 6, NULL);
	for (uint64_t i = 0; i < 5000; i++)
		load(&dump, 1000 + i, 0x1800, "again");
	load(&dump, 300, 0x1000, "second");
	flush(&dump, dump.bytes.count);
	assert_at(99, 0x1008, "0x1008");
	assert_at(100, 0x1008, "first");
	assert_at(199, 0x1108, "0x1108");
	assert_at(299, 0x1008, "first");
	assert_at(300, 0x1008, "second");
	assert_at(300, 0x1108, "first");
	assert_at(300, 0x1010, "0x1010");
	/* Without times, only an address that never had another name has one. */
	assert_at(0, 0x1004, "0x1004");
	assert_at(0, 0x1104, "first");
	assert_at(0, 0x1804, "again");
}

TEST(a_damaged_jitdump_names_nothing_and_has_a_note)
{
	SYMBOLIZER(SYMBOLS_RECORDED);
	struct note_list notes = { 0 };
	DUMP;

	load(&dump, 100, 0x1000, "first");
	buffer_repeat(&dump.bytes, '\0', 64);
	load(&dump, 200, 0x1000, "second");
	flush(&dump, dump.bytes.count);
	assert_at(300, 0x1008, "0x1008");
	symbolizer_notes(symbolizer, &notes);
	assert_non_null(strstr(notes_find(&notes, "jitdump_damaged")->text, dump.path));
	notes_deinit(&notes);
}

static void list_late_name(name_t dso UNUSED, name_t shown, name_t name, void *list)
{
	buffer_printf(list, "%s=%s;", shown, name);
}

static void assert_late_names(struct symbolizer *symbolizer, const char *expected)
{
	AUTO_VEC struct buffer list = { 0 };

	symbolizer_tick(symbolizer);
	jits_refresh(symbolizer_jits(symbolizer));
	jits_load(symbolizer_jits(symbolizer), UINT64_MAX);
	jits_late_names(symbolizer_jits(symbolizer), list_late_name, &list);
	assert_string_equal(buffer_text(&list), expected);
}

TEST(a_late_name_is_given_only_to_an_address_that_had_one_function)
{
	SYMBOLIZER(SYMBOLS_LIVE);
	DUMP;

	load(&dump, 100, 0x1000, "first");
	load(&dump, 300, 0x1000, "second");
	load(&dump, 101, 0x1100, "steady");
	assert_at(200, 0x1008, "0x1008");
	assert_at(200, 0x1108, "0x1108");
	assert_late_names(symbolizer, "");
	assert_at(400, 0x1008, "0x1008");
	flush(&dump, dump.bytes.count - 1);
	assert_late_names(symbolizer, "");
	flush(&dump, dump.bytes.count);
	assert_late_names(symbolizer, "0x1108=steady;");
	assert_late_names(symbolizer, "");
}

TEST(a_late_name_is_not_given_to_another_process)
{
	SYMBOLIZER(SYMBOLS_LIVE);
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", getpid());

	map(symbolizer, getpid(), 0x1000, "//anon");
	map(symbolizer, INT32_MAX, 0x1000, "//anon");
	assert_user(INT32_MAX, 0x1004, "[jit]", "0x1004");
	assert_user(getpid(), 0x1004, "[jit]", "0x1004");
	assert_user(getpid(), 0x1008, "[jit]", "0x1008");
	symbolizer_exit(symbolizer, INT32_MAX);
	for (int i = 0; i < 4; i++)
		assert_late_names(symbolizer, "");
	write_file(path, "w", "1000 10 ours\n");
	assert_late_names(symbolizer, "0x1008=ours;");
	unlink(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_jit_map_is_followed_as_it_grows),
		cmocka_unit_test(a_jit_map_must_be_the_users_own_regular_file),
		cmocka_unit_test(a_jitdump_names_what_was_at_an_address_at_the_time),
		cmocka_unit_test(a_damaged_jitdump_names_nothing_and_has_a_note),
		cmocka_unit_test(a_late_name_is_given_only_to_an_address_that_had_one_function),
		cmocka_unit_test(a_late_name_is_not_given_to_another_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
