#include "base/buffer.h"

#include <stdio.h>

static char *extend(struct buffer *buffer, size_t length)
{
	vec_reserve(buffer, buffer->count + length + 1);

	char *start = buffer->items + buffer->count;

	buffer->count += length;
	start[length] = '\0';
	return start;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
	char *start = extend(buffer, length);

	if (length)
		memcpy(start, bytes, length);
}

void buffer_add_u32(struct buffer *buffer, uint32_t number)
{
	buffer_add(buffer, &number, sizeof(number));
}

void buffer_add_u64(struct buffer *buffer, uint64_t number)
{
	buffer_add(buffer, &number, sizeof(number));
}

void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_join(struct buffer *buffer, const char *separator, const char *item)
{
	if (buffer->count)
		buffer_puts(buffer, separator);
	buffer_puts(buffer, item);
}

void buffer_repeat(struct buffer *buffer, char byte, size_t times)
{
	memset(extend(buffer, times), byte, times);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	char small[128];
	va_list args;

	va_start(args, format);
	int length = vsnprintf(small, sizeof(small), format, args);
	va_end(args);
	if (length < 0)
		return;
	if ((size_t)length < sizeof(small)) {
		buffer_add(buffer, small, (size_t)length);
		return;
	}
	va_start(args, format);
	vsnprintf(extend(buffer, (size_t)length), (size_t)length + 1, format, args);
	va_end(args);
}

void buffer_clear(struct buffer *buffer)
{
	buffer->count = 0;
	extend(buffer, 0);
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->items ? buffer->items : "";
}
