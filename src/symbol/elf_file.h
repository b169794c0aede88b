/* An open ELF file that may be damaged, hostile, or rewritten while it is read. */
#pragma once

#include <gelf.h>

#include "base/vec.h"
#include "symbol/build_id.h"
#include "sys/regular.h"

/* Longer names are cut. */
#define SYMBOL_NAME_MAX 4096

/* A range of the addresses that a file's symbols use. */
struct extent {
	uint64_t start, size;
};

struct elf_file {
	struct regular_file file;
	Elf *elf;
	GElf_Ehdr header;
	struct build_id build_id;
};

/* Each gives NULL unless the file is a program or a shared object. */
struct elf_file *elf_file_open(const char *path, unsigned int regular_flags);
struct elf_file *elf_file_open_vdso(void);
/* What dwz moved out of a debug file: by its path, which may be relative to that, or its id. */
struct elf_file *elf_file_open_shared_debug(const struct elf_file *debug, const char *path,
					    const struct build_id *id);
/* Takes the descriptor, even on failure. */
struct elf_file *elf_file_adopt(struct regular_file file);
void elf_file_close(struct elf_file *elf);
DEFINE_CLEANUP(struct elf_file *, elf_file_close)

/* False once it has been written to, after which nothing read from it can be trusted. */
bool elf_file_is_unchanged(const struct elf_file *elf);
/* Whether an address that symbols use is in an executable segment. */
bool elf_file_is_code(const struct elf_file *elf, uint64_t address);
/* From an offset in the file to the address that symbols use. False outside executable code. */
bool elf_file_address(const struct elf_file *elf, uint64_t offset, uint64_t *out);

/* These find only sections whose content lies within the file. */
bool elf_file_section_at(const struct elf_file *elf, size_t index, GElf_Shdr *out);
bool elf_file_section_named(const struct elf_file *elf, const char *name, GElf_Shdr *out);
bool elf_file_section_typed(const struct elf_file *elf, GElf_Word type, GElf_Shdr *out);

/* Copies bytes from within a section, and returns how many there were. */
size_t elf_file_read(const struct elf_file *elf, const GElf_Shdr *section, uint64_t offset,
		     void *out, size_t size);
/* Copies all of the bytes that are loaded at an address, or returns false. */
bool elf_file_read_at(const struct elf_file *elf, uint64_t address, void *out, size_t size);
/* A string of a string table; empty if there is none. */
void elf_file_string(const struct elf_file *elf, const GElf_Shdr *strings, uint64_t offset,
		     char out[SYMBOL_NAME_MAX]);
/*
 * Up to count entries of a table, from the first, in their 64-bit native form. libelf would read
 * all of a table at once and keep it, which for a large one is neither quick nor small.
 */
size_t elf_file_symbols(const struct elf_file *elf, const GElf_Shdr *table, uint64_t first,
			GElf_Sym *out, size_t count);
size_t elf_file_relocations(const struct elf_file *elf, const GElf_Shdr *table, uint64_t first,
			    GElf_Rela *out, size_t count);
