/* .gnu_debugdata: an xz-packed ELF file with the functions that .dynsym lacks. */
#pragma once

#include "symbol/elf_file.h"

struct minidebug;

/* NULL if the binary, which must outlast it, has no such section, or without liblzma. */
struct minidebug *minidebug_start(const struct elf_file *binary);
void minidebug_destroy(struct minidebug *packed);
/* Unpacks a little. True when that is over; *out, which the caller owns, may then be NULL. */
bool minidebug_step(struct minidebug *packed, struct elf_file **out);
