#include "symbol/symtab.h"

#include "base/table.h"
#include "symbol/demangle.h"
#include "symbol/ranges.h"

#define SYMBOLS_PER_STEP 2048
/* Functions, data and all: the rest of a longer table is ignored. */
#define SYMBOLS_MAX (1 << 24)
/* The linker folds identical functions into one, which may then have thousands of names. */
#define ALIASES_MAX 16

struct symtab {
	const struct elf_file *elf;
	GElf_Shdr symbols, strings;
	uint64_t read;
	struct ranges functions;
	struct table names; /* those asked for so far, by their position among the strings */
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
	free(symtab);
}

/* Assembly often leaves out the type. Arm's $x and $d markers have no size, and so drop out. */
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

	for (const GElf_Sym *symbol = symbols; symbol < symbols + count; symbol++)
		if (is_function(symbol))
			ranges_add(&symtab->functions, symbol->st_value & ~thumb_bit,
				   symbol->st_size, symbol->st_name, binding_rank(symbol));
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

name_t symtab_find(struct symtab *symtab, uint64_t address)
{
	struct aliases aliases = { 0 };
	name_t best = NULL;

	ranges_find(&symtab->functions, address, collect_alias, &aliases);
	for (size_t i = 0; i < aliases.count; i++) {
		name_t name = name_at(symtab, aliases.items[i]->name);

		if (name && *name && (!best || is_better_name(name, best)))
			best = name;
	}
	return best;
}
