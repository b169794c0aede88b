#include "cli/settings_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/write.h"
#include "sys/descriptor.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t"

static char *find_path(void)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (base && base[0] == '/')
		return xasprintf("%s/pmtop/config", base);
	return home && *home ? xasprintf("%s/.config/pmtop/config", home) : NULL;
}

/* The length of what comes before a comment and the blanks in front of that. */
static size_t content_length(const char *text)
{
	size_t length = 0;

	while (text[length] &&
	       !(text[length] == '#' && (!length || strchr(BLANKS, text[length - 1]))))
		length++;
	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	return length;
}

/* Without blanks or quotes around it. */
static char *unwrapped(const char *start, const char *end)
{
	AUTO_FREE char *text = text_trimmed(start, end);
	size_t length = strlen(text);

	if (length >= 2 && strchr("\"'", *text) && *text == text[length - 1])
		return xstrndup(text + 1, length - 2);
	return steal(text);
}

/* Takes the text over. */
static struct settings_line parse_line(char *text)
{
	struct settings_line line = { .text = text };
	size_t length = content_length(text);
	const char *equals = memchr(text, '=', length);

	if (length)
		line.key = unwrapped(text, equals ? equals : text + length);
	if (equals)
		line.value = unwrapped(equals + 1, text + length);
	return line;
}

static void free_line(struct settings_line *line)
{
	free(line->text);
	free(line->key);
	free(line->value);
}

/* Text pasted from a web page has them, and they look like any other blank. */
static void replace_hard_spaces(char *text)
{
	while ((text = strstr(text, NO_BREAK_SPACE))) {
		*text++ = ' ';
		memmove(text, text + 1, strlen(text));
	}
}

static void split_lines(struct settings_file *file, const char *text)
{
	text += text_mark_length(text);
	while (*text) {
		size_t length = strcspn(text, "\r\n");

		vec_push(&file->lines, parse_line(xstrndup(text, length)));
		text += length;
		text += *text == '\r';
		text += *text == '\n';
	}
}

struct error *settings_file_read(struct settings_file *file)
{
	*file = (struct settings_file){ .path = find_path() };
	if (!file->path)
		return NULL;

	int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return NULL;

	AUTO_FREE char *text = xcalloc(SETTINGS_MAX_BYTES + 2, 1);
	ssize_t length = fd < 0 ? -1 : read(fd, text, SETTINGS_MAX_BYTES + 1);
	int errnum = errno;

	sys_close(&fd);
	if (length < 0)
		return error_errno(errnum, _("cannot read %s"), file->path);
	if (length > SETTINGS_MAX_BYTES)
		return error_new(ERROR_FORMAT, _("%s is ignored: it is larger than %d bytes"),
				 file->path, SETTINGS_MAX_BYTES);
	if (strlen(text) < (size_t)length)
		return error_new(ERROR_FORMAT, _("%s is ignored: it is not UTF-8 text"),
				 file->path);
	replace_hard_spaces(text);
	split_lines(file, text);
	return NULL;
}

void settings_file_deinit(struct settings_file *file)
{
	vec_foreach (line, &file->lines)
		free_line(line);
	vec_free(&file->lines);
	free(steal(file->path));
}

struct settings_line *settings_file_find(const struct settings_file *file, const char *key)
{
	struct settings_line *found = NULL;

	vec_foreach (line, &file->lines)
		if (line->value && !strcasecmp(line->key, key))
			found = line;
	return found;
}

void settings_file_append(struct settings_file *file, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vec_push(&file->lines, parse_line(xvasprintf(format, args)));
	va_end(args);
}

void settings_line_change(struct settings_line *line, const char *value)
{
	char *text = xasprintf("%s =%s%s%s", line->key, *value ? " " : "", value,
			       line->text + content_length(line->text));

	free_line(line);
	*line = parse_line(text);
}

static struct error *make_parents(const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	for (char *slash = parent; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(parent, S_IRWXU) && errno != EEXIST)
			return error_errno(errno, _("cannot write %s"), parent);
	}
	return NULL;
}

struct error *settings_file_write(const struct settings_file *file)
{
	AUTO_VEC struct buffer text = { 0 };
	struct stat status;

	if (!file->path)
		return error_new(ERROR_SYSTEM, _("cannot save the settings: HOME is not set"));
	if (!stat(file->path, &status) &&
	    (status.st_uid != geteuid() || !(status.st_mode & S_IWUSR)))
		return error_new(ERROR_DENIED,
				 _("%s is left alone: it is read-only or another user's"),
				 file->path);
	vec_foreach (line, &file->lines)
		buffer_printf(&text, "%s\n", line->text);
	TRY(make_parents(file->path));

	AUTO_FREE char *real = realpath(file->path, NULL);

	return replace_file(real ? real : file->path, &text, REPLACE_SYNCED);
}
