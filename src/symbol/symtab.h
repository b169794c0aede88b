/* The functions of one ELF symbol table. Their names stay in the file until they are wanted. */
#pragma once

#include "base/name.h"
#include "symbol/elf_file.h"

struct symtab;

/* NULL if the file, which must outlast the table, has no section of that type. */
struct symtab *symtab_open(const struct elf_file *elf, GElf_Word type);
void symtab_destroy(struct symtab *symtab);
/* Reads a few thousand symbols. True once there are no more. */
bool symtab_step(struct symtab *symtab);
/* The function that holds the address, demangled and borrowed, and where it lies; or NULL. */
name_t symtab_find(struct symtab *symtab, uint64_t address, struct extent *out);

/* The stubs through which a binary calls into others. They have no symbols of their own. */

struct plt_target {
	char symbol[SYMBOL_NAME_MAX]; /* as the linker has it; empty if there is only a resolver */
	uint64_t resolver;	      /* the address of the function that picks the target */
};

/* False if the address is not in a stub whose target can be told. */
bool plt_find(const struct elf_file *elf, uint64_t address, struct plt_target *out);
