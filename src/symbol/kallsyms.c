#include "symbol/kallsyms.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "symbol/line_reader.h"
#include "symbol/ranges.h"

/* Symbols have no sizes. A gap wider than this lies between two regions of code. */
#define FUNCTION_SIZE_MAX (256 << 10)
/* Regions are at least a page apart, so the last function of one may be given that much. */
#define REGION_GAP 4096
/* Some architectures start the list with per-CPU offsets, of which a few are 0. */
#define ZEROS_WHEN_HIDDEN 64

struct entry {
	uint64_t address;
	uint32_t name;	/* a position among the names; 0, the empty name, for data */
	uint16_t owner; /* counts from 1; 0 for the kernel proper */
	bool is_code;	/* otherwise it only ends the function before it */
};

struct kallsyms {
	struct line_reader reader;
	VEC(struct entry) entries;
	struct buffer names;
	struct string_list owners;
	size_t zeros;
	bool unsorted;
};

struct kallsyms *kallsyms_open(const char *path)
{
	struct kallsyms *symbols = xcalloc(1, sizeof(*symbols));

	sys_regular_open(&symbols->reader.file, path, REGULAR_PRIVILEGED);
	buffer_add(&symbols->names, "", 1);
	return symbols;
}

void kallsyms_destroy(struct kallsyms *symbols)
{
	if (!symbols)
		return;
	line_reader_close(&symbols->reader);
	vec_free(&symbols->entries);
	vec_free(&symbols->names);
	string_list_deinit(&symbols->owners);
	free(symbols);
}

/* An owner's symbols are listed together. */
static uint16_t number_owner(struct kallsyms *symbols, const char *owner)
{
	struct string_list *owners = &symbols->owners;

	if (!owner)
		return 0;
	if (!owners->count || strcmp(owners->items[owners->count - 1], owner) != 0)
		vec_push(owners, xstrdup(owner));
	return (uint16_t)MIN(owners->count, UINT16_MAX);
}

static void add_entry(struct kallsyms *symbols, struct entry entry)
{
	size_t count = symbols->entries.count;
	const struct entry *last = count ? &symbols->entries.items[count - 1] : NULL;

	/* The kernel proper is in order, so one entry marks the whole of a stretch of data. */
	if (!entry.name && !entry.owner && last &&
	    (!last->is_code || last->address == entry.address))
		return;
	if (last && entry.address < last->address)
		symbols->unsorted = true;
	vec_push(&symbols->entries, entry);
}

/* "ffffffffc0401000 t ext4_open\t[ext4]" */
static void parse_line(char *line, uint64_t position UNUSED, void *context)
{
	struct kallsyms *symbols = context;
	struct entry entry = { .address = strtoull(line, &line, 16) };

	symbols->zeros += !entry.address;
	if (!entry.address || strnlen(line, 4) < 4)
		return;

	bool is_text = strchr("tTwW", line[1]);
	char *owner = line + 3;
	const char *name = strsep(&owner, "\t");

	/* Arm's markers, and the padding before each function, which would double the list. */
	if (name[0] == '$' || starts_with(name, "__pfx_"))
		return;

	bool is_end = strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0;

	entry.owner = number_owner(symbols, owner);
	entry.is_code = is_text && !is_end;
	if (is_text || is_end) {
		entry.name = (uint32_t)symbols->names.count;
		buffer_add(&symbols->names, name, strlen(name) + 1);
	}
	add_entry(symbols, entry);
}

/* Aliases keep the list's order; as in perf, the last of them names the function. */
static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->name, b->name);
}

bool kallsyms_step(struct kallsyms *symbols)
{
	if (symbols->reader.file.fd < 0)
		return true;
	if (!line_reader_step(&symbols->reader, parse_line, symbols) &&
	    (symbols->entries.count || symbols->zeros < ZEROS_WHEN_HIDDEN))
		return false;
	line_reader_close(&symbols->reader);
	if (symbols->unsorted)
		vec_sort(&symbols->entries, compare_entries);
	return true;
}

bool kallsyms_is_hidden(const struct kallsyms *symbols)
{
	return !symbols->entries.count;
}

bool kallsyms_hides_addresses(void)
{
	CLEANUP(kallsyms_destroy) struct kallsyms *symbols = kallsyms_open(KALLSYMS_PATH);

	while (!kallsyms_step(symbols) && kallsyms_is_hidden(symbols))
		continue;
	return kallsyms_is_hidden(symbols);
}

static uint64_t size_of(const struct kallsyms *symbols, size_t index)
{
	const struct entry *entry = &symbols->entries.items[index], *next = entry + 1;

	if (index + 1 < symbols->entries.count && next->owner == entry->owner &&
	    next->address - entry->address <= FUNCTION_SIZE_MAX)
		return next->address - entry->address;
	return REGION_GAP;
}

bool kallsyms_find(const struct kallsyms *symbols, uint64_t address, struct kernel_function *out)
{
	const struct entry *entries = symbols->entries.items;
	size_t after = count_at_most(entries, symbols->entries.count, sizeof(*entries), address);

	if (!after)
		return false;

	const struct entry *entry = &entries[after - 1];

	if (!entry->is_code || address - entry->address >= size_of(symbols, after - 1))
		return false;
	out->start = entry->address;
	out->name = symbols->names.items + entry->name;
	out->owner = entry->owner ? symbols->owners.items[entry->owner - 1] : NULL;
	return true;
}

uint64_t kallsyms_address(const struct kallsyms *symbols, const char *name)
{
	vec_foreach (entry, &symbols->entries)
		if (entry->name && strcmp(symbols->names.items + entry->name, name) == 0)
			return entry->address;
	return 0;
}
