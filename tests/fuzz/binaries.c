/* Binaries: their symbols, unwind tables, DWARF and Go's table. */
#include <sys/param.h>
#include <sys/stat.h>

#include "fuzz.h"
#include "symbol/binary.h"

/* The seeds have their code before this offset, and no stub is shorter than the step. */
#define CODE_END 4096
#define CODE_STEP 8
/* Where go_tables.py puts its code. */
#define GO_CODE_START 0x800
#define GO_CODE_END 0x880

static void check_value(struct unwind_value value)
{
	require(value.base <= UNWIND_CFA);
}

/* The unwinder indexes its registers by these numbers. */
static void unwind(struct location location)
{
	const struct unwind_rule *rule = location_unwind_rule(location);

	require(rule->count <= UNWIND_SAVED_MAX);
	check_value(rule->cfa);
	check_value(rule->return_address);
	for (size_t i = 0; i < rule->count; i++) {
		require(rule->saved[i].number < UNWIND_REGISTERS);
		check_value(rule->saved[i].value);
	}
}

static void name_with_line(struct location location)
{
	struct source_line line = { 0 };

	if (location_frames(location)->items[0].named)
		location_line(location, &line);
	source_line_release(&line);
}

static void unwind_and_name_inlined(struct location location)
{
	unwind(location);
	object_want_debug_info(location.object);

	const struct inline_stack *frames = location_frames(location);

	for (size_t i = 0; i < frames->count; i++)
		require(frames->items[i].symbol && frames->items[i].inlined == (i > 0));
}

static void unwind_and_name(struct location location)
{
	unwind(location);
	name_with_line(location);
}

static void for_each_location(const struct buffer *input, uint64_t start, uint64_t end,
			      void (*look_up)(struct location))
{
	struct mapping mapping = { .path = fuzz_file(input) };
	struct stat status;

	require(!unsetenv("DEBUGINFOD_URLS") && !stat(mapping.path, &status));
	mapping.inode = status.st_ino;

	CLEANUP(object_unref) struct object *object = binary_create(&mapping, NULL);

	binary_attach(object, 0, 0, input->count);
	for (uint64_t offset = start; offset < MIN(input->count, end); offset += CODE_STEP)
		look_up((struct location){ object, offset });
}

void fuzz_elf(const struct buffer *input)
{
	for_each_location(input, 0, CODE_END, name_with_line);
}

void fuzz_dwarf(const struct buffer *input)
{
	for_each_location(input, 0, CODE_END, unwind_and_name_inlined);
}

void fuzz_gopclntab(const struct buffer *input)
{
	for_each_location(input, GO_CODE_START, GO_CODE_END, unwind_and_name);
}
