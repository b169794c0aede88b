/* Names in the kernel, its modules and its BPF programs. */
#include <unistd.h>

#include "places.h"
#include "symbol/kallsyms.h"
#include "symbol/kernel.h"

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
	struct kernel_function function = { .name = "" };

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

	uint64_t end = kernel_text_end(symbolizer_kernel(live)), moved = 0x200000;
	uint64_t address = kernel.start + (end - kernel.start) / 2;
	struct symbol_info today = location_describe(symbolizer_locate(live, 0, address, true));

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kernel_functions_end_with_their_region),
		cmocka_unit_test(another_kernel_gives_objects_but_no_names),
		cmocka_unit_test(the_same_kernel_is_named_wherever_it_was_loaded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
