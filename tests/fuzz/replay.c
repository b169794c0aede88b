/* Stands in for libFuzzer: runs the target once on each file, and names the file first. */
#include <err.h>
#include <stdio.h>

#include "fuzz.h"
#include "sys/fs.h"

int main(int argc, char **argv)
{
	AUTO_VEC struct buffer input = { 0 };

	for (int i = 1; i < argc; i++) {
		dprintf(1, "%s\n", argv[i]);
		if (sys_read_file(&input, "%s", argv[i]))
			errx(2, "cannot read %s", argv[i]);
		LLVMFuzzerTestOneInput((const uint8_t *)input.items, input.count);
	}
	return 0;
}
