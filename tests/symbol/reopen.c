/* reopen PID INODE PATH-END: opens a process's file as if a record had given it that inode. */
#include <stdio.h>

#include "symbol/elf_file.h"
#include "symbol/mapping.h"

static void reopen(const struct mapping *mapping, void *context)
{
	char **words = context;
	struct mapping recorded = *mapping;
	AUTO_FREE char *path = xstrndup(mapping->path, mapping_path_length(mapping));

	if (!*words[3] || !strstr(path, words[3]))
		return;
	recorded.path = path;
	recorded.inode = strtoull(words[2], NULL, 10);

	CLEANUP(elf_file_close)
	struct elf_file *elf = mapping_open((pid_t)strtol(words[1], NULL, 10), &recorded);

	puts(elf ? "opened" : "refused");
	*words[3] = '\0';
}

int main(int argc, char **argv)
{
	return argc != 4 || !mappings_of_process((pid_t)strtol(argv[1], NULL, 10), reopen, argv);
}
