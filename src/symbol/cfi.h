/* Call frame information of x86-64 and arm64 files, parsed by libdw and reduced to rules. */
#pragma once

#include "symbol/elf_file.h"
#include "symbol/unwind_rule.h"

struct cfi;

/* NULL if the file, which must outlast the result, has no such section, or without libdw. */
struct cfi *cfi_open_eh_frame(const struct elf_file *elf);
struct cfi *cfi_open_debug_frame(const struct elf_file *elf);
void cfi_destroy(struct cfi *cfi);
/* False if no entry covers the address. One that is damaged or too odd gives UNWIND_NO_RULE. */
bool cfi_find(struct cfi *cfi, uint64_t address, struct unwind_rule *out);
