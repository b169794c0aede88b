#include "symbol/mapping.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "base/text.h"
#include "base/units.h"
#include "symbol/elf_file.h"
#include "symbol/kallsyms.h"
#include "sys/clock.h"
#include "sys/fs.h"
#include "sys/privilege.h"

#define DELETED " (deleted)"
/* In /proc/PID/stat, counted from 1. The end of the text follows. */
#define START_CODE_FIELD 26

struct mapping_list {
	VEC_FIELDS(struct mapping);
};

/* Reads a number, and steps over the character that ends it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	*text += **text != '\0';
	return number;
}

/* "55d0-55e0 r-xp 00002000 fe:01 1234   /usr/bin/cat" */
static bool parse_maps_line(char *line, struct mapping *out)
{
	*out = (struct mapping){ .start = take_number(&line, 16) };
	out->length = take_number(&line, 16) - out->start;
	if (strnlen(line, 4) < 4 || line[2] != 'x')
		return false;
	line += 4;
	out->offset = take_number(&line, 16);
	out->major = (uint32_t)take_number(&line, 16);
	out->minor = (uint32_t)take_number(&line, 16);
	out->inode = take_number(&line, 10);
	line += strspn(line, " ");
	out->path = *line ? line : "//anon";
	return true;
}

/* Once the first thread has ended, only the others show the maps. */
static int read_maps(struct buffer *maps, pid_t pid)
{
	AUTO_VEC struct id_list threads = { 0 };
	int result = sys_read_file(maps, "/proc/%d/maps", pid);

	if (result == 0 && !maps->count)
		sys_list_ids(&threads, "/proc/%d/task", pid);
	for (size_t i = 0; i < threads.count && !maps->count; i++)
		sys_read_file(maps, "/proc/%d/task/%d/maps", pid, threads.items[i]);
	return result;
}

/* The paths point into the text. */
static bool list_mappings(pid_t pid, struct buffer *text, struct mapping_list *out)
{
	struct mapping mapping;

	sys_privilege_raise(PRIVILEGE_SYMBOLS);
	int result = read_maps(text, pid);
	sys_privilege_lower();

	if (result < 0)
		return false;
	for (char *rest = text->items, *line; (line = strsep(&rest, "\n"));)
		if (parse_maps_line(line, &mapping))
			vec_push(out, mapping);
	return true;
}

/* Where exec put the program's executable segments. */
static struct extent read_text_extent(pid_t pid)
{
	AUTO_VEC struct buffer stat = { 0 };

	sys_privilege_raise(PRIVILEGE_SYMBOLS);
	sys_read_file(&stat, "/proc/%d/stat", pid);
	sys_privilege_lower();

	char *at = stat.count ? strrchr(stat.items, ')') : NULL;

	for (int field = 2; at && field < START_CODE_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return (struct extent){ 0 };

	uint64_t start = take_number(&at, 10);

	return (struct extent){ start, excess(take_number(&at, 10), start) };
}

/* Calls back with the parts of the program's segments that the copy stands in for. */
static void restore_text(pid_t pid, uint64_t text_start, const struct mapping *copy,
			 mapping_fn *each, void *context)
{
	AUTO_FREE char *link = xasprintf("/proc/%d/exe", pid);
	CLEANUP(elf_file_close) struct elf_file *elf = elf_file_open(link, REGULAR_PRIVILEGED);
	AUTO_VEC struct buffer path = { 0 };
	uint64_t first_address = UINT64_MAX;
	struct stat status = { 0 };
	GElf_Phdr segment;

	sys_privilege_raise(PRIVILEGE_SYMBOLS);
	sys_read_link(&path, "%s", link);
	sys_stat(&status, "%s", link);
	sys_privilege_lower();
	if (!elf || !path.count || strcmp(path.items, copy->path) == 0)
		return;
	for (int i = 0; i < elf->header.e_phnum; i++) {
		if (!gelf_getphdr(elf->elf, i, &segment) || segment.p_type != PT_LOAD ||
		    !(segment.p_flags & PF_X))
			continue;
		first_address = MIN(first_address, segment.p_vaddr);

		uint64_t loaded = text_start + segment.p_vaddr - first_address;
		uint64_t start = MAX(loaded, copy->start);
		uint64_t end = MIN(loaded + segment.p_filesz, copy->start + copy->length);

		if (start < end)
			each(&(struct mapping){ start, end - start,
						segment.p_offset + start - loaded, path.items,
						major(status.st_dev), minor(status.st_dev),
						.inode = elf->file.inode },
			     context);
	}
}

bool mappings_of_process(pid_t pid, mapping_fn *each, void *context)
{
	AUTO_VEC struct buffer maps = { 0 };
	AUTO_VEC struct mapping_list mappings = { 0 };
	struct extent text = { 0 };
	bool text_is_known = false;

	if (!list_mappings(pid, &maps, &mappings))
		return false;
	vec_foreach (mapping, &mappings) {
		each(mapping, context);
		if (!mapping_may_be_copy(mapping))
			continue;
		if (!text_is_known)
			text = read_text_extent(pid);
		text_is_known = true;
		if (mapping->start < text.start + text.size &&
		    text.start < mapping->start + mapping->length)
			restore_text(pid, text.start, mapping, each, context);
	}
	return true;
}

uint64_t mappings_code_size(pid_t pid)
{
	AUTO_VEC struct buffer status = { 0 };

	sys_read_file(&status, "/proc/%d/status", pid);

	/* All that is executable, less the program's own text. */
	const char *field = strstr(buffer_text(&status), "\nVmLib:");

	return field ? strtoull(field + strlen("\nVmLib:"), NULL, 10) : 0;
}

/* "ext4 999424 1 - Live 0xffffffffc0400000 (E)". The path is the bare name. */
static bool parse_modules_line(char *line, struct mapping *out)
{
	const char *name = strsep(&line, " ");
	const char *address = line ? strstr(line, " 0x") : NULL;

	if (!address)
		return false;
	*out = (struct mapping){ .start = strtoull(address, NULL, 16),
				 .length = strtoull(line, NULL, 10),
				 .path = name };
	return out->start;
}

static int compare_starts(const void *a, const void *b)
{
	return ORDER(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

void mappings_of_modules(mapping_fn *each, void *context)
{
	AUTO_VEC struct buffer text = { 0 };
	AUTO_VEC VEC(struct mapping) modules = { 0 };
	struct mapping module;

	sys_privilege_raise(PRIVILEGE_SYMBOLS);
	sys_read_file(&text, "/proc/modules");
	sys_privilege_lower();

	for (char *rest = text.items, *line; (line = strsep(&rest, "\n"));)
		if (parse_modules_line(line, &module))
			vec_push(&modules, module);
	vec_sort(&modules, compare_starts);
	for (size_t i = 0; i < modules.count; i++) {
		AUTO_FREE char *path = xasprintf("[%s]", modules.items[i].path);

		module = modules.items[i];
		module.build_id = build_id_of_module(module.path);
		module.path = path;
		/* Since Linux 6.4 the address is the text's, but the size includes data elsewhere.
		 */
		if (i + 1 < modules.count)
			module.length =
				MIN(module.length, modules.items[i + 1].start - module.start);
		each(&module, context);
	}
}

void mappings_of_kernel(mapping_fn *each, void *context)
{
	CLEANUP(kallsyms_destroy) struct kallsyms *symbols = kallsyms_open(KALLSYMS_PATH);

	/* The list is in order, and _text, if it is there, comes no later. */
	while (!kallsyms_step(symbols) && !kallsyms_address(symbols, "_stext"))
		continue;

	bool has_text = kallsyms_address(symbols, "_text") != 0;
	struct mapping mapping = {
		.start = kallsyms_address(symbols, has_text ? "_text" : "_stext"),
		.path = has_text ? KERNEL_PATH "_text" : KERNEL_PATH "_stext",
		.build_id = build_id_of_kernel(),
	};

	if (!mapping.start)
		return;
	mapping.offset = mapping.start;
	each(&mapping, context);
	mappings_of_modules(each, context);
}

size_t mapping_path_length(const struct mapping *mapping)
{
	size_t length = strlen(mapping->path), suffix = strlen(DELETED);

	if (length > suffix && strcmp(mapping->path + length - suffix, DELETED) == 0)
		return length - suffix;
	return length;
}

static bool is_deleted(const struct mapping *mapping)
{
	return mapping->path[mapping_path_length(mapping)];
}

bool mapping_is_anonymous(const struct mapping *mapping)
{
	static const char *const prefixes[] = { "//anon",    "[anon", "[heap]",	       "[stack",
						"/dev/zero", "/SYSV", "/anon_hugepage" };

	return starts_with_any(mapping->path, prefixes, ARRAY_SIZE(prefixes)) || !*mapping->path;
}

bool mapping_may_be_copy(const struct mapping *mapping)
{
	return mapping_is_anonymous(mapping) || is_deleted(mapping);
}

/*
 * On overlayfs and btrfs a mapping's device is not the one that stat gives, and overlayfs may use
 * the inode number's upper bits, so neither is compared.
 */
static bool has_inode(const struct regular_file *file, const struct mapping *mapping)
{
	if ((uint32_t)file->inode != (uint32_t)mapping->inode)
		return false;

	uint32_t generation = mapping->generation ? sys_regular_generation(file) : 0;

	return !generation || generation == (uint32_t)mapping->generation;
}

/*
 * stat gives a file that overlayfs copied up the lower inode's number. Records have the upper one
 * before Linux 6.18, and /proc/PID/maps before 6.8. So a file that was opened by the mapping's path
 * is accepted while the process still maps that path there.
 */
static bool is_copied_up(pid_t pid, const struct regular_file *file, const struct mapping *mapping)
{
	AUTO_VEC struct buffer maps = { 0 };
	AUTO_VEC struct mapping_list mappings = { 0 };

	if (!sys_regular_is_on_overlay(file) || !list_mappings(pid, &maps, &mappings))
		return false;
	vec_foreach (now, &mappings)
		if (mapping->start - now->start < now->length)
			return strcmp(now->path, mapping->path) == 0 && !is_deleted(now) &&
			       (now->inode == mapping->inode || has_inode(file, now));
	return false;
}

/* A time in the future is that of a file server's clock, and says nothing. */
static bool has_changed_since(const struct regular_file *file, const struct mapping *mapping)
{
	if (!mapping->time_ns)
		return false;

	uint64_t wall_ns = sys_wall_ns();

	return file->changed_ns <= wall_ns &&
	       wall_ns - file->changed_ns < excess(sys_now_ns(), mapping->time_ns);
}

static bool is_still_mapped(pid_t pid, const struct mapping *mapping)
{
	AUTO_VEC struct buffer maps = { 0 };
	AUTO_VEC struct mapping_list mappings = { 0 };

	if (pid <= 0 || !list_mappings(pid, &maps, &mappings))
		return false;
	vec_foreach (now, &mappings)
		if (mapping->start - now->start < now->length)
			return now->inode == mapping->inode ||
			       strcmp(now->path, mapping->path) == 0;
	return false;
}

enum route { ROUTE_MAP_FILES, ROUTE_ROOT, ROUTE_EXE, ROUTE_OWN_ROOT, ROUTE_COUNT };

static char *path_by_route(enum route route, pid_t pid, const struct mapping *mapping)
{
	int length = (int)mapping_path_length(mapping);

	switch (route) {
	case ROUTE_MAP_FILES:
		return xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
				 mapping->start + mapping->length);
	case ROUTE_ROOT:
		return xasprintf("/proc/%d/root%.*s", pid, length, mapping->path);
	case ROUTE_EXE:
		return xasprintf("/proc/%d/exe", pid);
	default:
		return xstrndup(mapping->path, (size_t)length);
	}
}

/* A mapping with a build id has no inode to compare; that check is left to the caller. */
static bool open_by_route(enum route route, pid_t pid, const struct mapping *mapping,
			  struct regular_file *out)
{
	AUTO_FREE char *path = path_by_route(route, pid, mapping);

	*out = REGULAR_FILE_CLOSED;
	if ((pid <= 0 && route != ROUTE_OWN_ROOT) ||
	    sys_regular_open(out, path, pid > 0 ? REGULAR_PRIVILEGED : 0))
		return false;
	if (mapping->build_id.size || has_inode(out, mapping) ||
	    (route <= ROUTE_ROOT && is_copied_up(pid, out, mapping)))
		return true;
	sys_regular_close(out);
	return false;
}

bool mapping_open_file(pid_t pid, const struct mapping *mapping, struct regular_file *out)
{
	for (enum route route = 0; route < ROUTE_COUNT; route++)
		if (open_by_route(route, pid, mapping, out))
			return true;
	return false;
}

bool mapping_was_overwritten(const struct mapping *mapping)
{
	struct regular_file file;
	bool has_changed = mapping->time_ns && open_by_route(ROUTE_OWN_ROOT, 0, mapping, &file);

	if (has_changed) {
		has_changed = has_changed_since(&file, mapping);
		sys_regular_close(&file);
	}
	return has_changed;
}

/* cp keeps the inode. But a process runs what the file holds now, for as long as it maps it. */
static bool is_as_mapped(const struct elf_file *elf, pid_t pid, const struct mapping *mapping)
{
	if (mapping->build_id.size)
		return build_id_equal(&elf->build_id, &mapping->build_id);
	return !has_changed_since(&elf->file, mapping) || is_still_mapped(pid, mapping);
}

struct elf_file *mapping_open(pid_t pid, const struct mapping *mapping)
{
	struct regular_file file;

	if (strcmp(mapping->path, VDSO_PATH) == 0)
		return elf_file_open_vdso();
	for (enum route route = 0; route < ROUTE_COUNT; route++) {
		struct elf_file *elf =
			open_by_route(route, pid, mapping, &file) ? elf_file_adopt(file) : NULL;

		if (elf && is_as_mapped(elf, pid, mapping))
			return elf;
		elf_file_close(elf);
	}
	return NULL;
}
