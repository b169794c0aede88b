/* A growable run of bytes, always followed by a NUL once anything was added. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

struct buffer {
	VEC_FIELDS(char);
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
/* In this machine's byte order. */
void buffer_add_u32(struct buffer *buffer, uint32_t number);
void buffer_add_u64(struct buffer *buffer, uint64_t number);
void buffer_puts(struct buffer *buffer, const char *text);
/* Appends an item to a list: the separator comes first, unless the buffer is empty. */
void buffer_join(struct buffer *buffer, const char *separator, const char *item);
void buffer_repeat(struct buffer *buffer, char byte, size_t times);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Empties the buffer and keeps its memory. */
void buffer_clear(struct buffer *buffer);
/* Never NULL. */
const char *buffer_text(const struct buffer *buffer);
