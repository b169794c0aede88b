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
/* The function that holds the address, demangled and borrowed; or NULL. */
name_t symtab_find(struct symtab *symtab, uint64_t address);
