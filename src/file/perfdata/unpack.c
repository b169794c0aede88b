#include "file/perfdata/unpack.h"

#include <stdlib.h>
#include <string.h>

#include "base/nls.h"

#ifdef HAVE_ZSTD
#include <zstd.h>

/* What the highest compression level needs: 128 MiB. */
#define WINDOW_LOG_MAX 27

struct unpacker {
	ZSTD_DStream *zstd;
	ZSTD_inBuffer in;
	ZSTD_outBuffer out;
	size_t taken;
	uint64_t offset;
	bool swapped;
	bool dry; /* the piece has given all that it can */
	unsigned char packed[UINT16_MAX];
	unsigned char unpacked[4 * UINT16_MAX];
};

struct error *unpacker_create(struct unpacker **out)
{
	ZSTD_DStream *zstd = ZSTD_createDStream();

	if (!zstd)
		return error_new(ERROR_SYSTEM, _("out of memory"));
	ZSTD_DCtx_setParameter(zstd, ZSTD_d_windowLogMax, WINDOW_LOG_MAX);

	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));

	unpacker->zstd = zstd;
	unpacker->out = (ZSTD_outBuffer){ unpacker->unpacked, sizeof(unpacker->unpacked), 0 };
	*out = unpacker;
	return NULL;
}

void unpacker_destroy(struct unpacker *unpacker)
{
	if (unpacker)
		ZSTD_freeDStream(unpacker->zstd);
	free(unpacker);
}

void unpacker_feed(struct unpacker *unpacker, struct scanner piece, uint64_t offset)
{
	memcpy(unpacker->packed, piece.at, piece.left);
	unpacker->in = (ZSTD_inBuffer){ unpacker->packed, piece.left, 0 };
	unpacker->offset = offset;
	unpacker->swapped = piece.swapped;
	unpacker->dry = false;
}

static struct error *refill(struct unpacker *unpacker)
{
	ZSTD_outBuffer *out = &unpacker->out;

	out->pos -= unpacker->taken;
	memmove(unpacker->unpacked, unpacker->unpacked + unpacker->taken, out->pos);
	unpacker->taken = 0;

	/* The decoder stops at the end of a frame, and may hold output after its input is used. */
	for (size_t before = SIZE_MAX;
	     out->pos < out->size &&
	     (out->pos != before || unpacker->in.pos < unpacker->in.size);) {
		before = out->pos;

		size_t result = ZSTD_decompressStream(unpacker->zstd, out, &unpacker->in);

		if (ZSTD_isError(result))
			return error_damaged(unpacker->offset, ZSTD_getErrorName(result));
	}
	unpacker->dry = out->pos < out->size;
	return NULL;
}

struct error *unpacker_peek(struct unpacker *unpacker, size_t wanted, struct scanner *out)
{
	if (unpacker->out.pos - unpacker->taken < wanted && !unpacker->dry)
		TRY(refill(unpacker));
	*out = (struct scanner){
		.at = unpacker->unpacked + unpacker->taken,
		.left = unpacker->out.pos - unpacker->taken,
		.swapped = unpacker->swapped,
	};
	return NULL;
}

void unpacker_skip(struct unpacker *unpacker, size_t length)
{
	unpacker->taken += length;
}

#else

struct error *unpacker_create(struct unpacker **out UNUSED)
{
	return error_new(ERROR_UNSUPPORTED,
			 _("the recording is compressed, and pmtop was built without libzstd"));
}

void unpacker_destroy(struct unpacker *unpacker UNUSED)
{
}

void unpacker_feed(struct unpacker *unpacker UNUSED, struct scanner piece UNUSED,
		   uint64_t offset UNUSED)
{
}

struct error *unpacker_peek(struct unpacker *unpacker UNUSED, size_t wanted UNUSED,
			    struct scanner *out)
{
	*out = (struct scanner){ 0 };
	return NULL;
}

void unpacker_skip(struct unpacker *unpacker UNUSED, size_t length UNUSED)
{
}

#endif
