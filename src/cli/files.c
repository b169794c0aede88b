#include "cli/files.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/write.h"
#include "cli/settings.h"
#include "event/tables.h"
#include "file/recorder/segments.h"
#include "sys/descriptor.h"

/* A recording has its files, and a directory with copies of the kernel's. */
#define INPUT_LEVELS_MAX 2
/* Arm's tables are in a directory for the architecture, the vendor and the CPU. */
#define TABLE_LEVELS_MAX 4

struct output_path {
	const char *option;
	const char *path; /* NULL if it was not given */
	bool is_replaced; /* written with replace_file */
};

/* One that does not exist yet is known by its directory and its name there. */
struct file_id {
	dev_t device;
	ino_t inode;
	char name[NAME_MAX + 1];
	bool is_shared; /* a device or a socket, which has no content to lose; or unknown */
};

struct file_use {
	struct file_id id;
	const char *role;
};

struct file_uses {
	VEC_FIELDS(struct file_use);
};

static const struct file_id unknown_file = { .is_shared = true };

static struct file_id id_of_status(const struct stat *status)
{
	return (struct file_id){
		.device = status->st_dev,
		.inode = status->st_ino,
		.is_shared = S_ISCHR(status->st_mode) || S_ISSOCK(status->st_mode),
	};
}

static struct file_id id_of_descriptor(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? unknown_file : id_of_status(&status);
}

static struct file_id id_of_new_file(const char *path, unsigned int links_left)
{
	AUTO_FREE char *directory = path_directory(path);
	char target[PATH_MAX] = "";
	struct stat status;

	/* Creating a dangling link's file creates what it points to. */
	if (links_left && readlink(path, target, sizeof(target) - 1) > 0) {
		AUTO_FREE char *relative = xasprintf("%s/%s", directory, target);

		return id_of_new_file(*target == '/' ? target : relative, links_left - 1);
	}
	if (stat(directory, &status))
		return unknown_file;

	struct file_id id = id_of_status(&status);

	snprintf(id.name, sizeof(id.name), "%s", basename(path));
	return id;
}

static struct file_id id_of_path(const char *path)
{
	struct stat status;

	return stat(path, &status) ? id_of_new_file(path, MAXSYMLINKS) : id_of_status(&status);
}

/* Searches as execvp does. */
static struct file_id id_of_program(const char *name)
{
	const char *search = getenv("PATH");
	AUTO_FREE char *directories = xstrdup(search ? search : "/bin:/usr/bin");

	if (strchr(name, '/'))
		return id_of_path(name);
	for (char *rest = directories, *directory; (directory = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", *directory ? directory : ".", name);

		if (!access(path, X_OK))
			return id_of_path(path);
	}
	return unknown_file;
}

static bool id_equal(struct file_id a, struct file_id b)
{
	return a.inode && a.device == b.device && a.inode == b.inode && !strcmp(a.name, b.name);
}

static void add_use(struct file_uses *uses, struct file_id id, const char *role)
{
	vec_push(uses, (struct file_use){ id, role });
}

static struct error *check_unused(const struct file_uses *uses, struct file_id id, const char *role)
{
	struct file_id directory = { .device = id.device, .inode = id.inode };

	vec_foreach (use, uses) {
		if (!id.is_shared && id_equal(use->id, id))
			return error_new(ERROR_USAGE,
					 _("%s and %s are the same file; write to another"), role,
					 use->role);
		if (*id.name && id_equal(use->id, directory))
			return error_new(ERROR_USAGE,
					 _("%s lies within the directory of %s; write elsewhere"),
					 role, use->role);
	}
	return NULL;
}

/* A directory is an input with all that is in it, or that a link in it leads to. */
static void add_entries(struct file_uses *uses, const char *directory, const char *pattern,
			int levels, const char *role)
{
	DIR *entries = levels ? opendir(directory) : NULL;

	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (fnmatch(pattern, entry->d_name, 0) != 0 || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;

		AUTO_FREE char *path = xasprintf("%s/%s", directory, entry->d_name);

		add_use(uses, id_of_path(path), role);
		if (entry->d_type != DT_LNK)
			add_entries(uses, path, "*", levels - 1, role);
	}
	closedir(entries);
}

static void add_input(struct file_uses *uses, const char *path, const char *role)
{
	if (!path)
		return;
	if (strcmp(path, "-") == 0) {
		add_use(uses, id_of_descriptor(STDIN_FILENO), role);
		return;
	}

	AUTO_FREE char *directory = path_directory(path);

	add_use(uses, id_of_path(path), role);
	add_entries(uses, path, "*", INPUT_LEVELS_MAX, role);
	/* The main file of perf record --threads stands for the parts beside it too. */
	if (strcmp(basename(path), "data") == 0)
		add_entries(uses, directory, "data.*", 1, role);
}

static void add_tables(struct file_uses *uses, void (*list)(struct string_list *), const char *role)
{
	AUTO_STRING_LIST struct string_list paths = { 0 };

	list(&paths);
	vec_foreach (path, &paths) {
		add_use(uses, id_of_path(*path), role);
		add_entries(uses, *path, "*", TABLE_LEVELS_MAX, role);
	}
}

/* Other files may share its directory. */
static void add_recorder_files(struct file_uses *uses, const char *directory)
{
	add_entries(uses, directory, "*" SEGMENT_SUFFIX, 1, _("a file of --record"));
	add_entries(uses, directory, RECORDER_LOCK_NAME, 1, _("a file of --record"));
}

static void add_own_inputs(struct file_uses *uses, const struct options *options)
{
	AUTO_FREE char *settings = settings_path();

	add_input(uses, options->input, "-i");
	add_input(uses, options->baseline, "--baseline");
	add_tables(uses, tables_list_given, "--event-tables");
	/* They are hundreds of files, which a run without an output need not look at. */
	if (options->output || options->recording || options->flame || options->pprof ||
	    options->prometheus)
		add_tables(uses, tables_list_installed, _("an installed event table"));
	if (options->record)
		add_recorder_files(uses, options->record);
	if (settings)
		add_use(uses, id_of_path(settings), _("the settings"));
	add_use(uses, id_of_path("/proc/self/exe"), "pmtop");
}

/* An argument may be a script for the program, or its data. */
static void add_command_inputs(struct file_uses *uses, char **words)
{
	struct stat status;

	add_use(uses, id_of_program(words[0]), _("the command's program"));
	add_use(uses, id_of_descriptor(STDIN_FILENO), _("standard input"));
	while (*++words)
		if (!stat(*words, &status) && S_ISREG(status.st_mode) && status.st_size)
			add_use(uses, id_of_status(&status), _("an argument of the command"));
}

int files_report_descriptor(const struct options *options)
{
	if (!options->output)
		return options->command ? STDERR_FILENO : STDOUT_FILENO;
	if (!strcmp(options->output, "-"))
		return STDOUT_FILENO;
	/* Opening it again would empty a log that the shell appends to. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		struct file_id id = id_of_descriptor(fd);

		if (!id.is_shared && id_equal(id, id_of_path(options->output)))
			return fd;
	}
	return -1;
}

/* Which binaries will be read for their symbols is known only once the output is open. */
static bool is_binary(const char *path)
{
	char magic[SELFMAG];
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;

	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool is_elf = fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG &&
		      memcmp(magic, ELFMAG, SELFMAG) == 0;

	sys_close(&fd);
	return is_elf;
}

/* A runtime's files are found as late as binaries, but their names tell what they are. */
static bool is_jit_file(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	return real && (!fnmatch("*/tmp/perf-[0-9]*.map", real, 0) ||
			!fnmatch("jit-[0-9]*.dump", basename(real), 0));
}

static struct error *add_output(struct file_uses *uses, const struct output_path *output)
{
	const char *path = output->path;

	if (!strcmp(path, "-"))
		return error_new(ERROR_USAGE, _("%s needs a file, not standard output"),
				 output->option);

	struct file_id id = id_of_path(path);

	if (is_jit_file(path))
		add_use(uses, id, _("a runtime's list of its generated code"));
	TRY(error_prefix(check_unused(uses, id, output->option), "%s", path));
	if (is_binary(path))
		return error_new(
			ERROR_USAGE,
			_("%s: %s would replace a program or a library; write to another file"),
			path, output->option);
	add_use(uses, id, output->option);
	return output->is_replaced ? replace_file_check(path) : NULL;
}

static struct error *add_outputs(struct file_uses *uses, const struct options *options)
{
	const struct output_path outputs[] = {
		{ "-o", files_report_descriptor(options) < 0 ? options->output : NULL,
		  .is_replaced = false },
		{ "-w", options->recording, .is_replaced = false },
		{ "--flame", options->flame, .is_replaced = true },
		{ "--pprof", options->pprof, .is_replaced = true },
		{ "--prometheus", options->prometheus, .is_replaced = true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++)
		if (outputs[i].path)
			TRY(add_output(uses, &outputs[i]));
	return NULL;
}

static const char *stream_name(int fd)
{
	return fd == STDOUT_FILENO ? _("standard output") : _("standard error");
}

static struct error *check_report_stream(const struct file_uses *uses,
					 const struct options *options)
{
	int fd = files_report_descriptor(options);

	return fd < 0 ? NULL : check_unused(uses, id_of_descriptor(fd), stream_name(fd));
}

struct error *files_check(const struct options *options)
{
	AUTO_VEC struct file_uses uses = { 0 };

	add_own_inputs(&uses, options);
	TRY(check_report_stream(&uses, options));
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		add_use(&uses, id_of_descriptor(fd), stream_name(fd));
	if (options->command)
		add_command_inputs(&uses, options->command);
	return add_outputs(&uses, options);
}

struct error *files_check_sources(const struct options *options, const struct frame *frame)
{
	AUTO_VEC struct file_uses uses = { 0 };
	name_t last = NULL;

	vec_foreach (row, &frame->rows[SCOPE_LINE]) {
		name_t path = (*row)->id.file;

		if (path && path != last)
			add_use(&uses, id_of_path(path), _("the source for --annotate"));
		last = path;
	}
	if (!uses.count)
		return NULL;
	TRY(check_report_stream(&uses, options));
	return add_outputs(&uses, options);
}
