#include "symbol/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>

#include "base/buffer.h"
#include "base/table.h"
#include "base/text.h"
#include "base/units.h"
#include "symbol/demangle.h"
#include "symbol/dwarf_file.h"
#include "symbol/ranges.h"

#define UNITS_PER_STEP 64
/* Of namespaces, blocks and inlined calls within each other. */
#define NESTING_MAX 128
/* What one unit or function may take, as damaged entries can refer to each other in a circle. */
#define ENTRIES_MAX (1 << 22)
/* From a call to a definition, and from that to a declaration. */
#define REFERENCES_MAX 8

/* One of the address ranges of an entry. */
struct entry_range {
	uint64_t start, end;
	Dwarf_Off entry;
};

/*
 * The functions of a unit, by address; or the inlined calls of a function, each before those
 * within it. It is made when an address first falls there.
 */
struct entry_index {
	VEC_FIELDS(struct entry_range);
	size_t visited;
};

struct debug_info {
	const struct elf_file *elf;
	/* libdw reads and unpacks all in one call, which can take seconds, so a thread does it. */
	pthread_t reader;
	bool is_reading;
	struct dwarf_file file, shared; /* the second holds what dwz moved out of the first */
	struct elf_file *shared_elf;
	bool lacks_shared;

	Dwarf_Off next_unit;
	bool has_all_units;
	struct entry_index units;
	struct table indexes;	/* by the offset of their unit or function */
	struct table functions; /* those that were found inlined, by the address of their entry */
};

static const char *const sections[] = {
	".debug_info",	 ".debug_abbrev",   ".debug_line", ".debug_str",	 ".debug_line_str",
	".debug_ranges", ".debug_rnglists", ".debug_addr", ".debug_str_offsets", NULL,
};

/* The path is the file's to choose, so only one with the build id that it states is taken. */
static void open_shared(struct debug_info *info)
{
	struct build_id id = { 0 };
	const char *path;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->file.dwarf, &path, &bytes);

	info->lacks_shared = size != 0;
	if (size <= 0 || size > BUILD_ID_MAX)
		return;
	id.size = (uint8_t)size;
	memcpy(id.bytes, bytes, id.size);
	info->shared_elf = elf_file_open_shared_debug(info->elf, path, &id);
	if (!info->shared_elf || !dwarf_file_open(&info->shared, info->shared_elf, sections))
		return;
	dwarf_setalt(info->file.dwarf, info->shared.dwarf);
	info->lacks_shared = false;
}

static void *read_sections(void *context)
{
	struct debug_info *info = context;

	if (dwarf_file_open(&info->file, info->elf, sections))
		open_shared(info);
	return NULL;
}

struct debug_info *debug_info_open(const struct elf_file *elf)
{
	sigset_t all, before;

	if (!elf_file_section_named(elf, ".debug_line", &(GElf_Shdr){ 0 }))
		return NULL;

	struct debug_info *info = xcalloc(1, sizeof(*info));

	info->elf = elf;
	/* malloc_trim does not shrink a thread's own arena, which would keep the sections' size. */
	mallopt(M_ARENA_MAX, 1);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	info->is_reading = !pthread_create(&info->reader, NULL, read_sections, info);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!info->is_reading)
		read_sections(info);
	return info;
}

void debug_info_destroy(struct debug_info *info)
{
	if (!info)
		return;
	if (info->is_reading)
		pthread_join(info->reader, NULL);
	table_foreach (struct entry_index *, index, &info->indexes) {
		vec_free(index);
		free(index);
	}
	table_deinit(&info->indexes);
	table_foreach (struct inlined_function *, function, &info->functions) {
		name_unref(function->name);
		name_unref(function->declared);
		free(function);
	}
	table_deinit(&info->functions);
	vec_free(&info->units);
	dwarf_file_close(&info->file);
	dwarf_file_close(&info->shared);
	elf_file_close(info->shared_elf);
	free(info);
}

/* The linker leaves the entries of discarded code at address 0. */
static void add_ranges(struct entry_index *index, Dwarf_Die *entry)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; index->visited++ < ENTRIES_MAX &&
			       (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
		if (start && start < end)
			vec_push(index, (struct entry_range){ start, end, dwarf_dieoffset(entry) });
}

static int compare_starts(const void *a, const void *b)
{
	return ORDER(((const struct entry_range *)a)->start,
		     ((const struct entry_range *)b)->start);
}

static bool wait_for_reader(struct debug_info *info)
{
	struct timespec now;

	/* Not sys_wall_ns, which may be simulated: the C library waits by the real clock. */
	clock_gettime(CLOCK_REALTIME, &now);

	struct timespec limit = ns_to_timespec(timespec_to_ns(now) + NS_PER_MS);

	info->is_reading = pthread_timedjoin_np(info->reader, NULL, &limit);
	return !info->is_reading;
}

/* Not from .debug_aranges, which is optional: clang writes none. */
bool debug_info_step(struct debug_info *info)
{
	if (info->is_reading && !wait_for_reader(info))
		return false;
	for (int i = 0; i < UNITS_PER_STEP && !info->has_all_units; i++) {
		Dwarf_Off at = info->next_unit;
		Dwarf_Die unit;
		size_t header;

		if (dwarf_nextcu(info->file.dwarf, at, &info->next_unit, &header, NULL, NULL,
				 NULL)) {
			info->has_all_units = true;
			vec_sort(&info->units, compare_starts);
		} else if (dwarf_offdie(info->file.dwarf, at + header, &unit)) {
			add_ranges(&info->units, &unit);
		}
	}
	return info->has_all_units;
}

static bool find_entry(const struct debug_info *info, const struct entry_index *sorted,
		       uint64_t address, Dwarf_Die *out)
{
	size_t after = count_at_most(sorted->items, sorted->count, sizeof(*sorted->items), address);

	return after && address < sorted->items[after - 1].end &&
	       dwarf_offdie(info->file.dwarf, sorted->items[after - 1].entry, out);
}

/* Rust puts methods in their types. A function may hold a local class's or a closure's too. */
static bool may_hold(int tag, int wanted)
{
	if (wanted == DW_TAG_inlined_subroutine)
		return tag == wanted || tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		       tag == DW_TAG_catch_block;
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_enumeration_type || tag == wanted;
}

static void add_entries(struct entry_index *index, Dwarf_Die *parent, int wanted, int levels)
{
	Dwarf_Die entry;

	if (!levels || dwarf_child(parent, &entry))
		return;
	do {
		int tag = dwarf_tag(&entry);

		if (tag == wanted)
			add_ranges(index, &entry);
		if (may_hold(tag, wanted))
			add_entries(index, &entry, wanted, levels - 1);
	} while (index->visited++ < ENTRIES_MAX && !dwarf_siblingof(&entry, &entry));
}

/* Its functions are all at the top, and skipping what lies within the rest saves most of the time.
 */
static bool is_unit_of_c(Dwarf_Die *entry)
{
	int language = dwarf_srclang(entry);

	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static const struct entry_index *index_of(struct debug_info *info, Dwarf_Die *parent, int wanted)
{
	struct entry_index *index = table_get(&info->indexes, dwarf_dieoffset(parent));

	if (index)
		return index;
	index = xcalloc(1, sizeof(*index));
	add_entries(index, parent, wanted, is_unit_of_c(parent) ? 1 : NESTING_MAX);
	if (wanted == DW_TAG_subprogram)
		vec_sort(index, compare_starts);
	table_add(&info->indexes, dwarf_dieoffset(parent), index);
	return index;
}

static const char *text_of(Dwarf_Die *entry, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

/* The entry that stands within the function's class or namespace. */
static Dwarf_Die declaration_of(Dwarf_Die entry)
{
	Dwarf_Attribute link;
	Dwarf_Die next;

	for (int i = 0; i < REFERENCES_MAX; i++) {
		if ((!dwarf_attr(&entry, DW_AT_abstract_origin, &link) &&
		     !dwarf_attr(&entry, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &next))
			break;
		entry = next;
	}
	return entry;
}

/* Replaces a scope with its child that is or holds the entry. Entries have no link to a parent. */
static bool descend_towards(Dwarf_Die *scope, Dwarf_Off entry, size_t *visited)
{
	Dwarf_Die next;

	if (dwarf_child(scope, &next))
		return false;
	do
		*scope = next;
	while ((*visited)++ < ENTRIES_MAX && !dwarf_siblingof(scope, &next) &&
	       dwarf_dieoffset(&next) <= entry);
	return *visited < ENTRIES_MAX;
}

/* Appends "space::type::", and finds the innermost of those scopes. */
static void put_scopes(struct buffer *out, Dwarf_Die *entry, Dwarf_Die *innermost)
{
	Dwarf_Off wanted = dwarf_dieoffset(entry);
	size_t visited = 0;
	Dwarf_Die scope;

	if (!dwarf_diecu(entry, &scope, NULL, NULL) || is_unit_of_c(&scope))
		return;
	for (int level = 0; level < NESTING_MAX && descend_towards(&scope, wanted, &visited) &&
			    dwarf_dieoffset(&scope) < wanted;
	     level++) {
		const char *name = text_of(&scope, DW_AT_name);
		int tag = dwarf_tag(&scope);

		if (!name && tag == DW_TAG_namespace)
			name = "(anonymous namespace)";
		else if (!name && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type))
			name = "{unnamed type}";
		if (!name)
			continue;
		buffer_printf(out, "%.*s::", SYMBOL_NAME_MAX, name);
		*innermost = scope;
	}
}

static name_t place_of(Dwarf_Die *entry)
{
	int line, column;

	if (dwarf_decl_line(entry, &line))
		return NULL;

	const char *path = dwarf_decl_file(entry), *file = path ? basename(path) : "";

	return dwarf_decl_column(entry, &column) ? name_printf("%s:%d", file, line)
						 : name_printf("%s:%d:%d", file, line, column);
}

/* gcc gives a function of internal linkage no mangled name, and a lambda's no line either. */
static struct inlined_function describe(Dwarf_Die *function)
{
	const char *name = text_of(function, DW_AT_linkage_name);
	Dwarf_Die declaration = declaration_of(*function), scope = declaration;
	AUTO_VEC struct buffer qualified = { 0 };

	/* In C it is an internal alias, such as __GI_malloc. */
	if (name && starts_with(name, "_") && (name[1] == 'Z' || name[1] == 'R'))
		return (struct inlined_function){ demangle(name), place_of(function) };
	name = text_of(function, DW_AT_name);
	if (!name || !*name)
		return (struct inlined_function){ 0 };
	put_scopes(&qualified, &declaration, &scope);
	buffer_puts(&qualified, name);

	name_t declared = place_of(function);

	return (struct inlined_function){ name_new_n(qualified.items, SYMBOL_NAME_MAX),
					  declared ? declared : place_of(&scope) };
}

/* NULL if the call does not say. */
static const struct inlined_function *function_of(struct debug_info *info, Dwarf_Die *call)
{
	Dwarf_Attribute link;
	Dwarf_Die origin;

	if (!dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &link), &origin))
		return NULL;

	struct inlined_function *function = table_get(&info->functions, (uintptr_t)origin.addr);

	if (!function) {
		function = xcalloc(1, sizeof(*function));
		*function = describe(&origin);
		table_add(&info->functions, (uintptr_t)origin.addr, function);
	}
	return function->name ? function : NULL;
}

void debug_info_inlined(struct debug_info *info, uint64_t address, struct inlined_list *out)
{
	Dwarf_Die unit, function, call;

	if (info->lacks_shared || !find_entry(info, &info->units, address, &unit) ||
	    !find_entry(info, index_of(info, &unit, DW_TAG_subprogram), address, &function))
		return;

	const struct entry_index *calls = index_of(info, &function, DW_TAG_inlined_subroutine);

	vec_foreach (range, calls) {
		if (address < range->start || address >= range->end || out->count == NESTING_MAX ||
		    !dwarf_offdie(info->file.dwarf, range->entry, &call))
			continue;

		const struct inlined_function *found = function_of(info, &call);

		if (found)
			vec_push(out, (struct inlined_function){ name_ref(found->name),
								 name_ref(found->declared) });
	}
}

name_t debug_info_line(struct debug_info *info, uint64_t address, int *line)
{
	Dwarf_Die unit;
	Dwarf_Line *found = find_entry(info, &info->units, address, &unit)
				    ? dwarf_getsrc_die(&unit, address)
				    : NULL;
	const char *file = found ? dwarf_linesrc(found, NULL, NULL) : NULL;

	if (!file || dwarf_lineno(found, line) || *line <= 0)
		return NULL;

	const char *directory = info->lacks_shared ? NULL : text_of(&unit, DW_AT_comp_dir);

	return *file == '/' || !directory || *directory != '/'
		       ? name_new(file)
		       : name_printf("%s/%s", directory, file);
}
