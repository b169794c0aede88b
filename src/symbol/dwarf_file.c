#include "symbol/dwarf_file.h"

/* libdw holds its sections in memory, unpacked. */
#define DEBUG_BYTES_MAX (UINT64_C(512) << 20)

/* The section's name; NULL if it is not one of DWARF's. */
static const char *debug_name(Elf *elf, Elf_Scn *section, GElf_Shdr *out)
{
	size_t names;

	if (!gelf_getshdr(section, out) || out->sh_type == SHT_NOBITS ||
	    elf_getshdrstrndx(elf, &names))
		return NULL;

	const char *name = elf_strptr(elf, names, out->sh_name);

	return name && strstr(name, "debug_") ? name : NULL;
}

static bool is_listed(const char *const *names, const char *name)
{
	for (; *names; names++)
		if (!strcmp(*names, name))
			return true;
	return false;
}

/* libdw reads every section that has content, so the others lose theirs in this handle. */
static bool choose_sections(Elf *elf, const char *const *wanted)
{
	uint64_t left = DEBUG_BYTES_MAX;
	GElf_Shdr header;
	GElf_Chdr packed;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = debug_name(elf, section, &header);

		if (!name)
			continue;
		if (!is_listed(wanted, name)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
			continue;
		}
		if (header.sh_size > left)
			return false;
		if (gelf_getchdr(section, &packed))
			header.sh_size = packed.ch_size;
		if (header.sh_size > left)
			return false;
		left -= header.sh_size;
	}
	return true;
}

/* libdw 0.188 reads past strings that lack their last NUL. Call this once it has unpacked them. */
static bool strings_are_terminated(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = debug_name(elf, section, &header);

		if (!name ||
		    (strcmp(name, ".debug_str") != 0 && strcmp(name, ".debug_line_str") != 0))
			continue;

		const Elf_Data *data = elf_getdata(section, NULL);

		if (data && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

bool dwarf_file_open(struct dwarf_file *file, const struct elf_file *elf,
		     const char *const *sections)
{
	*file = (struct dwarf_file){ .elf = elf_begin(elf->file.fd, ELF_C_READ, NULL) };
	if (file->elf && elf_file_is_unchanged(elf) && choose_sections(file->elf, sections))
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!file->dwarf || !strings_are_terminated(file->elf)) {
		dwarf_file_close(file);
		return false;
	}
	/* Or libdw would open whatever path .gnu_debugaltlink holds. */
	dwarf_setalt(file->dwarf, file->dwarf);
	return true;
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	*file = (struct dwarf_file){ 0 };
}
