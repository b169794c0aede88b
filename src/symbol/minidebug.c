#include "symbol/minidebug.h"

#ifdef HAVE_LZMA

#include <lzma.h>

#define STEP_SIZE 32768
#define UNPACKED_MAX (128 << 20)

struct minidebug {
	const struct elf_file *binary;
	GElf_Shdr section;
	lzma_stream stream;
	struct regular_file unpacked;
};

struct minidebug *minidebug_start(const struct elf_file *binary)
{
	struct minidebug *packed = xcalloc(1, sizeof(*packed));

	packed->binary = binary;
	packed->unpacked = REGULAR_FILE_CLOSED;
	if (elf_file_section_named(binary, ".gnu_debugdata", &packed->section) &&
	    lzma_stream_decoder(&packed->stream, UNPACKED_MAX, 0) == LZMA_OK &&
	    sys_regular_create(&packed->unpacked) == 0)
		return packed;
	minidebug_destroy(packed);
	return NULL;
}

void minidebug_destroy(struct minidebug *packed)
{
	if (!packed)
		return;
	lzma_end(&packed->stream);
	sys_regular_close(&packed->unpacked);
	free(packed);
}

bool minidebug_step(struct minidebug *packed, struct elf_file **out)
{
	uint8_t input[STEP_SIZE], output[STEP_SIZE];
	lzma_stream *stream = &packed->stream;

	stream->next_in = input;
	stream->avail_in = elf_file_read(packed->binary, &packed->section, stream->total_in, input,
					 sizeof(input));
	stream->next_out = output;
	stream->avail_out = sizeof(output);

	lzma_ret result = lzma_code(stream, LZMA_RUN);

	*out = NULL;
	if (stream->total_out > UNPACKED_MAX ||
	    !sys_regular_append(&packed->unpacked, output, sizeof(output) - stream->avail_out))
		return true;
	if (result == LZMA_STREAM_END) {
		*out = elf_file_adopt(packed->unpacked);
		packed->unpacked = REGULAR_FILE_CLOSED;
	}
	return result != LZMA_OK;
}

#else

struct minidebug *minidebug_start(const struct elf_file *binary UNUSED)
{
	return NULL;
}

void minidebug_destroy(struct minidebug *packed UNUSED)
{
}

bool minidebug_step(struct minidebug *packed UNUSED, struct elf_file **out)
{
	*out = NULL;
	return true;
}

#endif
