#include "symbol/pclntab.h"

#include <endian.h>
#include <sys/param.h>

/* Each is named for the release that brought it in. */
enum layout { GO_1_2, GO_1_16, GO_1_18, GO_1_20, LAYOUT_COUNT };

static const uint32_t magics[LAYOUT_COUNT] = { 0xfffffffb, 0xfffffffa, 0xfffffff0, 0xfffffff1 };

/* The magic number, two zeros, the size of the shortest instruction and that of a pointer. */
#define PREAMBLE_SIZE 8
#define WORD 8
#define SCAN_STEP 65536
#define RELOCATIONS_PER_READ 1024
#define RELOCATIONS_MAX (1 << 22)
/* In the runtime's moduledata, counted in pointers. */
#define MODULE_TEXT_FIELD 22

/* The 32-bit fields of a function's record, which follow its entry address. */
enum field {
	FIELD_NAME,
	FIELD_PCSP = 3,
	FIELD_PCFILE,
	FIELD_PCLN,
	FIELD_UNIT = 7, /* from Go 1.16 */
};

/* From Go 1.17; before that, the byte is padding. */
#define FLAG_TOPFRAME 1
#define FLAG_SPWRITE 2

struct pclntab {
	const struct elf_file *elf;
	GElf_Shdr section; /* from the table's first byte */
	enum layout layout;
	unsigned int quantum, pointer_size, entry_size;
	uint64_t count;
	uint64_t text; /* what entry addresses are relative to */
	/* Where its parts begin. */
	uint64_t names, units, files, values, index, records;
	bool damaged;
};

struct function {
	struct extent extent;
	uint64_t fields;
};

/* Past the table's end it gives 0, and the table is damaged. */
static uint64_t read_number(struct pclntab *table, uint64_t offset, size_t size)
{
	bool big_endian = table->elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
	unsigned char bytes[sizeof(uint64_t)] = { 0 };
	uint64_t number = 0;

	table->damaged |= elf_file_read(table->elf, &table->section, offset, bytes, size) != size;
	for (size_t i = 0; i < size; i++)
		number = number << 8 | bytes[big_endian ? i : size - 1 - i];
	return number;
}

static uint64_t read_u32(struct pclntab *table, uint64_t offset)
{
	return read_number(table, offset, sizeof(uint32_t));
}

/* In position-independent code the linker may leave a pointer 0, for a relocation to fill in. */
static uint64_t read_pointer(const struct pclntab *table, const GElf_Shdr *section, uint64_t offset)
{
	struct pclntab view = { table->elf, .section = *section };
	uint64_t pointer = read_number(&view, offset, table->pointer_size);
	GElf_Rela some[RELOCATIONS_PER_READ];
	GElf_Shdr relocations;

	if (pointer || !(elf_file_section_named(table->elf, ".rela.dyn", &relocations) ||
			 elf_file_section_named(table->elf, ".rela", &relocations)))
		return pointer;
	for (size_t first = 0, count = 1; count && first < RELOCATIONS_MAX; first += count) {
		count = elf_file_relocations(table->elf, &relocations, first, some,
					     ARRAY_SIZE(some));
		for (size_t i = 0; i < count; i++)
			if (some[i].r_offset == section->sh_addr + offset)
				return (uint64_t)some[i].r_addend;
	}
	return 0;
}

static uint64_t header_offset(const struct pclntab *table, unsigned int field)
{
	return PREAMBLE_SIZE + (uint64_t)field * table->pointer_size;
}

static uint64_t header_field(struct pclntab *table, unsigned int field)
{
	return read_number(table, header_offset(table, field), table->pointer_size);
}

/* With cgo, C code comes first in .text. Go 1.26 moved the address out of the header. */
static uint64_t find_text(const struct pclntab *table)
{
	GElf_Shdr module;

	if (elf_file_section_named(table->elf, ".go.module", &module))
		return read_pointer(table, &module,
				    (uint64_t)MODULE_TEXT_FIELD * table->pointer_size);
	return read_pointer(table, &table->section, header_offset(table, 2));
}

static bool read_preamble(struct pclntab *table)
{
	uint64_t magic = read_u32(table, 0);

	for (table->layout = 0; table->layout < LAYOUT_COUNT && magics[table->layout] != magic;)
		table->layout++;
	table->quantum = (unsigned int)read_number(table, 6, 1);
	table->pointer_size = (unsigned int)read_number(table, 7, 1);
	table->entry_size = table->layout >= GO_1_18 ? sizeof(uint32_t) : table->pointer_size;
	return table->layout < LAYOUT_COUNT && !read_number(table, 4, 2) &&
	       (table->quantum == 1 || table->quantum == 2 || table->quantum == 4) &&
	       table->pointer_size == gelf_fsize(table->elf->elf, ELF_T_ADDR, 1, EV_CURRENT);
}

/* The index has an entry address and a record's offset for each function, then the last's end. */
static uint64_t index_field(struct pclntab *table, uint64_t field)
{
	return read_number(table, table->index + field * table->entry_size, table->entry_size);
}

static uint64_t entry_of(struct pclntab *table, uint64_t function)
{
	return table->text + index_field(table, 2 * function);
}

/* Where its fields begin. The record repeats the entry address, which shows that both are sound. */
static uint64_t fields_of(struct pclntab *table, uint64_t function)
{
	uint64_t record = table->records + index_field(table, 2 * function + 1);

	table->damaged |=
		read_number(table, record, table->entry_size) != index_field(table, 2 * function);
	return record + table->entry_size;
}

static bool read_header(struct pclntab *table)
{
	if (!read_preamble(table))
		return false;
	table->count = header_field(table, 0);
	if (!table->count || table->count > table->section.sh_size)
		return false;
	if (table->layout == GO_1_2) {
		table->index = header_offset(table, 1);
		table->units =
			read_u32(table, table->index + (2 * table->count + 1) * table->entry_size);
	} else {
		unsigned int first = table->layout == GO_1_16 ? 2 : 3;

		table->names = header_field(table, first);
		table->units = header_field(table, first + 1);
		table->files = header_field(table, first + 2);
		table->values = header_field(table, first + 3);
		table->index = table->records = header_field(table, first + 4);
	}
	fields_of(table, 0);
	fields_of(table, table->count - 1);
	if (table->layout >= GO_1_18 && !table->damaged)
		table->text = find_text(table);
	return !table->damaged && entry_of(table, 0) &&
	       entry_of(table, 0) < entry_of(table, table->count);
}

/* From position-independent code, an external linker merges the table into .data.rel.ro. */
static bool scan_for_header(struct pclntab *table, GElf_Shdr section)
{
	const struct elf_file *elf = table->elf;
	uint32_t words[SCAN_STEP / sizeof(uint32_t)];
	size_t length;

	for (uint64_t at = 0; (length = elf_file_read(elf, &section, at, words, sizeof(words)));
	     at += length) {
		for (size_t i = 0; i < length / sizeof(uint32_t); i++) {
			uint32_t word = elf->header.e_ident[EI_DATA] == ELFDATA2MSB
						? be32toh(words[i])
						: le32toh(words[i]);
			uint64_t offset = at + i * sizeof(uint32_t);

			if (word < magics[GO_1_18] || word > magics[GO_1_2])
				continue;
			*table = (struct pclntab){ elf, .section = section };
			table->section.sh_addr += offset;
			table->section.sh_offset += offset;
			table->section.sh_size -= offset;
			if (read_header(table))
				return true;
		}
	}
	return false;
}

struct pclntab *pclntab_open(const struct elf_file *elf)
{
	AUTO_FREE struct pclntab *table = xcalloc(1, sizeof(*table));
	GElf_Shdr section;

	table->elf = elf;
	if (elf_file_section_named(elf, ".gopclntab", &table->section) ||
	    elf_file_section_named(elf, ".data.rel.ro.gopclntab", &table->section))
		table->damaged = !read_header(table);
	else if ((elf_file_section_named(elf, ".go.buildinfo", &section) ||
		  elf_file_section_named(elf, ".note.go.buildid", &section)) &&
		 elf_file_section_named(elf, ".data.rel.ro", &section))
		table->damaged = !scan_for_header(table, section);
	else
		return NULL;
	return steal(table);
}

void pclntab_destroy(struct pclntab *table)
{
	free(table);
}

bool pclntab_is_damaged(const struct pclntab *table)
{
	return table->damaged;
}

static bool find_function(struct pclntab *table, uint64_t address, struct function *out)
{
	uint64_t low = 0, high = table->count;

	if (table->damaged || !elf_file_is_unchanged(table->elf) ||
	    address < entry_of(table, low) || address >= entry_of(table, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(entry_of(table, middle) <= address ? &low : &high) = middle;
	}
	out->extent.start = entry_of(table, low);
	out->extent.size = entry_of(table, high) - out->extent.start;
	out->fields = fields_of(table, low);
	if (high < table->count)
		fields_of(table, high);
	return !table->damaged;
}

static uint64_t read_field(struct pclntab *table, const struct function *function, enum field field)
{
	return read_u32(table, function->fields + field * sizeof(uint32_t));
}

static name_t read_string(struct pclntab *table, uint64_t offset)
{
	char text[SYMBOL_NAME_MAX];

	table->damaged |= offset >= table->section.sh_size;
	elf_file_string(table->elf, &table->section, offset, text);
	return *text && !table->damaged ? name_new(text) : NULL;
}

static name_t name_of(struct pclntab *table, const struct function *function)
{
	return read_string(table, table->names + read_field(table, function, FIELD_NAME));
}

name_t pclntab_function(struct pclntab *table, uint64_t address, struct extent *out)
{
	struct function function;

	if (!find_function(table, address, &function))
		return NULL;
	*out = function.extent;
	return name_of(table, &function);
}

struct varints {
	struct pclntab *table;
	uint64_t offset; /* of what follows the bytes */
	unsigned char bytes[512];
	size_t used, count;
};

static uint32_t next_varint(struct varints *in)
{
	uint32_t number = 0;

	for (unsigned int shift = 0; shift < 32; shift += 7) {
		if (in->used == in->count) {
			in->count = elf_file_read(in->table->elf, &in->table->section, in->offset,
						  in->bytes, sizeof(in->bytes));
			in->offset += in->count;
			in->used = 0;
		}
		if (!in->count)
			break;
		number |= (uint32_t)(in->bytes[in->used] & 0x7f) << shift;
		if (!(in->bytes[in->used++] & 0x80))
			return number;
	}
	in->table->damaged = true;
	return 0;
}

/*
 * A function's table of values by address is pairs of a change of value, zigzag-encoded, and the
 * length that it holds for. Negative if there is none, as in the padding after the code.
 */
static int32_t value_at(struct pclntab *table, const struct function *function, enum field field,
			uint64_t address)
{
	uint64_t start = read_field(table, function, field), end = function->extent.start;
	struct varints in = { table, .offset = table->values + start };
	uint32_t value = UINT32_MAX;

	for (bool first = true; start && !table->damaged; first = false) {
		uint32_t change = next_varint(&in);

		if (!change && !first)
			break;
		value += change >> 1 ^ -(change & 1);
		end += (uint64_t)next_varint(&in) * table->quantum;
		if (address < end)
			return (int32_t)value;
	}
	return -1;
}

name_t pclntab_line(struct pclntab *table, uint64_t address, int *number)
{
	struct function function;

	if (!find_function(table, address, &function))
		return NULL;

	int32_t file = value_at(table, &function, FIELD_PCFILE, address);
	int32_t line = value_at(table, &function, FIELD_PCLN, address);

	if (file < 0 || line <= 0)
		return NULL;

	uint64_t unit = table->layout == GO_1_2 ? 0 : read_field(table, &function, FIELD_UNIT);
	uint64_t path = read_u32(table, table->units + (unit + (uint64_t)file) * sizeof(uint32_t));

	*number = line;
	return path == UINT32_MAX ? NULL : read_string(table, table->files + path);
}

/* They follow the unit, from Go 1.20 the first line's number, and a byte for the kind. */
static uint64_t read_flags(struct pclntab *table, const struct function *function)
{
	uint64_t fields = FIELD_UNIT + 1 + (table->layout >= GO_1_20);

	if (table->layout == GO_1_2)
		return 0;
	return read_number(table, function->fields + fields * sizeof(uint32_t) + 1, 1);
}

/* Those that switch stacks are listed for the releases that have no flags. */
static enum unwind_kind kind_of(name_t name, uint64_t flags)
{
	static const struct {
		const char *name;
		enum unwind_kind kind;
	} special[] = {
		{ "runtime.goexit", UNWIND_OUTERMOST },
		{ "runtime.mstart", UNWIND_OUTERMOST },
		{ "runtime.rt0_go", UNWIND_OUTERMOST },
		{ "runtime.asyncPreempt", UNWIND_SIGNAL },
		{ "runtime.sigpanic", UNWIND_SIGNAL },
		{ "runtime.sigpanic0", UNWIND_SIGNAL },
		{ "runtime.asmcgocall", UNWIND_NO_RULE },
		{ "runtime.cgocallback", UNWIND_NO_RULE },
		{ "runtime.cgocallback_gofunc", UNWIND_NO_RULE },
		{ "runtime.clone", UNWIND_NO_RULE },
		{ "runtime.gogo", UNWIND_NO_RULE },
		{ "runtime.jmpdefer", UNWIND_NO_RULE },
		{ "runtime.mcall", UNWIND_NO_RULE },
		{ "runtime.morestack", UNWIND_NO_RULE },
		{ "runtime.nanotime", UNWIND_NO_RULE },
		{ "runtime.nanotime1", UNWIND_NO_RULE },
		{ "runtime.sigtramp", UNWIND_NO_RULE },
		{ "runtime.systemstack", UNWIND_NO_RULE },
		{ "runtime.walltime", UNWIND_NO_RULE },
		{ "runtime.walltime1", UNWIND_NO_RULE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(special); i++)
		if (strcmp(name, special[i].name) == 0)
			return special[i].kind;
	return flags & (FLAG_TOPFRAME | FLAG_SPWRITE) ? UNWIND_NO_RULE : UNWIND_CALL;
}

bool pclntab_unwind(struct pclntab *table, uint64_t address, struct unwind_rule *out)
{
	GElf_Half machine = table->elf->header.e_machine;
	struct function function;

	if (!find_function(table, address, &function))
		return false;

	CLEANUP(name_unref) name_t name = name_of(table, &function);
	enum unwind_kind kind = name ? kind_of(name, read_flags(table, &function)) : UNWIND_NO_RULE;
	int32_t size = value_at(table, &function, FIELD_PCSP, address);

	*out = (struct unwind_rule){ .kind = UNWIND_NO_RULE };
	/* Go's linker lists the C functions that it links too, without frame sizes. */
	if (size < 0 || size > INT32_MAX / 2 || table->damaged)
		return false;
	out->keeps_frame_pointer = size;
	/* On arm64, a call that the runtime injected leaves a frame that no table describes. */
	if (kind == UNWIND_OUTERMOST || (kind != UNWIND_NO_RULE && machine == EM_X86_64)) {
		out->kind = kind;
		out->cfa = unwind_sum(X86_64_RSP, size + WORD);
		out->return_address = unwind_load(UNWIND_CFA, -WORD);
		if (size)
			unwind_rule_save(out, X86_64_RBP, unwind_load(UNWIND_CFA, -2 * WORD));
	} else if (kind == UNWIND_CALL && machine == EM_AARCH64) {
		out->kind = kind;
		out->cfa = unwind_sum(ARM64_SP, size);
		out->return_address =
			size ? unwind_load(UNWIND_CFA, -size) : unwind_sum(ARM64_LR, 0);
		if (size)
			unwind_rule_save(out, ARM64_FP, unwind_load(UNWIND_CFA, -size - WORD));
	}
	return true;
}
