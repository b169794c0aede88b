#include "symbol/symtab.h"

#include <endian.h>
#include <sys/param.h>

#include "base/table.h"
#include "base/text.h"
#include "symbol/demangle.h"
#include "symbol/ranges.h"

#define SYMBOLS_PER_STEP 2048
/* Functions, data and all: the rest of a longer table is ignored. */
#define SYMBOLS_MAX (1 << 24)
/* The linker folds identical functions into one, which may then have thousands of names. */
#define ALIASES_MAX 16
/* How many of Arm's markers may lie between an address and its label. */
#define MARKERS_MAX 64
#define RELOCATIONS_PER_READ 1024
#define RELOCATIONS_MAX (1 << 21)

#define X86_STUB_SIZE 16
#define X86_SHORT_STUB_SIZE 8
#define X86_JUMP_SIZE 6

#define ARM64_BTI_C 0xd503245f
#define ARM64_STUB_WORDS 6
#define ARM64_PAGE_SHIFT 12

struct symtab {
	const struct elf_file *elf;
	GElf_Shdr symbols, strings;
	uint64_t read;
	struct ranges functions;
	struct ranges labels; /* symbols without a size, as one byte each */
	struct table names;   /* those asked for so far, by their position among the strings */
};

struct aliases {
	const struct range *items[ALIASES_MAX];
	size_t count;
};

struct symtab *symtab_open(const struct elf_file *elf, GElf_Word type)
{
	AUTO_FREE struct symtab *symtab = xcalloc(1, sizeof(*symtab));

	symtab->elf = elf;
	if (!elf_file_section_typed(elf, type, &symtab->symbols) ||
	    !elf_file_section_at(elf, symtab->symbols.sh_link, &symtab->strings))
		return NULL;
	return steal(symtab);
}

void symtab_destroy(struct symtab *symtab)
{
	if (!symtab)
		return;
	table_foreach (name_t, name, &symtab->names)
		name_unref(name);
	table_deinit(&symtab->names);
	ranges_deinit(&symtab->functions);
	ranges_deinit(&symtab->labels);
	free(symtab);
}

/* Assembly often leaves out the type. */
static bool is_function(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS && symbol->st_name &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
}

static unsigned int binding_rank(const GElf_Sym *symbol)
{
	int binding = GELF_ST_BIND(symbol->st_info);

	return binding == STB_WEAK ? 0 : binding == STB_LOCAL ? 1 : 2;
}

bool symtab_step(struct symtab *symtab)
{
	GElf_Sym symbols[SYMBOLS_PER_STEP];
	size_t count = elf_file_symbols(symtab->elf, &symtab->symbols, symtab->read, symbols,
					SYMBOLS_PER_STEP);
	uint64_t thumb_bit = symtab->elf->header.e_machine == EM_ARM;

	for (const GElf_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
		uint64_t start = symbol->st_value & ~thumb_bit;

		if (!is_function(symbol))
			continue;
		/* A label ends at the next symbol, and .dynsym lacks most of those. */
		if (symbol->st_size)
			ranges_add(&symtab->functions, start, symbol->st_size, symbol->st_name,
				   binding_rank(symbol));
		else if (symtab->symbols.sh_type == SHT_SYMTAB)
			ranges_add(&symtab->labels, start, 1, symbol->st_name,
				   binding_rank(symbol));
	}
	symtab->read += count;
	return count < SYMBOLS_PER_STEP || symtab->read >= SYMBOLS_MAX;
}

/* Keeps the innermost functions, and of those the best bound. */
static void collect_alias(const struct range *range, void *context)
{
	struct aliases *aliases = context;
	const struct range *best = aliases->count ? aliases->items[0] : range;

	if (range->start > best->start || (range->start == best->start && range->rank > best->rank))
		aliases->count = 0;
	else if (range->start < best->start || range->rank < best->rank)
		return;
	if (aliases->count < ALIASES_MAX)
		aliases->items[aliases->count++] = range;
}

static name_t name_at(struct symtab *symtab, uint32_t position)
{
	name_t name = table_get(&symtab->names, position);
	char raw[SYMBOL_NAME_MAX];

	if (name || !elf_file_is_unchanged(symtab->elf))
		return name;
	elf_file_string(symtab->elf, &symtab->strings, position, raw);
	name = demangle(raw);
	table_add(&symtab->names, position, (void *)name);
	return name;
}

/* The choice that perf makes, so that the two agree: "read" over "__read", then the longer. */
static bool is_better_name(name_t name, name_t best)
{
	size_t underscores = strspn(name, "_"), best_underscores = strspn(best, "_");

	if (underscores != best_underscores)
		return underscores < best_underscores;
	return strlen(name) > strlen(best);
}

/* "$x" and "$d" mark code and data on Arm and RISC-V, and ".L" is the assembler's own. */
static bool is_marker(name_t name)
{
	return *name == '$' || starts_with(name, ".L");
}

static name_t find_best(struct symtab *symtab, struct ranges *ranges, uint64_t address,
			struct extent *out)
{
	struct aliases aliases = { 0 };
	name_t best = NULL;

	ranges_find(ranges, address, collect_alias, &aliases);
	for (size_t i = 0; i < aliases.count; i++) {
		name_t name = name_at(symtab, aliases.items[i]->name);

		if (name && *name && !(ranges == &symtab->labels && is_marker(name)) &&
		    (!best || is_better_name(name, best))) {
			best = name;
			*out = (struct extent){ aliases.items[i]->start, aliases.items[i]->size };
		}
	}
	return best;
}

/* A debug file's sections have no content, but they do have addresses. */
static struct extent find_code_section(const struct elf_file *elf, uint64_t address)
{
	GElf_Shdr section;

	for (size_t i = 1; i < elf->header.e_shnum; i++)
		if (gelf_getshdr(elf_getscn(elf->elf, i), &section) &&
		    section.sh_flags & SHF_EXECINSTR && address - section.sh_addr < section.sh_size)
			return (struct extent){ section.sh_addr, section.sh_size };
	return (struct extent){ 0 };
}

/* Where the label that covers the address ends: at the next function or label, or at the limit. */
static uint64_t label_end(struct symtab *symtab, uint64_t address, uint64_t limit)
{
	uint64_t end = MIN(limit, ranges_next_start(&symtab->functions, address));

	for (int i = 0; i < MARKERS_MAX; i++) {
		address = ranges_next_start(&symtab->labels, address);
		if (address >= end ||
		    find_best(symtab, &symtab->labels, address, &(struct extent){ 0 }))
			break;
	}
	return MIN(address, end);
}

/* A symbol without a size, outside any function, reaches to the next symbol of its section. */
static name_t find_label(struct symtab *symtab, uint64_t address, struct extent *out)
{
	const struct range *function = ranges_find_last(&symtab->functions, address);
	const struct range *label = ranges_find_last(&symtab->labels, address);
	struct extent section = find_code_section(symtab->elf, address);
	uint64_t lowest = MAX(section.start, function ? function->start + function->size : 0);

	for (int i = 0; section.size && label && label->start >= lowest && i < MARKERS_MAX; i++) {
		name_t name = find_best(symtab, &symtab->labels, label->start, out);

		if (name) {
			out->size = label_end(symtab, address, section.start + section.size) -
				    out->start;
			return name;
		}
		label = label->start ? ranges_find_last(&symtab->labels, label->start - 1) : NULL;
	}
	return NULL;
}

name_t symtab_find(struct symtab *symtab, uint64_t address, struct extent *out)
{
	name_t name = find_best(symtab, &symtab->functions, address, out);

	return name || !symtab->labels.count ? name : find_label(symtab, address, out);
}

/* Where stubs are not decoded, they are taken to follow a header in their relocations' order. */
static const struct {
	GElf_Half machine;
	unsigned char header, stub;
} layouts[] = {
	{ EM_386, 16, 16 },
	{ EM_ARM, 20, 12 },
	{ EM_RISCV, 32, 16 },
	{ EM_S390, 32, 32 },
};

static uint32_t read_word(const struct elf_file *elf, const GElf_Shdr *plt, uint64_t offset)
{
	uint32_t word = 0;

	elf_file_read(elf, plt, offset, &word, sizeof(word));
	return le32toh(word);
}

/* "jmp *slot(%rip)", perhaps after endbr64, a bnd prefix or the load of an index. */
static uint64_t x86_slot(const struct elf_file *elf, const GElf_Shdr *plt, uint64_t offset)
{
	static const unsigned char jump_positions[] = { 0, 1, 4, 5, 6, 10 };
	uint64_t size = plt->sh_entsize == X86_SHORT_STUB_SIZE || plt->sh_addralign == 8
				? X86_SHORT_STUB_SIZE
				: X86_STUB_SIZE;
	uint64_t stub = offset - offset % size;

	for (size_t i = 0; i < ARRAY_SIZE(jump_positions); i++) {
		uint64_t jump = stub + jump_positions[i], next = jump + X86_JUMP_SIZE;

		if (next <= stub + size && (read_word(elf, plt, jump) & 0xffff) == 0x25ff)
			return plt->sh_addr + next +
			       (uint64_t)(int32_t)read_word(elf, plt, jump + 2);
	}
	return 0;
}

/* "adrp x16, page; ldr x17, [x16, #offset]", perhaps after "bti c". */
static uint64_t arm64_slot(const struct elf_file *elf, const GElf_Shdr *plt, uint64_t offset)
{
	offset -= offset % 4;
	if (read_word(elf, plt, offset) == ARM64_BTI_C)
		offset += 4;
	for (int i = 0; i < ARM64_STUB_WORDS; i++, offset -= 4) {
		uint32_t adrp = read_word(elf, plt, offset), ldr = read_word(elf, plt, offset + 4);

		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;

		uint64_t sign = 1 << 20;
		uint64_t pages = (((adrp >> 3 & 0x1ffffc) | (adrp >> 29 & 3)) ^ sign) - sign;
		uint64_t page = ((plt->sh_addr + offset) >> ARM64_PAGE_SHIFT) + pages;

		return (page << ARM64_PAGE_SHIFT) + (ldr >> 10 & 0xfff) * sizeof(uint64_t);
	}
	return 0;
}

static bool describe(const struct elf_file *elf, const GElf_Shdr *table,
		     const GElf_Rela *relocation, struct plt_target *out)
{
	uint64_t index = GELF_R_SYM(relocation->r_info);
	GElf_Shdr symbols, strings;
	GElf_Sym symbol;

	out->symbol[0] = '\0';
	out->resolver = (uint64_t)relocation->r_addend;
	if (!index)
		return out->resolver;
	if (elf_file_section_at(elf, table->sh_link, &symbols) &&
	    elf_file_section_at(elf, symbols.sh_link, &strings) &&
	    elf_file_symbols(elf, &symbols, index, &symbol, 1))
		elf_file_string(elf, &strings, symbol.st_name, out->symbol);
	return out->symbol[0];
}

static bool find_by_slot(const struct elf_file *elf, const char *table_name, uint64_t slot,
			 struct plt_target *out)
{
	GElf_Rela some[RELOCATIONS_PER_READ];
	GElf_Shdr table;
	size_t count = RELOCATIONS_PER_READ;

	if (!elf_file_section_named(elf, table_name, &table))
		return false;
	for (uint64_t first = 0; count && first < RELOCATIONS_MAX; first += count) {
		count = elf_file_relocations(elf, &table, first, some, RELOCATIONS_PER_READ);
		for (size_t i = 0; i < count; i++)
			if (some[i].r_offset == slot)
				return describe(elf, &table, &some[i], out);
	}
	return false;
}

static bool find_by_position(const struct elf_file *elf, const GElf_Shdr *plt, uint64_t offset,
			     struct plt_target *out)
{
	GElf_Rela relocation;
	GElf_Shdr table;

	if (!(elf_file_section_named(elf, ".rela.plt", &table) ||
	      elf_file_section_named(elf, ".rel.plt", &table)) ||
	    !table.sh_entsize)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		uint64_t header = layouts[i].header, stub = layouts[i].stub;

		if (layouts[i].machine == elf->header.e_machine && offset >= header &&
		    plt->sh_size == header + table.sh_size / table.sh_entsize * stub)
			return elf_file_relocations(elf, &table, (offset - header) / stub,
						    &relocation, 1) &&
			       describe(elf, &table, &relocation, out);
	}
	return false;
}

static bool find_in_section(const struct elf_file *elf, const GElf_Shdr *plt, uint64_t offset,
			    struct plt_target *out)
{
	uint64_t slot;

	if (elf->header.e_machine == EM_X86_64)
		slot = x86_slot(elf, plt, offset);
	else if (elf->header.e_machine == EM_AARCH64)
		slot = arm64_slot(elf, plt, offset);
	else
		return find_by_position(elf, plt, offset, out);
	return slot && (find_by_slot(elf, ".rela.plt", slot, out) ||
			find_by_slot(elf, ".rela.dyn", slot, out));
}

bool plt_find(const struct elf_file *elf, uint64_t address, struct plt_target *out)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr plt;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (elf_file_section_named(elf, sections[i], &plt) &&
		    address - plt.sh_addr < plt.sh_size)
			return elf_file_is_unchanged(elf) &&
			       find_in_section(elf, &plt, address - plt.sh_addr, out);
	return false;
}
