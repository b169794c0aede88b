#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "lib/unit.h"
#include "symbol/demangle.h"
#include "symbol/kallsyms.h"
#include "symbol/object.h"
#include "symbol/ranges.h"
#include "symbol/space.h"
#include "symbol/symbolizer.h"

#define SYMBOLIZER(origin) \
	CLEANUP(symbolizer_destroy) struct symbolizer *symbolizer = symbolizer_create(origin)
/* Above any pid_max. */
#define NO_SUCH_PID 0x7ffffff0

static void assert_place(struct location location, const char *dso, const char *symbol)
{
	struct place place = location_describe(location);

	assert_string_equal(place.dso, dso);
	assert_string_equal(place.symbol, symbol);
	name_unref(place.dso);
	name_unref(place.symbol);
}

#define assert_user(pid, address, dso, symbol) \
	assert_place(symbolizer_locate(symbolizer, pid, address, false), dso, symbol)
#define assert_kernel(address, dso, symbol) \
	assert_place(symbolizer_locate(symbolizer, 0, address, true), dso, symbol)

static void map(struct symbolizer *symbolizer, pid_t pid, uint64_t start, const char *path)
{
	symbolizer_map(symbolizer, pid, &(struct mapping){ start, 0x1000, .path = path });
}

static void write_file(const char *path, const char *mode, const char *text)
{
	FILE *file = fopen(path, mode);

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

TEST(overlapping_maps_agree_with_a_table_of_pages)
{
	CLEANUP(object_unref) struct object *object = object_create_plain("a", NULL, false);
	uint64_t offsets[64] = { 0 }, seed = 1;
	struct space space = { 0 };

	for (uint64_t round = 1; round < 2000; round++) {
		uint64_t start = random_next(&seed) % 48, end = start + random_next(&seed) % 16;
		bool unmap = round % 4 == 0;

		if (unmap)
			space_unmap(&space, start, end);
		else
			space_map(&space, (struct region){ start, end, round * 100, object });
		for (uint64_t page = 0; page < ARRAY_SIZE(offsets); page++) {
			const struct region *found = space_find(&space, page);

			if (page >= start && page < end)
				offsets[page] = unmap ? 0 : round * 100 + page - start;
			assert_int_equal(found ? found->offset + page - found->start : 0,
					 offsets[page]);
		}
		assert_int_equal(object->references, 1 + space.count);
	}
	space_deinit(&space);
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

TEST(what_ended_processes_left_is_freed)
{
	SYMBOLIZER(SYMBOLS_LIVE);
	size_t names = name_count();

	for (pid_t pid = NO_SUCH_PID; pid > NO_SUCH_PID - 20000; pid--) {
		AUTO_FREE char *path = xasprintf("/missing/%d", pid);

		symbolizer_exec(symbolizer, pid);
		map(symbolizer, pid, 0x1000, path);
		if (pid % 100)
			symbolizer_exit(symbolizer, pid, pid);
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
	symbolizer_exit(symbolizer, getpid(), getpid());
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

	struct location own = symbolizer_locate(symbolizer, getpid(), (uintptr_t)write_file, false);

	while (!object_load(own.object, 0))
		slices++;
	assert_in_range(slices, 3, 100);
	assert_place(own, "test_symbols", "write_file");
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
	struct own_code own = { .address = (uintptr_t)write_file };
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

	assert_place(before, basename(path), "find_own_code");
	assert_int_equal(truncate(path, 100), 0);
	unlink(path);
	assert_place(after, basename(path), offset);
	assert_null(location_line(after));
	symbolizer_map(symbolizer, 0, &own.mapping);
	assert_ptr_not_equal(symbolizer_locate(symbolizer, 0, own.address, false).object,
			     after.object);
}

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

static struct kallsyms *load_kallsyms(const char *text)
{
	char path[] = "/tmp/pmtop-XXXXXX";

	close(mkstemp(path));
	write_file(path, "w", text);

	struct kallsyms *symbols = kallsyms_open(path);

	unlink(path);
	while (!kallsyms_step(symbols))
		continue;
	return symbols;
}

static void assert_function(const struct kallsyms *symbols, uint64_t address, const char *expected)
{
	struct kernel_function function = { "", NULL };

	kallsyms_find(symbols, address, &function);

	AUTO_FREE char *found =
		xasprintf("%s%s", function.name, function.owner ? function.owner : "");

	assert_string_equal(found, expected);
}

TEST(kernel_functions_end_with_their_region)
{
	CLEANUP(kallsyms_destroy)
	struct kallsyms *symbols = load_kallsyms(
		"0 A per_cpu\n1000 T _text\n1000 T first\n1030 T __pfx_last\n1040 t last\n"
		"1080 T _etext\n2000 D data\n"
		"900100 t write\t[ext4]\n900000 t read\t[ext4]\n900200 d table\t[ext4]\n"
		"800000 t bpf_prog_1234_f\t[bpf]\n");

	assert_function(symbols, 0xfff, "");
	assert_function(symbols, 0x1000, "first");
	assert_function(symbols, 0x107f, "last");
	assert_function(symbols, 0x1080, "");
	assert_function(symbols, 0x2001, "");
	assert_function(symbols, 0x800010, "bpf_prog_1234_f[bpf]");
	assert_function(symbols, 0x810000, "");
	assert_function(symbols, 0x9000ff, "read[ext4]");
	assert_function(symbols, 0x900100, "write[ext4]");
	assert_function(symbols, 0x900200, "");
	assert_int_equal(kallsyms_address(symbols, "_etext"), 0x1080);
	assert_false(kallsyms_is_hidden(symbols));

	CLEANUP(kallsyms_destroy)
	struct kallsyms *zeros = load_kallsyms("0000 T _text\n0000 T f\n");

	assert_true(kallsyms_is_hidden(zeros));
}

TEST(another_kernel_gives_objects_but_no_names)
{
	SYMBOLIZER(SYMBOLS_RECORDED);
	struct note_list notes = { 0 };

	symbolizer_map(symbolizer, KERNEL_PID,
		       &(struct mapping){ 0x1000, 0x1000, 0x1000, .path = KERNEL_PATH "_text" });
	symbolizer_build_id(symbolizer, KERNEL_PATH, &(struct build_id){ 3, { 1, 2, 3 } });
	map(symbolizer, KERNEL_PID, 0x5000, "/lib/modules/6.1/snd-pcm.ko.xz");
	symbolizer_kernel_symbol(symbolizer, 0x9000, 0x20, "bpf_prog_1234_f", false);
	assert_kernel(0x1010, "[kernel]", "0x1010");
	assert_kernel(0x5010, "[snd_pcm]", "0x10");
	assert_kernel(0x9010, "[bpf]", "bpf_prog_1234_f");
	symbolizer_kernel_symbol(symbolizer, 0x9000, 0x20, "bpf_prog_1234_f", true);
	assert_kernel(0x9010, "[kernel]", "0x9010");
	symbolizer_notes(symbolizer, &notes);
	assert_non_null(notes_find(&notes, "kernel_differs"));
	notes_deinit(&notes);
}

static void keep_kernel(const struct mapping *mapping, void *context)
{
	struct mapping *kernel = context;

	if (!kernel->path)
		*kernel = *mapping;
}

TEST(the_same_kernel_is_named_wherever_it_was_loaded)
{
	SYMBOLIZER(SYMBOLS_RECORDED);
	CLEANUP(symbolizer_destroy) struct symbolizer *live = symbolizer_create(SYMBOLS_LIVE);
	struct mapping kernel = { 0 };

	mappings_of_kernel(keep_kernel, &kernel);

	uint64_t address = kernel.start + kernel.length / 2, moved = 0x200000;
	struct place today = location_describe(symbolizer_locate(live, 0, address, true));

	if (!kernel.path) {
		print_message("# the kernel's addresses are hidden, so only that is checked\n");
		assert_string_equal(today.symbol, "[kernel]");
	} else if (!kernel.build_id.size) {
		print_message("# the kernel has no build id, so only live names are checked\n");
		assert_true(today.named);
	} else {
		assert_true(today.named);
		kernel.start = kernel.offset += moved;
		symbolizer_map(symbolizer, KERNEL_PID, &kernel);
		assert_kernel(address + moved, "[kernel]", today.symbol);
	}
	name_unref(today.symbol);
	name_unref(today.dso);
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
		cmocka_unit_test(overlapping_maps_agree_with_a_table_of_pages),
		cmocka_unit_test(ranges_agree_with_a_linear_search),
		cmocka_unit_test(fork_copies_maps_and_exec_clears_them),
		cmocka_unit_test(what_ended_processes_left_is_freed),
		cmocka_unit_test(a_process_outlives_its_first_thread),
		cmocka_unit_test(maps_are_read_again_after_a_loss_and_symbols_load_in_slices),
		cmocka_unit_test(a_file_that_shrinks_loses_its_names),
		cmocka_unit_test(a_jit_map_is_followed_as_it_grows),
		cmocka_unit_test(a_jit_map_must_be_the_users_own_regular_file),
		cmocka_unit_test(kernel_functions_end_with_their_region),
		cmocka_unit_test(another_kernel_gives_objects_but_no_names),
		cmocka_unit_test(the_same_kernel_is_named_wherever_it_was_loaded),
		cmocka_unit_test(a_name_that_would_expand_without_end_stays_mangled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
