#include "sample/unwind.h"

#include "sample/stack.h"

#define WORD sizeof(uint64_t)
/*
 * Ends a chain that could not be followed. perf.data has no way to say so, but a return address
 * that nothing maps makes stack_locate, and a reader of the file, take the stack for truncated.
 */
#define TRUNCATION_MARK 1
/* Stands for the start of a function that was called through a pointer. */
#define ANY_CALLEE UINT64_MAX
/* How many words of a frame without a rule are searched for a return address. */
#define SEARCHED_WORDS 64
#define BIT(number) (UINT64_C(1) << (number))
/* In a table from perf's numbers for registers to DWARF's. */
#define PC UNWIND_REGISTERS
#define UNUSED_REGISTER UINT8_MAX

#define X86_64_SAMPLED UINT64_C(0xff01ff)
#define ARM64_SAMPLED UINT64_C(0x1ffffffff)

struct architecture {
	uint8_t sp, fp;
	uint32_t callee_saved;
	uint64_t address_mask; /* leaves out the bits that authenticate a pointer */
	uint8_t arguments[3];
	uint8_t (*dwarf_number)(int perf_number);
};

static uint8_t x86_64_number(int number)
{
	static const uint8_t low[] = { 0, X86_64_RBX, 2, 1, 4, 5, X86_64_RBP, X86_64_RSP, PC };

	if (number >= 16 && number < 24)
		return (uint8_t)(number - 8);
	return (size_t)number < ARRAY_SIZE(low) ? low[number] : UNUSED_REGISTER;
}

static uint8_t arm64_number(int number)
{
	return number <= PC ? (uint8_t)number : UNUSED_REGISTER;
}

static const struct architecture x86_64 = { X86_64_RSP, X86_64_RBP,  X86_64_CALLEE_SAVED,
					    UINT64_MAX, { 5, 4, 1 }, x86_64_number };
static const struct architecture arm64 = { ARM64_SP,	       ARM64_FP,
					   ARM64_CALLEE_SAVED, (UINT64_C(1) << 48) - 1,
					   { 0, 1, 2 },	       arm64_number };

uint64_t unwind_register_mask(void)
{
#if !defined(HAVE_DW) || defined(__ILP32__)
	return 0;
#elif defined(__x86_64__)
	return X86_64_SAMPLED;
#elif defined(__aarch64__)
	return ARM64_SAMPLED;
#else
	return 0;
#endif
}

/* Only arm64 numbers its pc this high. Any other machine's binaries yield no rules. */
static const struct architecture *architecture_of(uint64_t register_mask)
{
	return register_mask >> PC & 1 ? &arm64 : &x86_64;
}

struct registers {
	uint64_t values[UNWIND_REGISTERS + 1]; /* the last is for the CFA */
	uint64_t known;
	uint64_t pc;
};

struct walk {
	struct unwinder *unwinder;
	struct symbolizer *symbolizer;
	const struct architecture *arch;
	pid_t pid;
	struct registers now;
	bool was_interrupted; /* pc is the next instruction, and not a return address */
	struct user_state copy;
	uint64_t copy_start, first_fp;
	struct words fp_chain; /* the kernel's walk of the frame pointers, from the first pc on */
};

static void load_registers(struct walk *walk, uint64_t mask)
{
	for (size_t i = 0; i < walk->copy.registers.count; i++, mask &= mask - 1) {
		uint8_t number = walk->arch->dwarf_number(__builtin_ctzll(mask));

		if (number == PC) {
			walk->now.pc = words_at(walk->copy.registers, i);
		} else if (number != UNUSED_REGISTER) {
			walk->now.values[number] = words_at(walk->copy.registers, i);
			walk->now.known |= BIT(number);
		}
	}
	walk->copy_start = walk->now.values[walk->arch->sp];
	walk->first_fp = walk->now.values[walk->arch->fp];
}

static bool read_word(const struct walk *walk, uint64_t address, uint64_t *out)
{
	uint64_t offset = address - walk->copy_start;

	if (offset >= walk->copy.stack_size || walk->copy.stack_size - offset < WORD)
		return false;
	memcpy(out, walk->copy.stack + offset, WORD);
	return true;
}

static uint64_t sum_of(const struct walk *walk, struct unwind_value value)
{
	return walk->now.values[value.base] + (uint64_t)value.offset;
}

static bool is_known(const struct walk *walk, uint8_t number)
{
	return number == UNWIND_CFA || walk->now.known & BIT(number);
}

static bool evaluate(const struct walk *walk, struct unwind_value value, uint64_t *out)
{
	*out = sum_of(walk, value);
	if (!is_known(walk, value.base) || (value.loads && !read_word(walk, *out, out)))
		return false;
	*out += (uint64_t)value.addend;
	return true;
}

/* Whether the frame pointer points to the caller's, with the return address in the next word. */
static bool find_frame_record(const struct architecture *arch, const struct unwind_rule *rule,
			      int32_t *out_offset)
{
	const struct unwind_value *link = &rule->return_address;

	*out_offset = link->offset - (int32_t)WORD;
	if (rule->kind != UNWIND_CALL || !link->loads || link->base != UNWIND_CFA ||
	    (arch == &x86_64 && !rule->keeps_frame_pointer &&
	     (rule->cfa.base != arch->fp || rule->cfa.loads)))
		return false;
	for (const struct saved_register *saved = rule->saved; saved < rule->saved + rule->count;
	     saved++)
		if (saved->number == arch->fp)
			return saved->value.loads && saved->value.base == UNWIND_CFA &&
			       saved->value.offset == *out_offset;
	return false;
}

static bool find_cfa(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t *cfa = &walk->now.values[UNWIND_CFA];
	int32_t record;

	if (is_known(walk, rule->cfa.base))
		return rule->cfa.base != UNWIND_CFA && evaluate(walk, rule->cfa, cfa);
	if (!is_known(walk, walk->arch->fp) || !find_frame_record(walk->arch, rule, &record))
		return false;
	*cfa = walk->now.values[walk->arch->fp] - (uint64_t)record;
	return true;
}

/*
 * On arm64, Go keeps its frame record just below the stack pointer, so the innermost is not in the
 * copy. The kernel's chain is then entered at the next one, just below the caller's.
 */
static void skip_uncopied_record(struct walk *walk, const struct unwind_rule *rule)
{
	if (walk->arch != &arm64 || !rule->keeps_frame_pointer || !walk->fp_chain.count ||
	    walk->first_fp + WORD != walk->copy_start)
		return;
	walk->first_fp = walk->now.values[UNWIND_CFA] - WORD;
	walk->fp_chain = (struct words){ walk->fp_chain.bytes + WORD, walk->fp_chain.count - 1 };
}

/* Nothing changes if it fails. */
static bool step_by_rule(struct walk *walk, const struct unwind_rule *rule)
{
	struct registers *now = &walk->now;
	uint64_t known = (now->known & walk->arch->callee_saved) | BIT(walk->arch->sp);
	uint64_t sp = now->values[walk->arch->sp], values[UNWIND_SAVED_MAX], pc;

	/* Only a function that has called nothing can have a frame of no size. */
	if (!find_cfa(walk, rule) || !evaluate(walk, rule->return_address, &pc) ||
	    (rule->kind != UNWIND_SIGNAL && now->values[UNWIND_CFA] < sp + !walk->was_interrupted))
		return false;
	for (size_t i = 0; i < rule->count; i++) {
		const struct saved_register *saved = &rule->saved[i];

		/* In an epilogue, the table still has the places of what has been popped. */
		if (walk->was_interrupted && saved->value.loads && sum_of(walk, saved->value) < sp)
			values[i] = now->values[saved->number];
		else if (evaluate(walk, saved->value, &values[i]))
			known |= BIT(saved->number);
		else
			known &= ~BIT(saved->number);
	}
	for (size_t i = 0; i < rule->count; i++)
		now->values[rule->saved[i].number] = values[i];
	skip_uncopied_record(walk, rule);
	now->values[walk->arch->sp] = now->values[UNWIND_CFA];
	now->known = known;
	now->pc = pc & walk->arch->address_mask;
	return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
	const struct architecture *arch = walk->arch;
	struct registers *now = &walk->now;
	uint64_t fp = now->values[arch->fp], next_fp, pc;

	if (!is_known(walk, arch->fp) || fp % WORD || fp < now->values[arch->sp] ||
	    !read_word(walk, fp, &next_fp) || !read_word(walk, fp + WORD, &pc))
		return false;
	/* On arm64 the record may lie anywhere in the frame, so this is only a lower bound. */
	now->values[arch->sp] = fp + 2 * WORD;
	now->values[arch->fp] = next_fp;
	now->known = BIT(arch->fp) | (arch == &x86_64 ? BIT(arch->sp) : 0);
	now->pc = pc & arch->address_mask;
	return true;
}

static const struct unwind_rule *rule_at(const struct walk *walk, uint64_t address)
{
	return location_unwind_rule(symbolizer_locate(walk->symbolizer, walk->pid, address, false));
}

/* Where the call before a return address went. 0 if it follows none. */
static uint64_t callee_before(const struct walk *walk, uint64_t address)
{
	struct location location =
		symbolizer_locate(walk->symbolizer, walk->pid, address - 1, false);

	if (location.object->is_unknown)
		return 0;

	const struct unwind_rule *rule = location_unwind_rule(location);

	if (rule->call.kind == CALL_INDIRECT || rule->kind == UNWIND_SIGNAL)
		return ANY_CALLEE;
	return rule->call.kind == CALL_DIRECT ? address + (uint64_t)rule->call.callee : 0;
}

/* The callee, if the present function, which has no rule, can start there; or else 0. */
static uint64_t as_own_start(const struct walk *walk, uint64_t callee)
{
	uint64_t pc = walk->now.pc - !walk->was_interrupted;

	if (!callee || callee > pc || rule_at(walk, callee)->kind != UNWIND_NO_RULE)
		return 0;

	const struct object *object =
		symbolizer_locate(walk->symbolizer, walk->pid, pc, false).object;

	return symbolizer_locate(walk->symbolizer, walk->pid, callee, false).object == object
		       ? callee
		       : 0;
}

/* Where a function that has no frame record would return to; 0 if it has called another. */
static uint64_t frameless_link(const struct walk *walk)
{
	uint64_t link = 0;

	if (walk->was_interrupted && walk->arch == &x86_64)
		read_word(walk, walk->now.values[X86_64_RSP], &link);
	else if (walk->was_interrupted && is_known(walk, ARM64_LR))
		link = walk->now.values[ARM64_LR];
	return link & walk->arch->address_mask;
}

static bool has_nearer_start_below_record(const struct walk *walk, uint64_t start)
{
	uint64_t at = walk->now.values[walk->arch->sp], word;

	for (int i = 0; i < SEARCHED_WORDS && at < walk->now.values[walk->arch->fp];
	     i++, at += WORD)
		if (read_word(walk, at, &word) &&
		    as_own_start(walk, callee_before(walk, word & walk->arch->address_mask)) >
			    start)
			return true;
	return false;
}

/*
 * Code without a table may keep frame pointers. The record may also be a caller's, or none at all,
 * so its return address must follow a call that can have led here, and no other one a call to a
 * nearer address: functions do not overlap.
 */
static bool step_without_rule(struct walk *walk)
{
	const struct architecture *arch = walk->arch;
	struct registers *now = &walk->now;
	uint64_t recorded;

	if (!is_known(walk, arch->fp) || now->values[arch->fp] < now->values[arch->sp] ||
	    !read_word(walk, now->values[arch->fp] + WORD, &recorded))
		return false;
	recorded &= arch->address_mask;

	uint64_t callee = callee_before(walk, recorded), start = as_own_start(walk, callee);
	uint64_t link = frameless_link(walk);
	uint64_t link_callee = link && link != recorded ? callee_before(walk, link) : 0;

	if (!callee || link_callee == ANY_CALLEE)
		return false;
	if (as_own_start(walk, link_callee) <= start)
		return (start || callee == ANY_CALLEE) &&
		       !has_nearer_start_below_record(walk, start) && step_by_frame_pointer(walk);
	/* A leaf without a record, if the function that has this one can hold the call. */
	if (callee > link)
		return false;
	now->pc = link;
	now->values[arch->sp] += arch == &x86_64 ? WORD : 0;
	now->known = BIT(arch->fp) | (arch == &x86_64 ? BIT(arch->sp) : 0);
	return true;
}

/* The index in the kernel's chain of the return address in the present frame's record; or 0. */
static size_t find_link(const struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t wanted = walk->now.values[walk->arch->fp], fp = walk->first_fp;
	int32_t record;

	if (!is_known(walk, walk->arch->fp) ||
	    (rule->kind != UNWIND_FRAME_POINTER &&
	     !(find_frame_record(walk->arch, rule, &record) &&
	       walk->now.values[UNWIND_CFA] + (uint64_t)record == wanted)))
		return 0;
	for (size_t index = 1; index < walk->fp_chain.count; index++) {
		if (fp == wanted)
			return index;
		if (!read_word(walk, fp, &fp))
			break;
	}
	return 0;
}

/* Past the end of the copy, the kernel's chain holds for as long as functions keep records. */
static bool follow_frame_pointers(struct walk *walk, const struct unwind_rule *rule)
{
	int32_t record;

	for (size_t index = find_link(walk, rule); index && index < walk->fp_chain.count; index++) {
		uint64_t pc = words_at(walk->fp_chain, index);

		if (!pc || pc >= PERF_CONTEXT_MAX)
			break;
		vec_push(&walk->unwinder->chain, pc);
		rule = rule_at(walk, pc - 1);
		if (rule->kind != UNWIND_FRAME_POINTER &&
		    !find_frame_record(walk->arch, rule, &record))
			return rule->kind == UNWIND_OUTERMOST;
	}
	return false;
}

/* Appends the frames from the present one outwards. True if it reached the outermost. */
static bool unwind(struct walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;

	vec_push(&unwinder->chain, walk->now.pc);
	while (unwinder->chain.count < STACK_DEPTH_MAX) {
		const struct unwind_rule *rule =
			rule_at(walk, walk->now.pc - !walk->was_interrupted);
		enum unwind_kind kind = rule->kind;

		if (kind == UNWIND_OUTERMOST)
			return true;
		if (kind == UNWIND_NO_RULE) {
			if (!step_without_rule(walk))
				return false;
		} else if (!(kind == UNWIND_FRAME_POINTER ? step_by_frame_pointer(walk)
							  : step_by_rule(walk, rule))) {
			return follow_frame_pointers(walk, rule);
		}
		if (!walk->now.pc || walk->now.pc >= PERF_CONTEXT_MAX - 1)
			return false;
		/*
		 * Readers look one byte before each address but the first. Neither a signal's
		 * trampoline nor what the signal interrupted follows a call, so both are moved.
		 */
		if (kind == UNWIND_SIGNAL && !walk->was_interrupted)
			unwinder->chain.items[unwinder->chain.count - 1]++;
		walk->was_interrupted = kind == UNWIND_SIGNAL;
		vec_push(&unwinder->chain, walk->now.pc + walk->was_interrupted);
	}
	return false;
}

/* Copies the kernel's part of a chain, and returns the user's. */
static struct words split_chain(struct unwinder *unwinder, struct words chain)
{
	size_t used = 0;

	unwinder->chain.count = 0;
	while (used < chain.count && words_at(chain, used++) != PERF_CONTEXT_USER)
		vec_push(&unwinder->chain, words_at(chain, used - 1));
	return (struct words){ chain.bytes + used * WORD, chain.count - used };
}

static struct words chain_of(const struct unwinder *unwinder)
{
	return (struct words){ (const unsigned char *)unwinder->chain.items,
			       unwinder->chain.count };
}

void unwind_arguments(const struct perf_event_attr *attr, const struct record *sample,
		      uint64_t *out, size_t count)
{
	struct walk walk = { .arch = architecture_of(attr->sample_regs_user) };

	if (!record_user_state(attr, sample, &walk.copy))
		return;
	load_registers(&walk, attr->sample_regs_user);
	for (size_t i = 0; i < count && i < ARRAY_SIZE(walk.arch->arguments); i++)
		out[i] = walk.now.values[walk.arch->arguments[i]];
}

struct words unwind_from(struct unwinder *unwinder, struct symbolizer *symbolizer, pid_t pid,
			 uint64_t sp, uint64_t pc, const unsigned char *stack, size_t stack_size)
{
	struct walk walk = { .unwinder = unwinder,
			     .symbolizer = symbolizer,
			     .arch = architecture_of(unwind_register_mask()),
			     .pid = pid,
			     .now.pc = pc,
			     .was_interrupted = true,
			     .copy = { .stack = stack, .stack_size = stack_size },
			     .copy_start = sp };

	walk.now.values[walk.arch->sp] = sp;
	walk.now.known = BIT(walk.arch->sp);
	unwinder->chain.count = 0;
	vec_push(&unwinder->chain, PERF_CONTEXT_USER);
	if (!unwind(&walk))
		vec_push(&unwinder->chain, TRUNCATION_MARK);
	return chain_of(unwinder);
}

void unwind_sample(struct unwinder *unwinder, struct symbolizer *symbolizer,
		   const struct perf_event_attr *attr, struct record *sample)
{
	struct walk walk = { .unwinder = unwinder,
			     .symbolizer = symbolizer,
			     .arch = architecture_of(attr->sample_regs_user),
			     .pid = sample->pid == NO_ID ? 0 : sample->pid,
			     .was_interrupted = true };
	struct sample_body *body = &sample->sample;

	if (!record_user_state(attr, sample, &walk.copy))
		return;
	body->rest.left = 0;
	walk.fp_chain = split_chain(unwinder, body->callchain);
	/* A 32-bit program has only what its frame pointers gave. */
	if (walk.copy.abi != PERF_SAMPLE_REGS_ABI_64 && walk.fp_chain.count)
		return;
	load_registers(&walk, attr->sample_regs_user);
	vec_push(&unwinder->chain, PERF_CONTEXT_USER);
	if (walk.copy.abi != PERF_SAMPLE_REGS_ABI_64)
		vec_push(&unwinder->chain, walk.now.pc);
	if (walk.copy.abi != PERF_SAMPLE_REGS_ABI_64 || !unwind(&walk))
		vec_push(&unwinder->chain, TRUNCATION_MARK);
	body->callchain = chain_of(unwinder);
	body->callchain_limit = UINT16_MAX;
}
