#include "symbol/disassemble.h"

void instruction_list_deinit(struct instruction_list *list)
{
	vec_foreach (instruction, list)
		name_unref(instruction->text);
	vec_free(list);
}

#ifdef HAVE_CAPSTONE

#include <capstone/capstone.h>
#include <dlfcn.h>

#define FUNCTION_BYTES_MAX (1 << 20)

static struct {
	__typeof__(cs_open) *open;
	__typeof__(cs_option) *option;
	__typeof__(cs_disasm) *disasm;
	__typeof__(cs_free) *free;
	__typeof__(cs_close) *close;
} capstone;

/* Its tables would add megabytes to every start of pmtop, so it is loaded when first needed. */
bool disassembler_is_present(void)
{
	static bool was_sought;

	if (was_sought)
		return capstone.close;
	was_sought = true;

	AUTO_FREE char *name = xasprintf("libcapstone.so.%d", CS_API_MAJOR);
	void *library = dlopen(name, RTLD_NOW);

	if (!library)
		return false;
	*(void **)&capstone.open = dlsym(library, "cs_open");
	*(void **)&capstone.option = dlsym(library, "cs_option");
	*(void **)&capstone.disasm = dlsym(library, "cs_disasm");
	*(void **)&capstone.free = dlsym(library, "cs_free");
	*(void **)&capstone.close = dlsym(library, "cs_close");
	return capstone.close;
}

static bool open_for(GElf_Half machine, csh *out)
{
	if (machine == EM_AARCH64)
		return !capstone.open(CS_ARCH_ARM64, CS_MODE_ARM, out);
	if ((machine != EM_X86_64 && machine != EM_386) ||
	    capstone.open(CS_ARCH_X86, machine == EM_386 ? CS_MODE_32 : CS_MODE_64, out))
		return false;
	capstone.option(*out, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	return true;
}

void disassemble(const struct elf_file *elf, struct extent function, struct instruction_list *out)
{
	cs_insn *decoded = NULL;
	csh handle;

	if (function.size > FUNCTION_BYTES_MAX || !disassembler_is_present())
		return;

	AUTO_FREE uint8_t *code = xcalloc(1, (size_t)function.size + 1);

	if (!elf_file_is_unchanged(elf) ||
	    !elf_file_read_at(elf, function.start, code, (size_t)function.size) ||
	    !open_for(elf->header.e_machine, &handle))
		return;
	/* After bytes that it does not know, x86 code has no telling where the next one starts. */
	if (elf->header.e_machine == EM_AARCH64)
		capstone.option(handle, CS_OPT_SKIPDATA, CS_OPT_ON);

	size_t count =
		capstone.disasm(handle, code, (size_t)function.size, function.start, 0, &decoded);

	for (const cs_insn *one = decoded; one && one < decoded + count; one++)
		vec_push(out,
			 (struct instruction){
				 one->address, one->size,
				 *one->op_str ? name_printf("%-7s %s", one->mnemonic, one->op_str)
					      : name_new(one->mnemonic) });
	if (count)
		capstone.free(decoded, count);
	capstone.close(&handle);
}

#else

bool disassembler_is_present(void)
{
	return false;
}

void disassemble(const struct elf_file *elf UNUSED, struct extent function UNUSED,
		 struct instruction_list *out UNUSED)
{
}

#endif
