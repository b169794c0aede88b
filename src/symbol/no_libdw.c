/* What stands in for cfi.c and debug_info.c in a build without libdw. */
#include "symbol/cfi.h"
#include "symbol/debug_info.h"

struct cfi *cfi_open_eh_frame(const struct elf_file *elf UNUSED)
{
	return NULL;
}

struct cfi *cfi_open_debug_frame(const struct elf_file *elf UNUSED)
{
	return NULL;
}

void cfi_destroy(struct cfi *cfi UNUSED)
{
}

bool cfi_find(struct cfi *cfi UNUSED, uint64_t address UNUSED, struct unwind_rule *out UNUSED)
{
	return false;
}

struct debug_info *debug_info_open(const struct elf_file *elf UNUSED)
{
	return NULL;
}

void debug_info_destroy(struct debug_info *info UNUSED)
{
}

bool debug_info_step(struct debug_info *info UNUSED)
{
	return true;
}

void debug_info_inlined(struct debug_info *info UNUSED, uint64_t address UNUSED,
			struct inlined_list *out UNUSED)
{
}

name_t debug_info_line(struct debug_info *info UNUSED, uint64_t address UNUSED, int *line UNUSED)
{
	return NULL;
}
