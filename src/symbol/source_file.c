#include "symbol/source_file.h"

#include "base/buffer.h"
#include "sys/fs.h"

#define SOURCE_BYTES_MAX (32 << 20)
#define LINE_BYTES_MAX 512
#define TAB_WIDTH 8

struct source_file {
	name_t path;
	bool is_newer;
	char *text;
	VEC(const char *) lines;
};

/* A binary names any path that it likes, so only what its owner could read is shown for it. */
static bool is_open_to(const struct regular_file *source, uid_t owner)
{
	struct stat status;

	return !owner || source->owner == owner ||
	       (!sys_stat(&status, "/proc/self/fd/%d", source->fd) && status.st_mode & S_IROTH);
}

static void load(struct source_file *file, const struct regular_file *binary)
{
	struct regular_file source;

	if (sys_regular_open(&source, file->path, 0))
		return;
	file->is_newer = source.modified_ns > binary->modified_ns;
	if (!file->is_newer && source.size <= SOURCE_BYTES_MAX &&
	    is_open_to(&source, binary->owner)) {
		file->text = xcalloc(1, (size_t)source.size + 1);
		sys_regular_read(&source, file->text, (size_t)source.size, 0);
	}
	sys_regular_close(&source);
	for (char *rest = file->text, *line; (line = strsep(&rest, "\n"));)
		vec_push(&file->lines, line);
}

static name_t expand_tabs(const char *line)
{
	AUTO_VEC struct buffer text = { 0 };

	for (; *line && *line != '\r' && text.count < LINE_BYTES_MAX; line++) {
		if (*line == '\t')
			buffer_repeat(&text, ' ', TAB_WIDTH - text.count % TAB_WIDTH);
		else
			buffer_add(&text, line, 1);
	}
	return name_new(buffer_text(&text));
}

void source_files_read(struct table *files, const struct regular_file *binary,
		       struct source_line *line)
{
	struct source_file *file = table_get(files, (uintptr_t)line->path);

	if (!file) {
		file = xcalloc(1, sizeof(*file));
		file->path = name_ref(line->path);
		load(file, binary);
		table_add(files, (uintptr_t)file->path, file);
	}
	line->is_newer = file->is_newer;
	if ((size_t)line->number <= file->lines.count)
		line->text = expand_tabs(file->lines.items[line->number - 1]);
}

void source_files_deinit(struct table *files)
{
	table_foreach (struct source_file *, file, files) {
		name_unref(file->path);
		free(file->text);
		vec_free(&file->lines);
		free(file);
	}
	table_deinit(files);
}

void source_line_release(struct source_line *line)
{
	name_unref(line->path);
	name_unref(line->text);
	*line = (struct source_line){ 0 };
}
