/* sys/fs.h, over the script's files. Directories exist wherever a file's path implies one. */
#include "sys/fs.h"

#include <errno.h>

#include "sim/world.h"

#define EXPAND(full, format)                             \
	va_list args;                                    \
	va_start(args, format);                          \
	AUTO_FREE char *full = xvasprintf(format, args); \
	va_end(args)

static int check_access(const char *path)
{
	vec_foreach (prefix, &world.unreadable)
		if (!strncmp(path, *prefix, strlen(*prefix)))
			return -EACCES;
	return 0;
}

static int check_open(const char *path)
{
	return world_is_out_of_descriptors() ? -EMFILE : check_access(path);
}

static int read_content(const char *path, struct buffer *out)
{
	const struct sim_file *file = table_get(&world.files, hash_bytes(path, strlen(path)));

	if (file)
		buffer_add(out, file->content.items, file->content.count);
	return file || proc_generate(path, out) ? 0 : -ENOENT;
}

int sys_read_file(struct buffer *out, const char *path, ...)
{
	EXPAND(full, path);
	int failure = check_open(full);

	buffer_clear(out);
	return failure ? failure : read_content(full, out);
}

int sys_read_link(struct buffer *out, const char *path, ...)
{
	EXPAND(full, path);
	buffer_clear(out);
	return read_content(full, out);
}

static void add_once(struct string_list *names, const char *name, size_t length)
{
	vec_foreach (known, names)
		if (!strncmp(*known, name, length) && !(*known)[length])
			return;
	vec_push(names, xstrndup(name, length));
}

static int list_directory(const char *path, struct string_list *out)
{
	size_t length = strlen(path) - (path[strlen(path) - 1] == '/');
	int result = -ENOENT;

	table_foreach (const struct sim_file *, file, &world.files) {
		if (strncmp(file->path, path, length) != 0 || file->path[length] != '/')
			continue;
		add_once(out, file->path + length + 1, strcspn(file->path + length + 1, "/"));
		result = 0;
	}
	return result;
}

int sys_list_names(struct string_list *out, const char *path, ...)
{
	EXPAND(full, path);
	int failure = check_open(full);

	return failure ? failure : list_directory(full, out);
}

int sys_list_ids(struct id_list *out, const char *path, ...)
{
	EXPAND(full, path);
	int failure = check_open(full);

	out->count = 0;
	if (failure)
		return failure;
	if (world.list_ns)
		world_stall((uint64_t)world.list_ns);
	return proc_list(full, out) ? 0 : -ENOENT;
}

int sys_stat(struct stat *out, const char *path, ...)
{
	EXPAND(full, path);
	AUTO_VEC struct buffer content = { 0 };
	AUTO_STRING_LIST struct string_list names = { 0 };
	const struct thread *owner = proc_owner(full);

	if (check_access(full))
		return -EACCES;
	*out = (struct stat){ .st_mode = S_IFDIR, .st_uid = owner ? owner->uid : 0 };
	/* The script's /proc/stat is mounted over the generated one. */
	out->st_dev = !strcmp(full, "/proc/stat") &&
		      table_get(&world.files, hash_bytes(full, strlen(full)));
	if (!read_content(full, &content)) {
		out->st_mode = S_IFREG;
		return 0;
	}
	out->st_ino = hash_bytes(full, strlen(full));
	return owner ? 0 : list_directory(full, &names);
}
