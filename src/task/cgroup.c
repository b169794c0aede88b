#include "task/cgroup.h"

#include <ctype.h>
#include <mntent.h>
#include <stdio.h>

#include "base/nls.h"
#include "base/text.h"
#include "sys/attribute.h"
#include "sys/fs.h"

#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12
#define POD_ID_LENGTH 8

DEFINE_CLEANUP(FILE *, fclose)

/* Any may be NULL. */
struct mounts {
	char *v1; /* only the one with the perf_event controller */
	char *v1_cpu;
	char *unified;
};

static void mounts_deinit(struct mounts *mounts)
{
	free(mounts->v1);
	free(mounts->v1_cpu);
	free(mounts->unified);
}

#define AUTO_MOUNTS __attribute__((cleanup(mounts_deinit)))

static struct mounts find_mounts(void)
{
	AUTO_VEC struct buffer text = { 0 };
	struct mounts found = { 0 };

	if (sys_read_file(&text, "/proc/self/mounts"))
		return found;

	CLEANUP(fclose) FILE *mounts = fmemopen(text.items, text.count, "r");

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		if (!found.unified && !strcmp(mount->mnt_type, "cgroup2"))
			found.unified = xstrdup(mount->mnt_dir);
		if (!found.v1 && !strcmp(mount->mnt_type, "cgroup") &&
		    hasmntopt(mount, "perf_event"))
			found.v1 = xstrdup(mount->mnt_dir);
		if (!found.v1_cpu && !strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "cpu"))
			found.v1_cpu = xstrdup(mount->mnt_dir);
	}
	return found;
}

char *cgroup_mount(void)
{
	AUTO_MOUNTS struct mounts mounts = find_mounts();

	return mounts.unified ? steal(mounts.unified) : steal(mounts.v1);
}

char *cgroup_unified_mount(void)
{
	AUTO_MOUNTS struct mounts mounts = find_mounts();

	return steal(mounts.unified);
}

char *cgroup_v1_cpu_mount(void)
{
	AUTO_MOUNTS struct mounts mounts = find_mounts();

	return steal(mounts.v1_cpu);
}

bool cgroup_has_v1(void)
{
	AUTO_MOUNTS struct mounts mounts = find_mounts();

	return mounts.v1;
}

static bool is_group(const char *mount, const char *path)
{
	struct stat status;

	return mount && !sys_stat(&status, "%s%s", mount, path) && S_ISDIR(status.st_mode);
}

/* Where both have /system.slice, v1's holds only the containers, and none of the services. */
static bool is_in_v1(const struct mounts *mounts, const char *path)
{
	AUTO_STRING_LIST struct string_list names = { 0 };

	if (!mounts->v1 || !mounts->unified)
		return mounts->v1;
	if (!is_group(mounts->v1, path))
		return false;
	sys_list_names(&names, "%s%s", mounts->unified, path);
	vec_foreach (name, &names) {
		AUTO_FREE char *child = xasprintf("%s/%s", path, *name);

		if (is_group(mounts->unified, child) && !is_group(mounts->v1, child))
			return false;
	}
	return true;
}

char *cgroup_directory(const char *path)
{
	AUTO_MOUNTS struct mounts mounts = find_mounts();
	const char *mount = is_in_v1(&mounts, path) ? mounts.v1 : mounts.unified;

	return xasprintf("%s%s", mount ? mount : "", path);
}

struct error *cgroup_check_controller(const char *path)
{
	AUTO_MOUNTS struct mounts mounts = find_mounts();

	if (!mounts.v1 || is_in_v1(&mounts, path))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 _("perf events need cgroup %s in %s, the hierarchy with their controller; "
			   "use -p, or boot with cgroup v2 alone"),
			 path, mounts.v1);
}

bool cgroup_places_threads(const char *path)
{
	AUTO_FREE char *directory = cgroup_directory(path);
	AUTO_FREE char *type = sys_read_string("%s/cgroup.type", directory);

	return type ? !strcmp(type, "threaded") : cgroup_has_v1();
}

static ino_t inode_of(const char *directory)
{
	struct stat status;

	return sys_stat(&status, "%s", directory) ? 0 : status.st_ino;
}

void cgroup_watch_init(struct cgroup_watch *watch, const char *path)
{
	watch->path = xstrdup(path);
	watch->directory = cgroup_directory(path);
	watch->inode = inode_of(watch->directory);
}

void cgroup_watch_deinit(struct cgroup_watch *watch)
{
	free(steal(watch->path));
	free(steal(watch->directory));
}

enum cgroup_change cgroup_watch_check(struct cgroup_watch *watch, struct note_list *notes)
{
	if (!watch->directory)
		return CGROUP_SAME;

	ino_t former = watch->inode;

	watch->inode = inode_of(watch->directory);
	if (!watch->inode) {
		notes_add(notes, "cgroup_removed",
			  _("cgroup %s was removed; it is followed again if it comes back"),
			  watch->path);
		return CGROUP_REMOVED;
	}
	if (watch->inode == former)
		return CGROUP_SAME;
	notes_add(notes, "cgroup_replaced",
		  _("cgroup %s was made anew, and is followed from the end of that interval"),
		  watch->path);
	return CGROUP_REPLACED;
}

static bool has_file(const char *directory, const char *name)
{
	struct stat status;

	return !sys_stat(&status, "%s/%s", directory, name);
}

/* The first version gives the root a file that no other has, and the second one file less. */
bool cgroup_is_machine(const char *path)
{
	AUTO_FREE char *directory = cgroup_directory(path);

	return has_file(directory, "release_agent") ||
	       (has_file(directory, "cgroup.controllers") && !has_file(directory, "cgroup.events"));
}

bool cgroup_contains(const char *ancestor, const char *path)
{
	size_t length = strcmp(ancestor, "/") ? strlen(ancestor) : 0;

	/* In a cgroup namespace, the kernel names groups outside it from the root upwards. */
	if (!strcmp(path, "/..") || starts_with(path, "/../"))
		return false;
	return !strncmp(ancestor, path, length) && (!path[length] || path[length] == '/');
}

/* Spells a path as the kernel does, which is how tasks are matched against it. */
static char *normalise(const char *typed)
{
	AUTO_FREE char *copy = xstrdup(typed);
	AUTO_VEC struct buffer path = { 0 };

	for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
		if (!strcmp(part, "..")) {
			while (path.count && path.items[--path.count] != '/')
				continue;
		} else if (*part && strcmp(part, ".") != 0) {
			buffer_printf(&path, "/%s", part);
		}
	}
	return path.count ? xstrndup(path.items, path.count) : xstrdup("/");
}

struct error *cgroup_resolve(const char *typed, char **path)
{
	AUTO_MOUNTS struct mounts mounts = find_mounts();
	const char *mount = mounts.unified ? mounts.unified : mounts.v1;

	if (!mount)
		return error_new(ERROR_UNSUPPORTED, _("no cgroup file system is mounted"));
	if (mounts.v1 && cgroup_contains(mounts.v1, typed))
		mount = mounts.v1;

	AUTO_FREE char *found =
		normalise(cgroup_contains(mount, typed) ? typed + strlen(mount) : typed);

	if (!is_group(mount, found) && !is_group(mounts.v1, found))
		return error_new(ERROR_USAGE, _("there is no cgroup '%s' under %s"), typed, mount);
	*path = steal(found);
	return NULL;
}

static const char *find_container_id(const char *text)
{
	while (*text) {
		size_t length = strspn(text, "0123456789abcdef");

		if (length == CONTAINER_ID_LENGTH)
			return text;
		text += length ? length : 1;
	}
	return NULL;
}

/* Named as the runtime's own tools name it; a pod's id is its UID's first part. */
static name_t label_container(const char *path, const char *id)
{
	static const struct {
		const char *mark, *runtime;
	} runtimes[] = {
		{ "conmon", "conmon" }, { "libpod", "podman" },		{ "docker", "docker" },
		{ "crio", "cri-o" },	{ "containerd", "containerd" },
	};
	const char *kubernetes = strstr(path, "kubepods");

	for (const char *pod = kubernetes; pod && (pod = strstr(pod + 1, "pod"));)
		if (isxdigit((unsigned char)pod[strlen("pod")]))
			return name_printf("pod %.*s/%.*s", POD_ID_LENGTH, pod + strlen("pod"),
					   SHORT_ID_LENGTH, id);
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
		if (strstr(path, runtimes[i].mark))
			return name_printf("%s %.*s", runtimes[i].runtime, SHORT_ID_LENGTH, id);
	return name_printf("container %.*s", SHORT_ID_LENGTH, id);
}

/* The start of the last component that is a systemd service or scope, or NULL. */
static const char *find_unit(const char *path)
{
	static const char *const suffixes[] = { ".service", ".scope", ".socket", ".mount" };
	const char *unit = NULL;

	for (const char *part = path, *end; *part; part = end + (*end == '/')) {
		end = strchrnul(part, '/');
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
			size_t length = strlen(suffixes[i]);

			if ((size_t)(end - part) > length &&
			    !strncmp(end - length, suffixes[i], length))
				unit = part;
		}
	}
	return unit;
}

/* systemd writes a dash within a name as \x2d. */
static name_t label_unit(const char *unit)
{
	AUTO_VEC struct buffer label = { 0 };

	for (const char *at = unit; *at; at++) {
		char byte = *at;

		if (at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
		    isxdigit((unsigned char)at[3])) {
			byte = (char)strtol((char[]){ at[2], at[3], '\0' }, NULL, 16);
			at += 3;
		}
		buffer_add(&label, &byte, 1);
	}
	return name_new(buffer_text(&label));
}

name_t cgroup_label(const char *path)
{
	static const char lxc_prefix[] = "/lxc.payload.";

	if (!path)
		return NULL;

	const char *id = find_container_id(path);
	const char *unit = find_unit(path);

	if (id)
		return label_container(path, id);
	if (starts_with(path, lxc_prefix)) {
		const char *name = path + strlen(lxc_prefix);

		return name_printf("lxc %.*s%s%s", (int)strcspn(name, "/"), name, unit ? "/" : "",
				   unit ? unit : "");
	}
	return unit ? label_unit(unit) : name_new(path);
}
