/* Executable mappings, and those that exist now, which no record will announce. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "symbol/build_id.h"
#include "sys/regular.h"

/* The pid that a recording gives the maps of the kernel and its modules. */
#define KERNEL_PID (-1)
/* In a map, the name of a symbol follows, whose address is the map's offset. */
#define KERNEL_PATH "[kernel.kallsyms]"
#define VDSO_PATH "[vdso]"

/* As an MMAP or MMAP2 record has it. What is unknown is zero. */
struct mapping {
	uint64_t start, length, offset;
	const char *path;
	uint32_t major, minor;
	uint64_t inode;
	uint64_t generation;
	struct build_id build_id;
	uint64_t time_ns; /* when a live process made it, by sys_now_ns */
};

typedef void mapping_fn(const struct mapping *mapping, void *context);

/*
 * Calls back for each executable mapping in /proc/PID/maps. False if that cannot be read. A copy
 * that has taken the place of the program's text is given as a mapping of the program.
 */
bool mappings_of_process(pid_t pid, mapping_fn *each, void *context);
/* A number that is cheap to read, and changes when the process maps or unmaps code. */
uint64_t mappings_code_size(pid_t pid);
/*
 * Calls back for the kernel and its modules, with their build ids, unless addresses are hidden. The
 * kernel's length is 0: finding its end takes all of its symbols.
 */
void mappings_of_kernel(mapping_fn *each, void *context);
/* Only the modules, with paths such as "[ext4]". */
void mappings_of_modules(mapping_fn *each, void *context);

struct elf_file;

/* The very file that a live process mapped, even if deleted or in another namespace; or NULL. */
struct elf_file *mapping_open(pid_t pid, const struct mapping *mapping);
/* The same for a file of any format. False, and closed, if it is out of reach. */
bool mapping_open_file(pid_t pid, const struct mapping *mapping, struct regular_file *out);
/* Whether the file at its path has its inode, but has changed since its time. */
bool mapping_was_overwritten(const struct mapping *mapping);
bool mapping_is_anonymous(const struct mapping *mapping);
/* Anonymous memory or a file without a name, which is where loaders put code for huge pages. */
bool mapping_may_be_copy(const struct mapping *mapping);
/* The path's length without the " (deleted)" that the kernel may have added. */
size_t mapping_path_length(const struct mapping *mapping);
