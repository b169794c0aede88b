#include "symbol/line_reader.h"

#define READ_SIZE 32768
#define LINE_LENGTH_MAX 65536

bool line_reader_step(struct line_reader *reader, line_fn *each, void *context)
{
	struct buffer *pending = &reader->pending;

	vec_reserve(pending, pending->count + READ_SIZE);

	ssize_t length = sys_regular_read(&reader->file, pending->items + pending->count, READ_SIZE,
					  reader->position + pending->count);

	if (length <= 0)
		return true;

	size_t used = 0, count = pending->count + (size_t)length;

	for (char *end; (end = memchr(pending->items + used, '\n', count - used));) {
		*end = '\0';
		if (!reader->skipping)
			each(pending->items + used, reader->position + used, context);
		reader->skipping = false;
		used = (size_t)(end + 1 - pending->items);
	}
	if (count - used > LINE_LENGTH_MAX) {
		reader->skipping = true;
		used = count;
	}
	memmove(pending->items, pending->items + used, count - used);
	pending->count = count - used;
	reader->position += used;
	return false;
}

void line_reader_close(struct line_reader *reader)
{
	sys_regular_close(&reader->file);
	vec_free(&reader->pending);
	*reader = (struct line_reader){ .file = REGULAR_FILE_CLOSED };
}
