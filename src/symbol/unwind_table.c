#include "symbol/unwind_table.h"

#include <endian.h>

#include "base/units.h"
#include "symbol/ranges.h"

/* Version 1; a 32-bit pointer from here, count, and pairs from the start: as all linkers write. */
#define INDEX_LAYOUT "\x01\x1b\x03\x3b"
/* The dynamic linker's first instructions are within this many bytes. */
#define ENTRY_BYTES 128
#define X86_STUB_SIZE 16
/* From here on in a stub of .plt, the lazy path may have pushed a word. */
#define X86_STUB_PUSHED 9

/* "mov x8, #__NR_rt_sigreturn; svc #0" */
#define ARM64_SIGRETURN UINT64_C(0xd4000001d2801168)
/* Where x0 is in struct rt_sigframe. The other registers, sp and pc follow. */
#define ARM64_SIGFRAME_REGISTERS 312

#define EH_FRAME_INDEXED_MAX (64 << 20)

struct fde_entry {
	int32_t start, fde;
};

/* With the usual encoding, in which the function's start counts from that field. */
struct fde_start {
	uint32_t length, cie; /* the second is 0 if it is a CIE, and no FDE */
	int32_t start;
	uint32_t size;
};

void unwind_table_deinit(struct unwind_table *table)
{
	cfi_destroy(table->eh_frame);
	cfi_destroy(table->debug_frame);
	vec_free(&table->index);
	free(table->sizes);
	*table = (struct unwind_table){ 0 };
}

static int compare_entries(const void *a, const void *b)
{
	return ORDER(((const struct fde_entry *)a)->start, ((const struct fde_entry *)b)->start);
}

/* gcc -static has the linker write none. */
static void make_index(struct unwind_table *table)
{
	const struct elf_file *elf = table->elf;
	struct fde_start fde;
	GElf_Shdr section;

	if (!elf_file_section_named(elf, ".eh_frame", &section) || !section.sh_size ||
	    section.sh_size > EH_FRAME_INDEXED_MAX)
		return;

	AUTO_FREE unsigned char *bytes = xcalloc(1, (size_t)section.sh_size);
	size_t size = elf_file_read(elf, &section, 0, bytes, (size_t)section.sh_size);

	table->index_address = section.sh_addr;
	for (uint64_t at = 0; at + sizeof(fde) <= size;
	     at += sizeof(fde.length) + (uint64_t)fde.length) {
		memcpy(&fde, bytes + at, sizeof(fde));

		int64_t start = (int64_t)(at + offsetof(struct fde_start, start)) + fde.start;

		if (fde.length && fde.cie && fde.size && start <= INT32_MAX &&
		    elf_file_is_code(elf, section.sh_addr + (uint64_t)start))
			vec_push(&table->index, (struct fde_entry){ (int32_t)start, (int32_t)at });
	}
	vec_sort(&table->index, compare_entries);
}

static void read_index(struct unwind_table *table)
{
	struct {
		char layout[4];
		int32_t eh_frame;
		uint32_t count;
	} header;
	const struct elf_file *elf = table->elf;
	GElf_Phdr segment;

	table->has_sought_index = true;
	for (int i = 0; i < elf->header.e_phnum && !table->index_address; i++)
		if (gelf_getphdr(elf->elf, i, &segment) && segment.p_type == PT_GNU_EH_FRAME)
			table->index_address = segment.p_vaddr;
	if (!table->index_address) {
		make_index(table);
		return;
	}
	if (!elf_file_read_at(elf, table->index_address, &header, sizeof(header)) ||
	    memcmp(header.layout, INDEX_LAYOUT, sizeof(header.layout)) != 0 ||
	    header.count > RANGES_MAX || header.count > elf->file.size / sizeof(struct fde_entry))
		return;
	vec_reserve(&table->index, header.count);
	if (elf_file_read_at(elf, table->index_address + sizeof(header), table->index.items,
			     header.count * sizeof(struct fde_entry)))
		table->index.count = header.count;
}

static uint64_t from_index(const struct unwind_table *table, int32_t distance)
{
	return table->index_address + (uint64_t)distance;
}

/* The last entry that starts at or below the address; or NULL. */
static const struct fde_entry *find_entry(struct unwind_table *table, uint64_t address)
{
	if (!table->has_sought_index)
		read_index(table);

	size_t low = 0, high = table->index.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (from_index(table, table->index.items[middle].start) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &table->index.items[low - 1] : NULL;
}

/* The start is stored twice, which confirms that the entry is whole and has the usual encoding. */
static bool read_entry(const struct unwind_table *table, const struct fde_entry *entry,
		       struct extent *out)
{
	uint64_t address = from_index(table, entry->fde);
	struct fde_start fde = { 0 };
	bool was_read = elf_file_read_at(table->elf, address, &fde, sizeof(fde));

	*out = (struct extent){ from_index(table, entry->start), fde.size };
	return was_read &&
	       address + offsetof(struct fde_start, start) + (uint64_t)fde.start == out->start;
}

bool unwind_table_function(struct unwind_table *table, uint64_t address, struct extent *out)
{
	const struct fde_entry *entry = find_entry(table, address);

	if (!entry)
		return false;
	if (!table->sizes)
		table->sizes = xcalloc(table->index.count, sizeof(*table->sizes));

	uint32_t *size = &table->sizes[entry - table->index.items];

	if (!*size && read_entry(table, entry, out))
		*size = (uint32_t)out->size;
	*out = (struct extent){ from_index(table, entry->start), *size };
	return address - out->start < out->size;
}

static void find_stub_sections(struct unwind_table *table)
{
	static const char *const names[STUB_SECTIONS] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr section;

	table->has_sought_stubs = true;
	for (size_t i = 0; i < STUB_SECTIONS; i++)
		if (elf_file_section_named(table->elf, names[i], &section))
			table->stubs[i] = (struct extent){ section.sh_addr, section.sh_size };
}

bool unwind_table_is_stub(struct unwind_table *table, uint64_t address)
{
	if (!table->has_sought_stubs)
		find_stub_sections(table);
	for (size_t i = 0; i < STUB_SECTIONS; i++)
		if (address - table->stubs[i].start < table->stubs[i].size)
			return true;
	return false;
}

/* A stub jumps on without a frame. The lazy binder's, which comes first in .plt, has one. */
static bool rule_of_stub(struct unwind_table *table, uint64_t address, struct unwind_rule *out)
{
	bool is_x86 = table->elf->header.e_machine == EM_X86_64;
	const struct extent *plt = &table->stubs[0];

	if (!unwind_table_is_stub(table, address))
		return false;
	if (address - plt->start < plt->size &&
	    (address - plt->start < (is_x86 ? X86_STUB_SIZE : 2 * X86_STUB_SIZE) ||
	     (is_x86 && address % X86_STUB_SIZE >= X86_STUB_PUSHED)))
		return false;
	out->kind = UNWIND_CALL;
	out->cfa = is_x86 ? unwind_sum(X86_64_RSP, 8) : unwind_sum(ARM64_SP, 0);
	out->return_address = is_x86 ? unwind_load(UNWIND_CFA, -8) : unwind_sum(ARM64_LR, 0);
	return true;
}

static struct unwind_value arm64_interrupted(int index)
{
	return unwind_load(ARM64_SP, ARM64_SIGFRAME_REGISTERS + 8 * index);
}

/* The vDSO's entry for it, if there is one, leads past the function that was interrupted. */
static bool rule_of_arm64_sigreturn(const struct elf_file *elf, uint64_t address,
				    struct unwind_rule *out)
{
	uint64_t code;

	/* A return address is looked up one byte early. */
	if (elf->header.e_machine != EM_AARCH64 ||
	    !elf_file_read_at(elf, (address + 1) & ~UINT64_C(3), &code, sizeof(code)) ||
	    le64toh(code) != ARM64_SIGRETURN)
		return false;
	out->kind = UNWIND_SIGNAL;
	out->cfa = arm64_interrupted(ARM64_SP);
	out->return_address = arm64_interrupted(ARM64_SP + 1);
	for (int number = ARM64_X19; number <= ARM64_LR; number++)
		unwind_rule_save(out, (uint8_t)number, arm64_interrupted(number));
	return true;
}

bool unwind_table_find(struct unwind_table *table, uint64_t address, struct unwind_rule *out)
{
	const struct elf_file *elf = table->elf;

	if (!table->has_sought_eh_frame)
		table->eh_frame = cfi_open_eh_frame(elf);
	table->has_sought_eh_frame = true;
	if (rule_of_arm64_sigreturn(elf, address, out) ||
	    (table->eh_frame && cfi_find(table->eh_frame, address, out)))
		return true;
	if (!table->eh_frame)
		return false;

	const struct fde_entry *entry = find_entry(table, address);
	struct extent function;

	if (entry &&
	    (!read_entry(table, entry, &function) || address - function.start < function.size)) {
		table->is_damaged = true;
		return false;
	}
	if (table->index.count && address - elf->header.e_entry < ENTRY_BYTES &&
	    entry == find_entry(table, elf->header.e_entry - 1)) {
		out->kind = UNWIND_OUTERMOST;
		return true;
	}
	return rule_of_stub(table, address, out);
}

bool unwind_table_find_debug(struct unwind_table *table, const struct elf_file *debug,
			     uint64_t address, struct unwind_rule *out)
{
	if (!table->has_sought_debug_frame) {
		table->debug_frame = cfi_open_debug_frame(table->elf);
		if (!table->debug_frame && debug)
			table->debug_frame = cfi_open_debug_frame(debug);
	}
	table->has_sought_debug_frame = true;
	return table->debug_frame && cfi_find(table->debug_frame, address, out);
}
