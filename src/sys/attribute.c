#include "sys/attribute.h"

#include "base/text.h"
#include "sys/fs.h"

PRINTF_LIKE(1, 0) static char *read_trimmed(const char *format, va_list args)
{
	AUTO_FREE char *path = xvasprintf(format, args);
	AUTO_VEC struct buffer content = { 0 };

	if (sys_read_file(&content, "%s", path) < 0)
		return NULL;
	return text_trimmed(content.items, content.items + content.count);
}

char *sys_read_string(const char *path, ...)
{
	va_list args;

	va_start(args, path);
	char *text = read_trimmed(path, args);
	va_end(args);
	return text;
}

bool sys_read_long(long *out, const char *path, ...)
{
	va_list args;
	char *end;

	va_start(args, path);
	AUTO_FREE char *text = read_trimmed(path, args);
	va_end(args);
	if (!text)
		return false;

	long number = strtol(text, &end, 0);

	if (end == text || *end)
		return false;
	*out = number;
	return true;
}

bool sys_read_ids(struct id_list *out, const char *path, ...)
{
	struct id_list ids = { 0 };
	va_list args;

	va_start(args, path);
	AUTO_FREE char *text = read_trimmed(path, args);
	va_end(args);
	if (!text || !id_list_parse(&ids, text)) {
		vec_free(&ids);
		return false;
	}
	vec_free(out);
	*out = ids;
	return true;
}
