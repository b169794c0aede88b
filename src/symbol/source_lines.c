#include "symbol/source_lines.h"

#ifdef HAVE_DW

#include <elfutils/libdw.h>

/* libdw holds every debug section in memory, unpacked. */
#define DEBUG_BYTES_MAX (UINT64_C(512) << 20)

struct source_lines {
	Dwarf *dwarf;
	Dwarf_Die unit; /* the last that matched: a function's addresses come together */
	bool has_unit;
};

/* The name of a section of DWARF; NULL for any other. */
static const char *debug_section(const struct elf_file *elf, size_t index, GElf_Shdr *out)
{
	if (!elf_file_section_at(elf, index, out))
		return NULL;

	const char *name = elf_strptr(elf->elf, elf->header.e_shstrndx, out->sh_name);

	return name && strstr(name, "debug_") ? name : NULL;
}

static bool fits_in_memory(const struct elf_file *elf)
{
	uint64_t left = DEBUG_BYTES_MAX;
	GElf_Shdr section;
	GElf_Chdr packed;

	for (size_t i = 1; i < elf->header.e_shnum; i++) {
		const char *name = debug_section(elf, i, &section);

		if (!name)
			continue;

		uint64_t size = section.sh_size;

		/* The obsolete .zdebug sections do not declare their size in a header. */
		if (size > left || strstr(name, "zdebug_"))
			return false;
		if (gelf_getchdr(elf_getscn(elf->elf, i), &packed))
			size = packed.ch_size;
		if (size > left)
			return false;
		left -= size;
	}
	return true;
}

/* libdw 0.188 reads past strings that lack their last NUL. Call this once it has unpacked them. */
static bool strings_are_terminated(const struct elf_file *elf)
{
	GElf_Shdr section;

	for (size_t i = 1; i < elf->header.e_shnum; i++) {
		const char *name = debug_section(elf, i, &section);

		if (!name || !strstr(name, "_str") || strstr(name, "_str_offsets"))
			continue;

		const Elf_Data *data = elf_getdata(elf_getscn(elf->elf, i), NULL);

		if (data && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

struct source_lines *source_lines_open(const struct elf_file *elf)
{
	GElf_Shdr section;

	if (!elf_file_section_named(elf, ".debug_line", &section) || !elf_file_is_unchanged(elf) ||
	    !fits_in_memory(elf))
		return NULL;

	Dwarf *dwarf = dwarf_begin_elf(elf->elf, DWARF_C_READ, NULL);

	if (!dwarf || !strings_are_terminated(elf)) {
		dwarf_end(dwarf);
		return NULL;
	}
	/* Or libdw would open whatever path .gnu_debugaltlink holds. Line tables do not need it. */
	dwarf_setalt(dwarf, dwarf);

	struct source_lines *lines = xcalloc(1, sizeof(*lines));

	lines->dwarf = dwarf;
	return lines;
}

void source_lines_destroy(struct source_lines *lines)
{
	if (lines)
		dwarf_end(lines->dwarf);
	free(lines);
}

static bool find_unit(struct source_lines *lines, uint64_t address)
{
	Dwarf_Off next;
	size_t header;

	if (lines->has_unit && dwarf_haspc(&lines->unit, address) > 0)
		return true;
	if (dwarf_addrdie(lines->dwarf, address, &lines->unit))
		return true;
	/* That index is optional, and clang writes none. */
	for (Dwarf_Off at = 0; !dwarf_nextcu(lines->dwarf, at, &next, &header, NULL, NULL, NULL);
	     at = next)
		if (dwarf_offdie(lines->dwarf, at + header, &lines->unit) &&
		    dwarf_haspc(&lines->unit, address) > 0)
			return true;
	return false;
}

name_t source_lines_find(struct source_lines *lines, uint64_t address)
{
	lines->has_unit = find_unit(lines, address);

	Dwarf_Line *line = lines->has_unit ? dwarf_getsrc_die(&lines->unit, address) : NULL;
	const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;

	if (!file || dwarf_lineno(line, &number) || number <= 0)
		return NULL;
	return name_printf("%s:%d", basename(file), number);
}

#else

struct source_lines *source_lines_open(const struct elf_file *elf UNUSED)
{
	return NULL;
}

void source_lines_destroy(struct source_lines *lines UNUSED)
{
}

name_t source_lines_find(struct source_lines *lines UNUSED, uint64_t address UNUSED)
{
	return NULL;
}

#endif
