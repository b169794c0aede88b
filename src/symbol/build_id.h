/* The hash by which the linker identifies a binary. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_MAX 20

struct build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[BUILD_ID_MAX];
};

/* False if either is unknown. Old recordings pad a short id with zeros, which is allowed for. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);
/* "ab/cdef...", as directories of debug files have it; to be freed. */
char *build_id_path(const struct build_id *id);

/* From ELF notes with headers in this machine's byte order. */
struct build_id build_id_from_notes(const void *notes, size_t size);
struct build_id build_id_of_kernel(void);
struct build_id build_id_of_module(const char *name);
