/*
 * .gopclntab, the table by which Go's runtime names functions and walks stacks, and which stripping
 * therefore leaves in. It is sorted, so nothing is loaded: each look-up reads the file.
 */
#pragma once

#include "base/name.h"
#include "symbol/elf_file.h"
#include "symbol/unwind_rule.h"

struct pclntab;

/* NULL if the file, which must outlast the table, has none. */
struct pclntab *pclntab_open(const struct elf_file *elf);
void pclntab_destroy(struct pclntab *table);
DEFINE_CLEANUP(struct pclntab *, pclntab_destroy)
/* Once a look-up has met damage, all later ones fail. */
bool pclntab_is_damaged(const struct pclntab *table);

/* The function that holds the address, a new reference, and where it lies; or NULL. */
name_t pclntab_function(struct pclntab *table, uint64_t address, struct extent *out);
/* The path of the source file, a new reference, and the line in it; or NULL. */
name_t pclntab_line(struct pclntab *table, uint64_t address, int *number);
/* False if the address is not in Go code. Where the runtime switches stacks there is no rule. */
bool pclntab_unwind(struct pclntab *table, uint64_t address, struct unwind_rule *out);
