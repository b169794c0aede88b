#include "symbol/call_site.h"

#include <endian.h>

#define X86_CALL_DIRECT 0xe8
#define X86_CALL_INDIRECT 0xff /* with 2 in the reg field of its ModRM byte */
#define X86_CALL_BYTES_MAX 7

static uint32_t word_at(const unsigned char *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

/* Of an opcode with this ModRM byte, and what that makes follow. */
static int x86_length(unsigned int modrm, unsigned int sib)
{
	unsigned int mode = modrm >> 6, base = modrm & 7;
	int has_sib = mode != 3 && base == 4;

	if (mode == 2 || (mode == 0 && (has_sib ? sib & 7 : base) == 5))
		return 2 + has_sib + 4;
	return 2 + has_sib + (mode == 1);
}

static struct call_site x86_call(const struct elf_file *elf, uint64_t return_address)
{
	unsigned char bytes[X86_CALL_BYTES_MAX + 1] = { 0 };
	const unsigned char *end = bytes + X86_CALL_BYTES_MAX;

	if (!elf_file_read_at(elf, return_address - X86_CALL_BYTES_MAX, bytes, X86_CALL_BYTES_MAX))
		return (struct call_site){ 0 };

	int32_t callee = (int32_t)word_at(end - 4);

	if (end[-5] == X86_CALL_DIRECT && elf_file_is_code(elf, return_address + (uint64_t)callee))
		return (struct call_site){ CALL_DIRECT, callee };
	for (const unsigned char *at = bytes; at + 2 <= end; at++)
		if (*at == X86_CALL_INDIRECT && (at[1] >> 3 & 7) == 2 &&
		    at + x86_length(at[1], at[2]) == end)
			return (struct call_site){ .kind = CALL_INDIRECT };
	return (struct call_site){ 0 };
}

static struct call_site arm64_call(const struct elf_file *elf, uint64_t return_address)
{
	unsigned char bytes[4];

	if (return_address % 4 || !elf_file_read_at(elf, return_address - 4, bytes, sizeof(bytes)))
		return (struct call_site){ 0 };

	uint32_t word = word_at(bytes);

	/* BL has a signed distance of 26 bits, in instructions from itself. */
	if (word >> 26 == 0x25)
		return (struct call_site){ CALL_DIRECT, (int32_t)(word << 6) / 16 - 4 };
	/* BLR, and its forms that authenticate the pointer. */
	if ((word & 0xfefff000) == 0xd63f0000)
		return (struct call_site){ .kind = CALL_INDIRECT };
	return (struct call_site){ 0 };
}

struct call_site call_site_before(const struct elf_file *elf, uint64_t return_address)
{
	if (elf->header.e_machine == EM_AARCH64)
		return arm64_call(elf, return_address);
	return elf->header.e_machine == EM_X86_64 ? x86_call(elf, return_address)
						  : (struct call_site){ 0 };
}
