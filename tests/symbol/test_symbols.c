/* From a process's maps to the names of its functions. */
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "lib/name_count.h"
#include "places.h"
#include "symbol/demangle.h"
#include "symbol/object.h"
#include "symbol/ranges.h"
#include "symbol/space.h"

/* Above any pid_max. */
#define NO_SUCH_PID 0x7ffffff0

#define PAGES 64

struct checked_space {
	struct space space;
	uint64_t offsets[PAGES]; /* 0 where nothing is mapped */
};

static void assert_agrees(const struct checked_space *checked)
{
	for (uint64_t page = 0; page < PAGES; page++) {
		const struct region *found = space_find(&checked->space, page);

		assert_int_equal(found ? found->offset + page - found->start : 0,
				 checked->offsets[page]);
	}
}

TEST(overlapping_maps_and_forks_agree_with_a_table_of_pages)
{
	CLEANUP(object_unref) struct object *object = object_create_plain("a", NULL, false);
	struct checked_space spaces[3] = { 0 };
	uint64_t seed = 1;

	for (uint64_t round = 1; round < 4000; round++) {
		uint64_t start = random_next(&seed) % 48, end = start + random_next(&seed) % 16;
		struct checked_space *one = &spaces[random_next(&seed) % 3];
		bool unmap = round % 4 == 0;

		if (round % 16 == 1 && one != spaces) {
			space_deinit(&one->space);
			space_copy(&one->space, &spaces[0].space);
			memcpy(one->offsets, spaces[0].offsets, sizeof(one->offsets));
		}
		if (unmap)
			space_unmap(&one->space, start, end);
		else
			space_map(&one->space, (struct region){ start, end, round * 100, object });
		for (uint64_t page = start; page < end; page++)
			one->offsets[page] = unmap ? 0 : round * 100 + page - start;
		for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
			assert_agrees(&spaces[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		space_deinit(&spaces[i].space);
	assert_int_equal(object->references, 1);
}

static void add_name(const struct range *range, void *sum)
{
	*(uint64_t *)sum += range->name;
}

TEST(ranges_agree_with_a_linear_search)
{
	AUTO_VEC VEC(struct range) added = { 0 };
	struct ranges ranges = { 0 };
	uint64_t seed = 2;

	for (uint32_t name = 1; name < 10000; name++) {
		struct range range = { random_next(&seed) % 100000, name, random_next(&seed) & 63,
				       0 };
		uint64_t address = random_next(&seed) % 100000, found = 0, expected = 0;

		ranges_add(&ranges, range.start, range.size, name, 0);
		vec_push(&added, range);
		if (name % 50)
			continue;
		ranges_find(&ranges, address, add_name, &found);
		vec_foreach (each, &added)
			expected += address - each->start < each->size ? each->name : 0;
		assert_int_equal(found, expected);
	}
	ranges_deinit(&ranges);
}

TEST(fork_copies_maps_and_exec_clears_them)
{
	SYMBOLIZER(SYMBOLS_RECORDED);

	map(symbolizer, 10, 0x1000, "/missing/parent");
	symbolizer_fork(symbolizer, 10, 10);
	symbolizer_fork(symbolizer, 10, 11);
	map(symbolizer, 10, 0x1800, "/missing/later (deleted)");
	assert_user(10, 0x1010, "parent", "0x10");
	assert_user(10, 0x1810, "later", "0x10");
	assert_user(11, 0x1810, "parent", "0x810");
	symbolizer_exec(symbolizer, 11);
	assert_user(11, 0x1810, "[unknown]", "0x1810");
}

TEST(anonymous_memory_replaces_a_library_but_not_the_program)
{
	SYMBOLIZER(SYMBOLS_RECORDED);

	symbolizer_exec(symbolizer, 10);
	map(symbolizer, 10, 0x2000, "/missing/program");
	map(symbolizer, 10, 0x4000, "/missing/library");
	symbolizer_fork(symbolizer, 10, 11);
	symbolizer_map(symbolizer, 11, &(struct mapping){ 0x1000, 0x5000, .path = "//anon" });
	assert_user(11, 0x1010, "[jit]", "0x1010");
	assert_user(11, 0x2010, "program", "0x10");
	assert_user(11, 0x3010, "[jit]", "0x3010");
	assert_user(11, 0x4010, "[jit]", "0x4010");
}

TEST(what_ended_processes_left_is_freed)
{
	SYMBOLIZER(SYMBOLS_LIVE);
	size_t names = name_count();

	for (pid_t pid = NO_SUCH_PID; pid > NO_SUCH_PID - 20000; pid--) {
		AUTO_FREE char *path = xasprintf("/missing/%d", pid);

		symbolizer_exec(symbolizer, pid);
		map(symbolizer, pid, 0x1000, path);
		if (pid % 100)
			symbolizer_exit(symbolizer, pid);
	}
	assert_in_range(name_count(), names + 1, 16000);
	for (int i = 0; i < 30; i++)
		symbolizer_tick(symbolizer);
	assert_int_equal(name_count(), names);
}

TEST(a_process_outlives_its_first_thread)
{
	SYMBOLIZER(SYMBOLS_LIVE);

	symbolizer_exec(symbolizer, getpid());
	map(symbolizer, getpid(), 0x1000, "/missing/program");
	symbolizer_exit(symbolizer, getpid());
	for (int i = 0; i < 30; i++)
		symbolizer_tick(symbolizer);
	assert_user(getpid(), 0x1001, "program", "0x1");
}

TEST(maps_are_read_again_after_a_loss_and_symbols_load_in_slices)
{
	SYMBOLIZER(SYMBOLS_LIVE);
	unsigned int slices = 1;

	symbolizer_exec(symbolizer, getpid());
	symbolizer_lost_records(symbolizer);

	struct location own = symbolizer_locate(symbolizer, getpid(), (uintptr_t)add_name, false);

	while (!object_load(own.object, 0))
		slices++;
	assert_in_range(slices, 3, 100);
	assert_named(own, "test_symbols", "add_name");
}

struct own_code {
	struct mapping mapping;
	uint64_t address;
};

static void find_own_code(const struct mapping *mapping, void *context)
{
	struct own_code *own = context;

	if (own->address - mapping->start < mapping->length)
		own->mapping = *mapping;
}

static void copy_own_program(char *path, struct stat *status)
{
	int from = open("/proc/self/exe", O_RDONLY), to = mkstemp(path);

	while (sendfile(to, from, NULL, INT32_MAX) > 0)
		continue;
	fstat(to, status);
	close(from);
	close(to);
}

TEST(a_file_that_shrinks_loses_its_names)
{
	SYMBOLIZER(SYMBOLS_LIVE);
	struct own_code own = { .address = (uintptr_t)add_name };
	char path[] = "/tmp/pmtop-XXXXXX";
	struct stat status;

	mappings_of_process(getpid(), find_own_code, &own);
	copy_own_program(path, &status);
	own.mapping.path = path;
	own.mapping.inode = status.st_ino;
	symbolizer_map(symbolizer, 0, &own.mapping);

	struct location before = symbolizer_locate(symbolizer, 0, (uintptr_t)find_own_code, false);
	struct location after = symbolizer_locate(symbolizer, 0, own.address, false);
	AUTO_FREE char *offset = xasprintf("%#jx", (uintmax_t)after.offset);

	assert_named(before, basename(path), "find_own_code");
	assert_int_equal(truncate(path, 100), 0);
	unlink(path);
	assert_named(after, basename(path), offset);
	assert_false(location_line(after, &(struct source_line){ 0 }));
	symbolizer_map(symbolizer, 0, &own.mapping);
	assert_ptr_not_equal(symbolizer_locate(symbolizer, 0, own.address, false).object,
			     after.object);
}

TEST(a_name_that_would_expand_without_end_stays_mangled)
{
	AUTO_VEC struct buffer symbol = { 0 };
	CLEANUP(name_unref) name_t unversioned = demangle("memcpy@@GLIBC_2.14");

	/* Each argument is a pair of the one before. */
	buffer_puts(&symbol, "_Z1fI1pIiiE");
	for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_printf(&symbol, "S0_IS%c_S%c_E", *digit, *digit);
	buffer_puts(&symbol, "Evv");

	CLEANUP(name_unref) name_t name = demangle(symbol.items);

	assert_string_equal(name, symbol.items);
	assert_string_equal(unversioned, "memcpy");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(overlapping_maps_and_forks_agree_with_a_table_of_pages),
		cmocka_unit_test(ranges_agree_with_a_linear_search),
		cmocka_unit_test(fork_copies_maps_and_exec_clears_them),
		cmocka_unit_test(anonymous_memory_replaces_a_library_but_not_the_program),
		cmocka_unit_test(what_ended_processes_left_is_freed),
		cmocka_unit_test(a_process_outlives_its_first_thread),
		cmocka_unit_test(maps_are_read_again_after_a_loss_and_symbols_load_in_slices),
		cmocka_unit_test(a_file_that_shrinks_loses_its_names),
		cmocka_unit_test(a_name_that_would_expand_without_end_stays_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
