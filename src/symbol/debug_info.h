/* From an address to its line of source and its inlined calls, through DWARF. */
#pragma once

#include "base/name.h"
#include "symbol/elf_file.h"

struct inlined_function {
	name_t name;
	name_t declared; /* "parse.h:12:5", which tells two of one name apart; or NULL */
};

struct inlined_list {
	VEC_FIELDS(struct inlined_function);
};

struct debug_info;

/* NULL if the file, which must outlast it, has no line tables, or without libdw. */
struct debug_info *debug_info_open(const struct elf_file *elf);
void debug_info_destroy(struct debug_info *info);
/* Loads for a millisecond or so. True once there is no more, which the calls below wait for. */
bool debug_info_step(struct debug_info *info);
/* Appends new references to the functions that are inlined at the address, outermost first. */
void debug_info_inlined(struct debug_info *info, uint64_t address, struct inlined_list *out);
/* The path of the source file, a new reference; or NULL. */
name_t debug_info_line(struct debug_info *info, uint64_t address, int *line);
