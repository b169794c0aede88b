/*
 * resolve FILE...: for each hexadecimal offset on standard input, prints the function and the
 * source line there in each file.
 */
#include <stdio.h>
#include <sys/stat.h>

#include "symbol/symbolizer.h"

#define BASE UINT64_C(0x10000000)

struct offsets {
	VEC_FIELDS(uint64_t);
};

static void resolve(const char *path, const struct offsets *offsets)
{
	CLEANUP(symbolizer_destroy) struct symbolizer *symbolizer = symbolizer_create(SYMBOLS_LIVE);
	struct stat status = { 0 };

	stat(path, &status);
	symbolizer_map(symbolizer, 0,
		       &(struct mapping){ BASE, UINT32_MAX, .path = path, .inode = status.st_ino });
	vec_foreach (offset, offsets) {
		struct location location = symbolizer_locate(symbolizer, 0, BASE + *offset, false);
		struct symbol_info info = location_describe(location);
		struct source_line line;

		if (location_line(location, &line))
			printf("%s\t%s:%d\n", info.symbol, basename(line.path), line.number);
		else
			printf("%s\t\n", info.symbol);
		source_line_release(&line);
		symbol_info_release(&info);
	}
}

int main(int argc, char **argv)
{
	AUTO_VEC struct offsets offsets = { 0 };
	char text[32];

	while (fgets(text, sizeof(text), stdin))
		vec_push(&offsets, strtoull(text, NULL, 16));
	for (int i = 1; i < argc; i++)
		resolve(argv[i], &offsets);
	return 0;
}
