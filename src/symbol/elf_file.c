#include "symbol/elf_file.h"

#include <sys/param.h>

#include "sys/fs.h"

/* Far above what linkers make, and low enough that a hostile file costs little. */
#define SECTIONS_MAX 4096
#define SEGMENTS_MAX 256
#define SECTION_NAMES_MAX (1 << 20)
#define NOTE_BYTES_MAX 4096

/* libelf allocates for every section on opening, and a count of 0 stands for up to 2^32. */
static bool has_few_sections(const struct regular_file *file)
{
	union {
		unsigned char ident[EI_NIDENT];
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (sys_regular_read(file, &header, sizeof(header), 0) != sizeof(header))
		return false;
	if (header.ident[EI_CLASS] == ELFCLASS32)
		return header.narrow.e_shnum || !header.narrow.e_shoff;
	return header.wide.e_shnum || !header.wide.e_shoff;
}

static bool is_sound(const struct elf_file *elf)
{
	const GElf_Ehdr *header = &elf->header;
	GElf_Shdr names;

	if (header->e_shnum > SECTIONS_MAX || header->e_phnum > SEGMENTS_MAX)
		return false;
	return !header->e_shnum ||
	       (elf_file_section_at(elf, header->e_shstrndx, &names) &&
		names.sh_size <= SECTION_NAMES_MAX && !(names.sh_flags & SHF_COMPRESSED));
}

static void read_notes(struct elf_file *elf, uint64_t offset, uint64_t size)
{
	if (elf->build_id.size || offset > elf->file.size)
		return;

	const Elf_Data *notes = elf_getdata_rawchunk(elf->elf, (int64_t)offset,
						     MIN(size, NOTE_BYTES_MAX), ELF_T_NHDR);

	if (notes)
		elf->build_id = build_id_from_notes(notes->d_buf, notes->d_size);
}

/* A debug file's segments may point nowhere, and a stripped file may have no sections. */
static void find_build_id(struct elf_file *elf)
{
	GElf_Shdr section;
	GElf_Phdr segment;

	if (elf_file_section_named(elf, ".note.gnu.build-id", &section))
		read_notes(elf, section.sh_offset, section.sh_size);
	for (int i = 0; i < elf->header.e_phnum; i++)
		if (gelf_getphdr(elf->elf, i, &segment) && segment.p_type == PT_NOTE)
			read_notes(elf, segment.p_offset, segment.p_filesz);
}

static struct elf_file *adopt_any(struct regular_file file)
{
	CLEANUP(elf_file_close) struct elf_file *elf = xcalloc(1, sizeof(*elf));

	elf->file = file;
	if (!file.size || !has_few_sections(&file))
		return NULL;
	elf_version(EV_CURRENT);
	elf->elf = elf_begin(file.fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(elf->elf, &elf->header) || !is_sound(elf))
		return NULL;
	find_build_id(elf);
	return steal(elf);
}

struct elf_file *elf_file_adopt(struct regular_file file)
{
	CLEANUP(elf_file_close) struct elf_file *elf = adopt_any(file);

	return elf && (elf->header.e_type == ET_EXEC || elf->header.e_type == ET_DYN) ? steal(elf)
										      : NULL;
}

struct elf_file *elf_file_open_shared_debug(const struct elf_file *debug, const char *path,
					    const struct build_id *id)
{
	AUTO_STRING_LIST struct string_list paths = { 0 };
	AUTO_VEC struct buffer own = { 0 };
	AUTO_FREE char *by_id = build_id_path(id);
	struct regular_file file;

	if (*path != '/' && !sys_read_link(&own, "/proc/self/fd/%d", debug->file.fd))
		own.count = (size_t)(basename(own.items) - own.items);
	vec_push(&paths, xasprintf("%.*s%s", (int)own.count, buffer_text(&own), path));
	vec_push(&paths, xasprintf("/usr/lib/debug/.build-id/%s.debug", by_id));
	vec_foreach (candidate, &paths) {
		struct elf_file *elf =
			sys_regular_open(&file, *candidate, 0) ? NULL : adopt_any(file);

		if (elf && build_id_equal(&elf->build_id, id))
			return elf;
		elf_file_close(elf);
	}
	return NULL;
}

struct elf_file *elf_file_open(const char *path, unsigned int regular_flags)
{
	struct regular_file file;

	return sys_regular_open(&file, path, regular_flags) ? NULL : elf_file_adopt(file);
}

struct elf_file *elf_file_open_vdso(void)
{
	struct regular_file file;

	return sys_regular_open_vdso(&file) ? NULL : elf_file_adopt(file);
}

void elf_file_close(struct elf_file *elf)
{
	if (!elf)
		return;
	elf_end(elf->elf);
	sys_regular_close(&elf->file);
	free(elf);
}

bool elf_file_is_unchanged(const struct elf_file *elf)
{
	struct regular_file now = sys_regular_status(&elf->file);

	return now.size == elf->file.size && now.modified_ns == elf->file.modified_ns;
}

bool elf_file_is_code(const struct elf_file *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; i < elf->header.e_phnum; i++)
		if (gelf_getphdr(elf->elf, i, &segment) && segment.p_type == PT_LOAD &&
		    (segment.p_flags & PF_X) && address - segment.p_vaddr < segment.p_filesz)
			return true;
	return false;
}

bool elf_file_address(const struct elf_file *elf, uint64_t offset, uint64_t *out)
{
	GElf_Phdr segment;

	for (int i = 0; i < elf->header.e_phnum; i++) {
		if (gelf_getphdr(elf->elf, i, &segment) && segment.p_type == PT_LOAD &&
		    (segment.p_flags & PF_X) && offset - segment.p_offset < segment.p_filesz) {
			*out = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_file_section_at(const struct elf_file *elf, size_t index, GElf_Shdr *out)
{
	return gelf_getshdr(elf_getscn(elf->elf, index), out) && out->sh_type != SHT_NOBITS &&
	       out->sh_offset <= elf->file.size && out->sh_size <= elf->file.size - out->sh_offset;
}

bool elf_file_section_named(const struct elf_file *elf, const char *name, GElf_Shdr *out)
{
	for (size_t i = 1; i < elf->header.e_shnum; i++) {
		if (!elf_file_section_at(elf, i, out))
			continue;

		const char *found = elf_strptr(elf->elf, elf->header.e_shstrndx, out->sh_name);

		if (found && strcmp(found, name) == 0)
			return true;
	}
	return false;
}

bool elf_file_section_typed(const struct elf_file *elf, GElf_Word type, GElf_Shdr *out)
{
	for (size_t i = 1; i < elf->header.e_shnum; i++)
		if (elf_file_section_at(elf, i, out) && out->sh_type == type)
			return true;
	return false;
}

size_t elf_file_read(const struct elf_file *elf, const GElf_Shdr *section, uint64_t offset,
		     void *out, size_t size)
{
	if (offset >= section->sh_size)
		return 0;

	ssize_t length = sys_regular_read(&elf->file, out, MIN(size, section->sh_size - offset),
					  section->sh_offset + offset);

	return length < 0 ? 0 : (size_t)length;
}

bool elf_file_read_at(const struct elf_file *elf, uint64_t address, void *out, size_t size)
{
	GElf_Phdr segment;

	for (int i = 0; i < elf->header.e_phnum; i++) {
		if (!gelf_getphdr(elf->elf, i, &segment) || segment.p_type != PT_LOAD)
			continue;

		uint64_t within = address - segment.p_vaddr;

		if (within < segment.p_filesz && size <= segment.p_filesz - within)
			return sys_regular_read(&elf->file, out, size, segment.p_offset + within) ==
			       (ssize_t)size;
	}
	return false;
}

void elf_file_string(const struct elf_file *elf, const GElf_Shdr *strings, uint64_t offset,
		     char out[SYMBOL_NAME_MAX])
{
	out[elf_file_read(elf, strings, offset, out, SYMBOL_NAME_MAX - 1)] = '\0';
}

/* Leaves the entries in the file's class, but in native byte order. */
static size_t read_entries(const struct elf_file *elf, const GElf_Shdr *table, Elf_Type type,
			   uint64_t first, void *out, size_t count)
{
	size_t size = gelf_fsize(elf->elf, type, 1, EV_CURRENT);

	count = size ? elf_file_read(elf, table, first * size, out, count * size) / size : 0;

	Elf_Data data = {
		.d_buf = out, .d_type = type, .d_size = count * size, .d_version = EV_CURRENT
	};

	return gelf_xlatetom(elf->elf, &data, &data, elf->header.e_ident[EI_DATA]) ? count : 0;
}

static bool is_narrow(const struct elf_file *elf)
{
	return elf->header.e_ident[EI_CLASS] == ELFCLASS32;
}

/* Entries are widened in place, from the last, so that none is overwritten before its turn. */
size_t elf_file_symbols(const struct elf_file *elf, const GElf_Shdr *table, uint64_t first,
			GElf_Sym *out, size_t count)
{
	count = read_entries(elf, table, ELF_T_SYM, first, out, count);
	for (size_t i = is_narrow(elf) ? count : 0; i--;) {
		Elf32_Sym entry;

		memcpy(&entry, (char *)out + i * sizeof(entry), sizeof(entry));
		out[i] = (GElf_Sym){ .st_name = entry.st_name,
				     .st_info = entry.st_info,
				     .st_shndx = entry.st_shndx,
				     .st_value = entry.st_value,
				     .st_size = entry.st_size };
	}
	return count;
}

size_t elf_file_relocations(const struct elf_file *elf, const GElf_Shdr *table, uint64_t first,
			    GElf_Rela *out, size_t count)
{
	Elf_Type type = table->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL;
	size_t size = gelf_fsize(elf->elf, type, 1, EV_CURRENT);

	count = read_entries(elf, table, type, first, out, count);
	for (size_t i = size < sizeof(*out) ? count : 0; i--;) {
		union {
			GElf_Rela wide;
			Elf32_Rela narrow;
		} entry = { 0 };

		memcpy(&entry, (char *)out + i * size, size);
		out[i] = entry.wide;
		if (is_narrow(elf))
			out[i] = (GElf_Rela){ entry.narrow.r_offset,
					      GELF_R_INFO(ELF32_R_SYM(entry.narrow.r_info), 0),
					      entry.narrow.r_addend };
	}
	return count;
}
