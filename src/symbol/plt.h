/* The stubs through which a binary calls into others. They have no symbols of their own. */
#pragma once

#include "symbol/elf_file.h"

struct plt_target {
	char symbol[SYMBOL_NAME_MAX]; /* as the linker has it; empty if there is only a resolver */
	uint64_t resolver;	      /* the address of the function that picks the target */
};

/* False if the address is not in a stub whose target can be told. */
bool plt_find(const struct elf_file *elf, uint64_t address, struct plt_target *out);
