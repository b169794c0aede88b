#include "symbol/binary.h"

#include "base/nls.h"
#include "symbol/call_site.h"
#include "symbol/debug_file.h"
#include "symbol/debuginfod.h"
#include "symbol/demangle.h"
#include "symbol/pclntab.h"
#include "symbol/symtab.h"
#include "symbol/unwind_table.h"

/* How many processes are asked for a file that none of them could give. */
#define ATTACH_ATTEMPTS 8
/* Unmapped binaries are kept for a while, as a compiler may soon be run again. */
#define IDLE_TRIMS_MAX 5
#define UNWIND_SEARCH_STEPS 16

enum stage {
	STAGE_OPEN,
	STAGE_SEARCH,
	STAGE_FETCH,
	STAGE_UNPACK,
	STAGE_READ,
	STAGE_HAS_SYMBOLS, /* it rests here unless debug information is wanted */
	STAGE_DEBUG_INFO,
	STAGE_DONE,
};

struct binary {
	struct object object;
	struct mapping mapping; /* the first; owns its path */
	struct build_id_table *build_ids;
	pid_t pid; /* the last process that was asked for the file */
	unsigned int attempts;

	enum stage stage;
	struct debug_search *search;
	struct fetch *fetch;
	bool has_searched, has_fetched;
	struct minidebug *packed;
	struct elf_file *elf, *debug, *unpacked;
	VEC(struct symtab *) tables;
	size_t tables_read;
	struct pclntab *go;

	struct unwind_table unwind;
	struct debug_info *debug_info;
	struct table source_files;
	unsigned int idle_trims;
};

static const struct object_ops binary_ops;

static struct binary *binary_of(const struct object *object)
{
	return container_of(object, struct binary, object);
}

struct object *binary_create(const struct mapping *mapping, struct build_id_table *build_ids)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	AUTO_FREE char *path = xstrndup(mapping->path, mapping_path_length(mapping));

	object_init(&binary->object, &binary_ops, basename(path), false);
	binary->mapping = *mapping;
	binary->mapping.path = name_new(mapping->path);
	binary->build_ids = build_id_table_ref(build_ids);
	return &binary->object;
}

static void binary_destroy(struct object *object)
{
	struct binary *binary = binary_of(object);

	source_files_deinit(&binary->source_files);
	debug_info_destroy(binary->debug_info);
	unwind_table_deinit(&binary->unwind);
	vec_foreach (table, &binary->tables)
		symtab_destroy(*table);
	vec_free(&binary->tables);
	pclntab_destroy(binary->go);
	debug_search_destroy(binary->search);
	fetch_destroy(binary->fetch);
	minidebug_destroy(binary->packed);
	elf_file_close(binary->unpacked);
	elf_file_close(binary->debug);
	elf_file_close(binary->elf);
	build_id_table_unref(binary->build_ids);
	name_unref(binary->mapping.path);
	free(binary);
}

bool binary_attach(struct object *object, pid_t pid, uint64_t start, uint64_t end)
{
	if (object->ops != &binary_ops)
		return false;

	struct binary *binary = binary_of(object);

	if (binary->elf || (binary->attempts && binary->pid == pid) ||
	    binary->attempts == ATTACH_ATTEMPTS)
		return binary->elf;
	binary->pid = pid;
	binary->attempts++;
	binary->mapping.start = start;
	binary->mapping.length = end - start;
	binary->elf = mapping_open(pid, &binary->mapping);
	binary->stage = STAGE_OPEN;
	object->loaded = false;
	return binary->elf;
}

/* False as well if the file has since been rewritten in place. */
static bool is_mapped_by(const void *item, const void *wanted)
{
	const struct binary *binary = item;
	const struct mapping *mapping = wanted;
	const struct mapping *own = &binary->mapping;
	size_t length = mapping_path_length(mapping);

	if (own->inode != mapping->inode || own->major != mapping->major ||
	    own->minor != mapping->minor || mapping_path_length(own) != length ||
	    memcmp(own->path, mapping->path, length) != 0)
		return false;
	if (own->generation && mapping->generation && own->generation != mapping->generation)
		return false;
	if ((own->build_id.size || mapping->build_id.size) &&
	    !build_id_equal(&own->build_id, &mapping->build_id))
		return false;
	if (binary->elf)
		return elf_file_is_unchanged(binary->elf);
	return !binary->attempts || !mapping_was_overwritten(own);
}

static bool add_table(struct binary *binary, const struct elf_file *elf, GElf_Word type)
{
	struct symtab *table = elf ? symtab_open(elf, type) : NULL;

	if (table)
		vec_push(&binary->tables, table);
	return table;
}

static enum stage open_file(struct binary *binary)
{
	if (binary->build_ids)
		binary->elf = build_id_table_open(binary->build_ids, &binary->mapping);
	if (!binary->elf)
		return STAGE_DONE;
	binary->unwind.elf = binary->elf;
	binary->go = pclntab_open(binary->elf);
	return add_table(binary, binary->elf, SHT_SYMTAB) ? STAGE_READ : STAGE_SEARCH;
}

/* True once the search is over. */
static bool step_search(struct binary *binary)
{
	if (binary->has_searched)
		return true;
	if (!binary->search)
		binary->search = debug_search_start(binary->elf, binary->mapping.path, binary->pid);
	binary->has_searched = debug_search_step(binary->search, &binary->debug);
	if (binary->has_searched)
		debug_search_destroy(steal(binary->search));
	return binary->has_searched;
}

/* After the search. True once the servers have answered, or need not be asked. */
static bool step_fetch(struct binary *binary)
{
	if (binary->debug || binary->has_fetched)
		return true;
	if (!binary->fetch && !binary->go && *binary->mapping.path == '/')
		binary->fetch = fetch_start(&binary->elf->build_id);
	binary->has_fetched = !binary->fetch || fetch_step(binary->fetch, &binary->debug);
	if (binary->has_fetched)
		fetch_destroy(steal(binary->fetch));
	return binary->has_fetched;
}

static enum stage search_debug_file(struct binary *binary)
{
	return step_search(binary) ? STAGE_FETCH : STAGE_SEARCH;
}

static enum stage fetch_debug_file(struct binary *binary)
{
	if (!step_fetch(binary))
		return STAGE_FETCH;
	if (add_table(binary, binary->debug, SHT_SYMTAB))
		return STAGE_READ;
	add_table(binary, binary->elf, SHT_DYNSYM);
	binary->packed = minidebug_start(binary->elf);
	return binary->packed ? STAGE_UNPACK : STAGE_READ;
}

static enum stage unpack(struct binary *binary)
{
	if (!minidebug_step(binary->packed, &binary->unpacked))
		return STAGE_UNPACK;
	minidebug_destroy(steal(binary->packed));
	add_table(binary, binary->unpacked, SHT_SYMTAB);
	return STAGE_READ;
}

static enum stage read_symbols(struct binary *binary)
{
	if (binary->tables_read == binary->tables.count)
		return STAGE_HAS_SYMBOLS;
	binary->tables_read += symtab_step(binary->tables.items[binary->tables_read]);
	return STAGE_READ;
}

/* A binary may keep its symbols and yet have had its DWARF moved out. */
static enum stage open_debug_info(struct binary *binary)
{
	if (!binary->object.wants_debug_info)
		return STAGE_HAS_SYMBOLS;
	binary->debug_info = debug_info_open(binary->elf);
	if (!binary->debug_info && !(step_search(binary) && step_fetch(binary)))
		return STAGE_HAS_SYMBOLS;
	if (!binary->debug_info && binary->debug)
		binary->debug_info = debug_info_open(binary->debug);
	return binary->debug_info ? STAGE_DEBUG_INFO : STAGE_DONE;
}

static enum stage read_debug_info(struct binary *binary)
{
	return debug_info_step(binary->debug_info) ? STAGE_DONE : STAGE_DEBUG_INFO;
}

static bool binary_step(struct object *object)
{
	static enum stage (*const stages[])(struct binary *) = {
		[STAGE_OPEN] = open_file,
		[STAGE_SEARCH] = search_debug_file,
		[STAGE_FETCH] = fetch_debug_file,
		[STAGE_UNPACK] = unpack,
		[STAGE_READ] = read_symbols,
		[STAGE_HAS_SYMBOLS] = open_debug_info,
		[STAGE_DEBUG_INFO] = read_debug_info,
	};
	struct binary *binary = binary_of(object);

	if (binary->stage != STAGE_DONE)
		binary->stage = stages[binary->stage](binary);
	return binary->stage == STAGE_DONE ||
	       (binary->stage == STAGE_HAS_SYMBOLS && !object->wants_debug_info);
}

static bool binary_open(struct object *object)
{
	const struct binary *binary = binary_of(object);

	if (!binary->elf || binary->stage > STAGE_SEARCH)
		return true;
	binary_step(object);
	return false;
}

static name_t find_function(const struct binary *binary, uint64_t address, struct extent *out)
{
	vec_foreach (table, &binary->tables) {
		name_t name = symtab_find(*table, address, out);

		if (name)
			return name_ref(name);
	}
	return binary->go ? pclntab_function(binary->go, address, out) : NULL;
}

static bool find_plt_target(struct binary *binary, uint64_t address, struct plt_target *out)
{
	return unwind_table_is_stub(&binary->unwind, address) &&
	       plt_find(binary->elf, address, out);
}

static name_t find_stub(struct binary *binary, uint64_t address)
{
	struct plt_target target;

	if (!find_plt_target(binary, address, &target))
		return NULL;

	CLEANUP(name_unref)
	name_t name = *target.symbol
			      ? demangle(target.symbol)
			      : find_function(binary, target.resolver, &(struct extent){ 0 });

	return name ? name_printf("%s@plt", name) : NULL;
}

static bool find_address(const struct binary *binary, uint64_t offset, uint64_t *out)
{
	return binary->elf && elf_file_address(binary->elf, offset, out);
}

static name_t binary_symbol(struct object *object, uint64_t offset)
{
	struct binary *binary = binary_of(object);
	uint64_t address;

	if (!find_address(binary, offset, &address))
		return NULL;

	name_t name = find_function(binary, address, &(struct extent){ 0 });

	return name ? name : find_stub(binary, address);
}

static uint64_t binary_address(struct object *object, uint64_t offset)
{
	uint64_t address;

	return find_address(binary_of(object), offset, &address) ? address : offset;
}

/* All stubs share one entry of the unwind table. */
static bool binary_function(struct object *object, uint64_t offset, struct extent *out)
{
	struct binary *binary = binary_of(object);
	uint64_t address;

	if (!find_address(binary, offset, &address))
		return false;

	CLEANUP(name_unref) name_t name = find_function(binary, address, out);

	return name || (unwind_table_function(&binary->unwind, address, out) &&
			!find_plt_target(binary, address, &(struct plt_target){ 0 }));
}

static void find_rule(struct binary *binary, uint64_t address, struct unwind_rule *out)
{
	/* Go's .debug_frame does not tell where the runtime switches stacks. */
	if ((binary->go && pclntab_unwind(binary->go, address, out)) ||
	    unwind_table_find(&binary->unwind, address, out))
		return;
	/* Samples cannot wait for a long search. */
	for (int steps = 0; steps < UNWIND_SEARCH_STEPS && !step_search(binary); steps++)
		continue;
	if (binary->has_searched ||
	    elf_file_section_named(binary->elf, ".debug_frame", &(GElf_Shdr){ 0 }))
		unwind_table_find_debug(&binary->unwind, binary->debug, address, out);
}

static void binary_unwind(struct object *object, uint64_t offset, struct unwind_rule *out)
{
	struct binary *binary = binary_of(object);
	uint64_t address;

	if (binary->stage == STAGE_OPEN)
		binary_step(object);
	if (!find_address(binary, offset, &address))
		return;
	find_rule(binary, address, out);
	out->call = call_site_before(binary->elf, address + 1);
	if (out->call.kind == CALL_DIRECT &&
	    unwind_table_is_stub(&binary->unwind, address + 1 + (uint64_t)out->call.callee))
		out->call.kind = CALL_INDIRECT;
}

static void binary_inlined(struct object *object, uint64_t offset, struct inlined_list *out)
{
	const struct binary *binary = binary_of(object);
	uint64_t address;

	if (binary->debug_info && find_address(binary, offset, &address))
		debug_info_inlined(binary->debug_info, address, out);
}

static bool binary_line(struct object *object, uint64_t offset, struct source_line *out)
{
	struct binary *binary = binary_of(object);
	uint64_t address;

	if (!find_address(binary, offset, &address))
		return false;
	if (binary->debug_info)
		out->path = debug_info_line(binary->debug_info, address, &out->number);
	if (!out->path && binary->go)
		out->path = pclntab_line(binary->go, address, &out->number);
	if (out->path)
		source_files_read(&binary->source_files, &binary->elf->file, out);
	return out->path;
}

static void binary_disassemble(struct object *object, struct extent function,
			       struct instruction_list *out)
{
	disassemble(binary_of(object)->elf, function, out);
}

static const struct object_ops binary_ops = {
	.open = binary_open,
	.step = binary_step,
	.symbol = binary_symbol,
	.address = binary_address,
	.function = binary_function,
	.unwind = binary_unwind,
	.inlined = binary_inlined,
	.line = binary_line,
	.disassemble = binary_disassemble,
	.destroy = binary_destroy,
};

struct object *binaries_get(struct binaries *binaries, const struct mapping *mapping)
{
	uint64_t hash =
		hash_mix(hash_bytes(mapping->path, mapping_path_length(mapping)), mapping->inode);
	struct binary *binary = table_find(&binaries->entries, hash, is_mapped_by, mapping);

	if (!binary) {
		binary = binary_of(binary_create(mapping, binaries->build_ids));
		table_add(&binaries->entries, hash, binary);
	}
	/* Nothing has been sampled in it, so it stands for what was mapped last. */
	if (!binary->attempts)
		binary->mapping.time_ns = mapping->time_ns;
	binary->idle_trims = 0;
	return object_ref(&binary->object);
}

static bool drop_if_idle(void *item, void *context UNUSED)
{
	struct binary *binary = item;

	if (binary->object.references > 1 || ++binary->idle_trims < IDLE_TRIMS_MAX)
		return false;
	object_unref(&binary->object);
	return true;
}

void binaries_trim(struct binaries *binaries)
{
	table_sweep(&binaries->entries, drop_if_idle, NULL);
}

void binaries_notes(const struct binaries *binaries, struct note_list *notes)
{
	const char *first = NULL;

	table_foreach (const struct binary *, binary, &binaries->entries) {
		const char *path = binary->mapping.path;

		if (binary->unwind.is_damaged)
			notes_add(
				notes, "unwind_table_damaged",
				_("some stacks are truncated, as the unwind table of %s is damaged; reinstall or rebuild it"),
				path);
		if (binary->go && pclntab_is_damaged(binary->go))
			notes_add(
				notes, "gopclntab_damaged",
				_("some Go code has no names or callers, as .gopclntab in %s is damaged or of an unknown layout; reinstall or rebuild it"),
				path);
		if (binary->stage == STAGE_DONE && !binary->elf && *path == '/' &&
		    (!first || strcmp(path, first) < 0))
			first = path;
	}
	debuginfod_notes(notes);
	if (first && binaries->build_ids)
		notes_add(notes, "binary_missing",
			  _("some code has no names, as no file here has the recorded build id; "
			    "put the same binaries back, such as %s"),
			  first);
	else if (first)
		notes_add(
			notes, "binary_missing", "%s",
			_("some code has no names, as its file is gone, overwritten, damaged or closed to this "
			  "user; root can read more"));
}

void binaries_deinit(struct binaries *binaries)
{
	table_foreach (struct binary *, binary, &binaries->entries)
		object_unref(&binary->object);
	table_deinit(&binaries->entries);
}
