/* Machine code as text, through Capstone. */
#pragma once

#include "base/name.h"
#include "symbol/elf_file.h"

struct instruction {
	uint64_t address, size;
	name_t text;
};

struct instruction_list {
	VEC_FIELDS(struct instruction);
};

/* Appends a function's instructions. None without Capstone, or unless it is x86 or arm64. */
void disassemble(const struct elf_file *elf, struct extent function, struct instruction_list *out);
void instruction_list_deinit(struct instruction_list *list);
/* Whether this build has Capstone, and its library is installed. */
bool disassembler_is_present(void);
