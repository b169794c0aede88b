/* From an address to a line of source, through DWARF. */
#pragma once

#include "base/name.h"
#include "symbol/elf_file.h"

struct source_lines;

/* NULL if the file, which must outlast them, has no line tables, or without libdw. */
struct source_lines *source_lines_open(const struct elf_file *elf);
void source_lines_destroy(struct source_lines *lines);
/* "file.c:12", a new reference; or NULL. */
name_t source_lines_find(struct source_lines *lines, uint64_t address);
