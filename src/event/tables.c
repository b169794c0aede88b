#include "event/tables.h"

#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/nls.h"
#include "base/text.h"
#include "event/perf_list.h"

#define MIDR_VERSION 0xf0000fUL /* the variant and the revision */
#define INSTALLED_ROOT "/pmtop/pmu-events"
#define MAP_LINE_MAX 1024

static struct {
	const char *path;
	struct pmu_events *table;
	struct error *failure;
} tables;

void tables_set_path(const char *path)
{
	pmu_events_destroy(steal(tables.table));
	error_free(steal(tables.failure));
	tables.path = path;
}

bool tables_have_path(void)
{
	return tables.path;
}

const char *tables_cpu_id(const struct host *host)
{
	const char *chosen = getenv("PERF_CPUID");

	return chosen && *chosen ? chosen : host->processor.id;
}

static bool is_midr(const char *id)
{
	return starts_with(id, "0x");
}

static const char *architecture_of(const char *id)
{
	return is_midr(id) ? "arm64" : "x86";
}

static bool matches_whole(const char *text, const char *pattern)
{
	AUTO_FREE char *anchored = xasprintf("^(%s)$", pattern);
	regex_t compiled;

	if (regcomp(&compiled, anchored, REG_EXTENDED | REG_NOSUB | REG_ICASE))
		return false;

	bool matches = !regexec(&compiled, text, 0, NULL, 0);

	regfree(&compiled);
	return matches;
}

bool cpu_id_matches(const char *id, const char *pattern)
{
	if (is_midr(id)) {
		unsigned long ours = strtoul(id, NULL, 16), theirs = strtoul(pattern, NULL, 16);

		return (ours & ~MIDR_VERSION) == (theirs & ~MIDR_VERSION) && ours >= theirs;
	}

	size_t dashes = 0;

	for (const char *dash = id; (dash = strchr(dash, '-')); dash++)
		dashes++;

	AUTO_FREE char *without_stepping =
		dashes == 3 ? xstrndup(id, (size_t)(strrchr(id, '-') - id)) : NULL;

	return matches_whole(id, pattern) ||
	       (without_stepping && matches_whole(without_stepping, pattern));
}

/* The directory under the root that has the architecture's mapfile.csv; or NULL. */
static char *find_map_directory(const char *root, const char *architecture)
{
	static const char *const places[] = { "", "/arch", "/tools/perf/pmu-events/arch" };
	struct stat status;

	for (size_t i = 0; i <= ARRAY_SIZE(places); i++) {
		AUTO_FREE char *directory =
			i == ARRAY_SIZE(places)
				? xstrdup(root)
				: xasprintf("%s%s/%s", root, places[i], architecture);
		AUTO_FREE char *map = xasprintf("%s/mapfile.csv", directory);

		if (!stat(map, &status) && S_ISREG(status.st_mode))
			return steal(directory);
	}
	return NULL;
}

void tables_list_given(struct string_list *out)
{
	static const char *const architectures[] = { "x86", "arm64" };
	size_t before = out->count;

	for (size_t i = 0; tables.path && i < ARRAY_SIZE(architectures); i++) {
		char *directory = find_map_directory(tables.path, architectures[i]);

		if (directory)
			vec_push(out, directory);
	}
	if (tables.path && out->count == before)
		vec_push(out, xstrdup(tables.path));
}

DEFINE_CLEANUP(FILE *, fclose)

/* Leaves *folder NULL if no line matches. It is an error if one that was not understood might. */
static struct error *look_up_folder(const char *directory, const char *id, char **folder)
{
	AUTO_FREE char *path = xasprintf("%s/mapfile.csv", directory);
	CLEANUP(fclose) FILE *map = fopen(path, "re");
	char line[MAP_LINE_MAX];
	size_t first_bad = 0;

	if (!map)
		return error_errno(errno, _("cannot read %s"), path);
	for (size_t number = 1; fgets(line, sizeof(line), map); number++) {
		const char *text = line + text_mark_length(line);
		AUTO_FREE char *pattern = NULL;
		AUTO_FREE char *name = NULL;
		int end = 0;

		if (*text == '#' || !text[strspn(text, " \t\r\n")])
			continue;
		sscanf(text, "%m[^,\"],%*[^,],%m[^, ],%*[^\r] %n", &pattern, &name, &end);
		if (text[end]) {
			first_bad = first_bad ? first_bad : number;
		} else if (cpu_id_matches(id, pattern)) {
			*folder = xasprintf("%s/%s", directory, name);
			return NULL;
		}
	}
	if (first_bad)
		return error_new(ERROR_FORMAT,
				 _("%s, line %zu: not CPU,VERSION,FOLDER,TYPE; copy the file from "
				   "the kernel's source again"),
				 path, first_bad);
	return NULL;
}

static struct error *read_given(const char *path, const char *id, struct pmu_events **out)
{
	AUTO_FREE char *directory = find_map_directory(path, architecture_of(id));
	AUTO_FREE char *folder = NULL;

	if (!directory)
		return pmu_events_read(path, out);
	TRY(look_up_folder(directory, id, &folder));
	if (!folder)
		return error_new(ERROR_UNSUPPORTED,
				 _("%s/mapfile.csv does not have the CPU '%s'; use a newer "
				   "kernel's tables, or set PERF_CPUID"),
				 directory, id);
	return pmu_events_read(folder, out);
}

void tables_list_installed(struct string_list *out)
{
	const char *own = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
	const char *shared = getenv("XDG_DATA_DIRS");

	if (own && *own == '/')
		vec_push(out, xasprintf("%s" INSTALLED_ROOT, own));
	else if (home && *home)
		vec_push(out, xasprintf("%s/.local/share" INSTALLED_ROOT, home));
	if (!shared || !*shared)
		shared = "/usr/local/share:/usr/share";
	for (; *(shared += strspn(shared, ":")); shared += strcspn(shared, ":"))
		vec_push(out, xasprintf("%.*s" INSTALLED_ROOT, (int)strcspn(shared, ":"), shared));
}

/* Leaves *out NULL if none of the data directories has this CPU. *has_others says if any has
 * tables. */
static struct error *read_installed(const char *id, bool *has_others, struct pmu_events **out)
{
	AUTO_STRING_LIST struct string_list roots = { 0 };

	tables_list_installed(&roots);
	vec_foreach (root, &roots) {
		AUTO_FREE char *directory = find_map_directory(*root, architecture_of(id));
		AUTO_FREE char *folder = NULL;

		*has_others |= directory != NULL;
		if (directory)
			TRY(look_up_folder(directory, id, &folder));
		if (folder)
			return pmu_events_read(folder, out);
	}
	return NULL;
}

static struct error *read_from_perf(const char *id, bool has_others, struct pmu_events **out)
{
	AUTO_FREE char *program = NULL;
	AUTO_FREE char *text = NULL;
	CLEANUP(error_free) struct error *error = perf_list_fetch(id, &program, &text);

	if (error && has_others)
		return error_new(
			ERROR_UNSUPPORTED,
			_("the installed event tables lack the CPU '%s' (%s); give %s the source of a newer kernel"),
			id, error->text, TABLES_INSTALLER);
	if (error)
		return error_new(ERROR_UNSUPPORTED,
				 _("there are no event tables for the CPU '%s' (%s); install them "
				   "with %s, or give --event-tables"),
				 id, error->text, TABLES_INSTALLER);

	AUTO_FREE char *origin = xasprintf("%s list -j", program);

	return pmu_events_parse(origin, text, out);
}

static struct error *load(const char *id, struct pmu_events **out)
{
	bool has_others = false;

#ifndef HAVE_JANSSON
	TRY(pmu_events_read(id, out));
#endif
	if (tables.path)
		return read_given(tables.path, id, out);
	TRY(read_installed(id, &has_others, out));
	return *out ? NULL : read_from_perf(id, has_others, out);
}

struct pmu_events *tables_find(const struct host *host)
{
	if (!tables.table && !tables.failure)
		tables.failure = load(tables_cpu_id(host), &tables.table);
	return tables.table;
}

struct error *tables_get(const struct host *host, struct pmu_events **out)
{
	*out = tables_find(host);
	return *out ? NULL : error_new(tables.failure->kind, "%s", tables.failure->text);
}

/* Each type of Arm core has its own table, and only the first CPU's is read. */
bool table_event_is_on(const struct host *host, const struct pmu_event *event, const char *pmu_name)
{
	if (event->pmu)
		return pmu_matches(pmu_name, event->pmu);
	vec_foreach (pmu, &host->cores)
		if (!strcmp((*pmu)->name, pmu_name))
			return !host->machine->cpus.count ||
			       pmu_serves(*pmu, host->machine->cpus.items[0].id);
	return false;
}
