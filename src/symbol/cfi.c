#include "symbol/cfi.h"

#include <dwarf.h>

#include "symbol/dwarf_file.h"

#define EH_FRAME_BYTES_MAX (UINT64_C(256) << 20)
#define EXPRESSION_DEPTH_MAX 8
/* As the base of a term that is only a number. */
#define NO_BASE UINT8_MAX

struct cfi {
	Dwarf_CFI *table;
	struct dwarf_file debug_frame; /* owns the table, if it is open */
	bool is_x86;
};

static bool is_supported(const struct elf_file *elf)
{
	return elf->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       (elf->header.e_machine == EM_X86_64 || elf->header.e_machine == EM_AARCH64);
}

static struct cfi *cfi_create(const struct elf_file *elf)
{
	struct cfi *cfi = xcalloc(1, sizeof(*cfi));

	cfi->is_x86 = elf->header.e_machine == EM_X86_64;
	return cfi;
}

static struct cfi *if_it_has_table(struct cfi *cfi)
{
	if (cfi->table)
		return cfi;
	cfi_destroy(cfi);
	return NULL;
}

struct cfi *cfi_open_eh_frame(const struct elf_file *elf)
{
	GElf_Shdr section;
	bool has_section = elf_file_section_named(elf, ".eh_frame", &section);

	/*
	 * Without that section, libdw reads all of the file. libelf then leaks the sections that it
	 * had read, so this is only for a file that has none.
	 */
	if (!is_supported(elf) || !elf_file_is_unchanged(elf) ||
	    (!has_section && elf->header.e_shnum) ||
	    (has_section ? section.sh_size : elf->file.size) > EH_FRAME_BYTES_MAX)
		return NULL;

	struct cfi *cfi = cfi_create(elf);

	cfi->table = dwarf_getcfi_elf(elf->elf);
	return if_it_has_table(cfi);
}

struct cfi *cfi_open_debug_frame(const struct elf_file *elf)
{
	static const char *const sections[] = { ".debug_frame", NULL };

	if (!is_supported(elf) || !elf_file_section_named(elf, *sections, &(GElf_Shdr){ 0 }))
		return NULL;

	struct cfi *cfi = cfi_create(elf);

	if (dwarf_file_open(&cfi->debug_frame, elf, sections))
		cfi->table = dwarf_getcfi(cfi->debug_frame.dwarf);
	return if_it_has_table(cfi);
}

void cfi_destroy(struct cfi *cfi)
{
	if (!cfi)
		return;
	if (cfi->debug_frame.dwarf)
		dwarf_file_close(&cfi->debug_frame);
	else
		dwarf_cfi_end(cfi->table);
	free(cfi);
}

/*
 * An expression is evaluated once, with symbols for the registers. That covers what occurs: signal
 * frames, realigned stacks, and PLT stubs, which compute with the low bits of their own address.
 */
struct term {
	uint8_t base;
	bool loads;
	uint64_t offset, addend;
};

struct evaluation {
	const struct cfi *cfi;
	uint64_t address;
	struct term stack[EXPRESSION_DEPTH_MAX];
	size_t depth;
};

static bool push(struct evaluation *evaluation, uint8_t base, uint64_t offset)
{
	if (evaluation->depth == EXPRESSION_DEPTH_MAX)
		return false;
	evaluation->stack[evaluation->depth++] = (struct term){ .base = base, .offset = offset };
	return true;
}

static bool push_register(struct evaluation *evaluation, uint64_t number, uint64_t offset)
{
	if (evaluation->cfi->is_x86 && number == X86_64_RIP)
		return push(evaluation, NO_BASE, evaluation->address + offset);
	return number < UNWIND_REGISTERS && push(evaluation, (uint8_t)number, offset);
}

static bool load(struct evaluation *evaluation)
{
	struct term *top = evaluation->depth ? &evaluation->stack[evaluation->depth - 1] : NULL;

	if (!top || top->loads || top->base == NO_BASE)
		return false;
	top->loads = true;
	return true;
}

/* The second operand must be a number, and the first too unless that is added to it. */
static bool combine(struct evaluation *evaluation, uint8_t operation)
{
	if (evaluation->depth < 2)
		return false;

	const struct term *second = &evaluation->stack[--evaluation->depth];
	struct term *first = &evaluation->stack[evaluation->depth - 1];
	uint64_t number = second->offset;

	if (second->base != NO_BASE)
		return false;
	if (operation == DW_OP_plus || operation == DW_OP_minus) {
		*(first->loads ? &first->addend : &first->offset) +=
			operation == DW_OP_plus ? number : -number;
		return true;
	}
	if (operation == DW_OP_and)
		first->offset &= number;
	else if (operation == DW_OP_ge)
		first->offset = (int64_t)first->offset >= (int64_t)number;
	else
		first->offset <<= number % 64;
	return first->base == NO_BASE;
}

static bool apply(struct evaluation *evaluation, const Dwarf_Op *op)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return push(evaluation, NO_BASE, op->atom - (uint64_t)DW_OP_lit0);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return push(evaluation, NO_BASE, op->number);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return push_register(evaluation, op->atom - (uint64_t)DW_OP_breg0, op->number);
	switch (op->atom) {
	case DW_OP_bregx:
		return push_register(evaluation, op->number, op->number2);
	case DW_OP_regx:
		return push_register(evaluation, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(evaluation, UNWIND_CFA, 0);
	case DW_OP_plus_uconst:
		return push(evaluation, NO_BASE, op->number) && combine(evaluation, DW_OP_plus);
	case DW_OP_plus:
	case DW_OP_minus:
	case DW_OP_and:
	case DW_OP_ge:
	case DW_OP_shl:
		return combine(evaluation, op->atom);
	case DW_OP_deref:
		return load(evaluation);
	default:
		return op->atom == DW_OP_stack_value;
	}
}

static bool fits_offset(uint64_t number)
{
	return (int64_t)number >= INT32_MIN && (int64_t)number <= INT32_MAX;
}

/* A register's expression usually says where its value is kept; the CFA's gives the value. */
static bool reduce(const struct cfi *cfi, uint64_t address, const Dwarf_Op *ops, size_t count,
		   bool is_location, struct unwind_value *out)
{
	struct evaluation evaluation = { .cfi = cfi, .address = address };

	for (size_t i = 0; i < count; i++)
		if (!apply(&evaluation, &ops[i]))
			return false;
	if (!evaluation.depth || (is_location && ops[count - 1].atom != DW_OP_stack_value &&
				  ops[count - 1].atom != DW_OP_regx && !load(&evaluation)))
		return false;

	const struct term *term = &evaluation.stack[evaluation.depth - 1];

	*out = (struct unwind_value){ term->base, term->loads, (int32_t)term->offset,
				      (int32_t)term->addend };
	return term->base != NO_BASE && fits_offset(term->offset) && fits_offset(term->addend);
}

enum recovery { RECOVERY_FAILED, RECOVERY_UNDEFINED, RECOVERY_SAME, RECOVERY_FOUND };

static enum recovery recover(const struct cfi *cfi, Dwarf_Frame *frame, uint64_t address,
			     int number, struct unwind_value *out)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return RECOVERY_FAILED;
	if (!count)
		return ops ? RECOVERY_UNDEFINED : RECOVERY_SAME;
	return reduce(cfi, address, ops, count, true, out) ? RECOVERY_FOUND : RECOVERY_FAILED;
}

static enum unwind_kind reduce_frame(const struct cfi *cfi, Dwarf_Frame *frame, uint64_t address,
				     struct unwind_rule *rule)
{
	uint32_t wanted = cfi->is_x86 ? X86_64_CALLEE_SAVED : ARM64_CALLEE_SAVED;
	bool is_signal = false;
	int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	struct unwind_value value;
	Dwarf_Op *ops;
	size_t count;

	if (link < 0)
		return UNWIND_NO_RULE;

	enum recovery recovery = recover(cfi, frame, address, link, &rule->return_address);

	if (recovery == RECOVERY_UNDEFINED)
		return UNWIND_OUTERMOST;
	if (recovery == RECOVERY_SAME && !cfi->is_x86 && link < UNWIND_REGISTERS)
		rule->return_address = unwind_sum((uint8_t)link, 0);
	else if (recovery != RECOVERY_FOUND)
		return UNWIND_NO_RULE;
	if (dwarf_frame_cfa(frame, &ops, &count) ||
	    !reduce(cfi, address, ops, count, false, &rule->cfa))
		return UNWIND_NO_RULE;
	/* libdw calls some registers undefined that a function never mentions. */
	for (; wanted; wanted &= wanted - 1) {
		recovery = recover(cfi, frame, address, __builtin_ctz(wanted), &value);
		if (recovery == RECOVERY_FAILED)
			return UNWIND_NO_RULE;
		if (recovery == RECOVERY_FOUND)
			unwind_rule_save(rule, (uint8_t)__builtin_ctz(wanted), value);
	}
	return is_signal ? UNWIND_SIGNAL : UNWIND_CALL;
}

bool cfi_find(struct cfi *cfi, uint64_t address, struct unwind_rule *out)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(cfi->table, address, &frame))
		return false;
	*out = (struct unwind_rule){ 0 };
	out->kind = reduce_frame(cfi, frame, address, out);
	free(frame);
	return true;
}
