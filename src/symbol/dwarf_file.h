/* Some of the DWARF sections of a file that may be damaged or hostile, opened with libdw. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/elf_file.h"

/* A zeroed one is closed. */
struct dwarf_file {
	Elf *elf; /* its own handle, so that another thread may open it */
	Dwarf *dwarf;
};

/*
 * Reads and unpacks the sections that are named in a list that ends with NULL.
 * The file must outlast the result.
 */
bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *elf,
		     const char *const *sections);
void dwarf_file_close(struct dwarf_file *file);
