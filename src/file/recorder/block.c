#include "file/recorder/block.h"

#include <endian.h>
#include <zlib.h>

#include "base/nls.h"
#include "base/scanner.h"

static uint32_t checksum_of(const void *bytes, size_t size)
{
	return (uint32_t)crc32(0, bytes, (uInt)size);
}

bool block_parse_header(const unsigned char bytes[BLOCK_HEADER_SIZE], struct block_header *out)
{
	struct scanner fields = { .at = bytes + BLOCK_MAGIC_SIZE,
				  .left = BLOCK_HEADER_SIZE - BLOCK_MAGIC_SIZE,
				  .swapped = BYTE_ORDER == BIG_ENDIAN };

	out->version = scan_u16(&fields);
	out->collector = scan_u16(&fields);
	out->packed_size = scan_u32(&fields);
	out->size = scan_u32(&fields);
	out->checksum = scan_u32(&fields);
	out->from_ns = scan_u64(&fields);
	out->to_ns = scan_u64(&fields);
	return !memcmp(bytes, BLOCK_MAGIC, BLOCK_MAGIC_SIZE) &&
	       scan_u32(&fields) == checksum_of(bytes, BLOCK_HEADER_SIZE - sizeof(uint32_t)) &&
	       out->packed_size <= BLOCK_BYTES_MAX && out->size <= BLOCK_BYTES_MAX;
}

#ifdef HAVE_ZSTD

#include <zstd.h>

#define PACKING_LEVEL 3

static void put_number(struct buffer *out, uint64_t number, size_t size)
{
	buffer_add(out, &(uint64_t){ htole64(number) }, size);
}

struct error *block_check_support(void)
{
	return NULL;
}

void block_pack(struct buffer *out, struct block_header header, const struct buffer *content)
{
	size_t start = out->count, room = ZSTD_compressBound(content->count);
	AUTO_FREE char *packed = xreallocarray(NULL, room, 1);
	size_t size = ZSTD_compress(packed, room, content->items, content->count, PACKING_LEVEL);

	/* With that much room, only memory can run out. The block then reads as damaged. */
	if (ZSTD_isError(size))
		size = 0;
	buffer_add(out, BLOCK_MAGIC, BLOCK_MAGIC_SIZE);
	put_number(out, BLOCK_VERSION, sizeof(header.version));
	put_number(out, header.collector, sizeof(header.collector));
	put_number(out, size, sizeof(header.packed_size));
	put_number(out, content->count, sizeof(header.size));
	put_number(out, checksum_of(packed, size), sizeof(header.checksum));
	put_number(out, header.from_ns, sizeof(header.from_ns));
	put_number(out, header.to_ns, sizeof(header.to_ns));
	put_number(out, checksum_of(out->items + start, out->count - start), sizeof(uint32_t));
	buffer_add(out, packed, size);
}

bool block_unpack(const struct block_header *header, const void *packed, struct buffer *out)
{
	out->count = 0;
	if (checksum_of(packed, header->packed_size) != header->checksum)
		return false;
	vec_reserve(out, (size_t)header->size + 1);
	if (ZSTD_decompress(out->items, header->size, packed, header->packed_size) != header->size)
		return false;
	out->count = header->size;
	return true;
}

#else

struct error *block_check_support(void)
{
	return error_new(ERROR_UNSUPPORTED,
			 _("the recorder needs a pmtop that is built with libzstd"));
}

void block_pack(struct buffer *out UNUSED, struct block_header header UNUSED,
		const struct buffer *content UNUSED)
{
}

bool block_unpack(const struct block_header *header UNUSED, const void *packed UNUSED,
		  struct buffer *out UNUSED)
{
	return false;
}

#endif
