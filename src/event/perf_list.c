#include "event/perf_list.h"

#include "base/nls.h"
#include "base/text.h"

bool perf_list_recognize(const char *text)
{
	return strstr(text, "\"EventType\"");
}

#ifdef HAVE_JANSSON

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/table.h"
#include "base/write.h"
#include "event/host.h"
#include "sys/attribute.h"
#include "sys/fs.h"
#include "sys/unprivileged.h"

#define OUTPUT_BYTES_MAX (64 << 20)
/* Part of a cache file's name. Raise it when the condensed form changes. */
#define CACHE_FORMAT 2

static const char *text_at(const json_t *entry, const char *key)
{
	const char *text = json_string_value(json_object_get(entry, key));

	return text ? text : "";
}

/* Some versions name a PMU family's first unit. Free-running ones each have their own events. */
static json_t *family_of(const char *pmu)
{
	const char *suffix = strrchr(pmu, '_');
	bool is_unit = suffix && isdigit((unsigned char)suffix[1]) && !strstr(pmu, "free_running");

	return json_stringn(pmu, is_unit ? (size_t)(suffix - pmu) : strlen(pmu));
}

/* From "cpu/event=0x2e,period=0x30d43/". Some versions call the period "(null)". */
static json_t *terms_of(const char *encoding)
{
	AUTO_VEC struct buffer terms = { 0 };
	AUTO_FREE char *copy = xstrdup(strchr(encoding, '/'));
	char *position;

	for (const char *term = strtok_r(copy, ",/", &position); term;
	     term = strtok_r(NULL, ",/", &position))
		if (!starts_with(term, "period=") &&
		    !(starts_with(term, "(null)=") && !starts_with(encoding, "uncore")))
			buffer_join(&terms, ",", term);
	return json_string(buffer_text(&terms));
}

/*
 * What has a slash in its name is an alias from sysfs, where pmtop finds it too. perf lists a
 * vendor event without a description in the same way, but no name in sysfs has a dot.
 */
static void keep_event(json_t *kept, json_t *entry)
{
	const char *name = text_at(entry, "EventName"), *encoding = text_at(entry, "Encoding");

	if (strcmp(text_at(entry, "EventType"), "Kernel PMU event") != 0 || strchr(name, '/') ||
	    (strchr(text_at(entry, "EventAlias"), '/') && !strchr(name, '.')) ||
	    !strchr(encoding, '/'))
		return;
	json_object_set_new(entry, PERF_LIST_TERMS, terms_of(encoding));
	json_object_set_new(entry, "Unit", family_of(text_at(entry, "Unit")));

	AUTO_FREE char *key = xasprintf("%s/%s/", text_at(entry, "Unit"), name);

	json_object_set(kept, key, entry);
}

/* A metric is listed once for each of its groups. */
static void keep_metric(json_t *kept, json_t *entry)
{
	AUTO_FREE char *key = xasprintf("%s %s = %s", text_at(entry, "Unit"),
					text_at(entry, "MetricName"), text_at(entry, "MetricExpr"));
	json_t *first = json_object_get(kept, key);

	if (first)
		json_object_set_new(first, "MetricGroup",
				    json_sprintf("%s;%s", text_at(first, "MetricGroup"),
						 text_at(entry, "MetricGroup")));
	else
		json_object_set(kept, key, entry);
}

/*
 * perf 6.12 does not say which core type a metric is for, and of two with one name
 * and group it lists only the P-cores'. A formula's events tell. Of the formulas that have only
 * other metrics, all but one are the P-cores'.
 */
static void assign_core_types(json_t *kept)
{
	const char *key;
	json_t *entry;
	bool is_hybrid = false;

	json_object_foreach (kept, key, entry)
		is_hybrid |= strstr(text_at(entry, "MetricExpr"), "cpu_core@") != NULL;
	json_object_foreach (kept, key, entry) {
		const char *formula = text_at(entry, "MetricExpr"),
			   *name = text_at(entry, "MetricName");

		if (!is_hybrid || *text_at(entry, "Unit"))
			continue;
		if (strstr(formula, "cpu_atom@") || !strcmp(name, "tma_resource_bound"))
			json_object_set_new(entry, "Unit", json_string("cpu_atom"));
		else if (strstr(formula, "cpu_core@") || starts_with(name, "tma_"))
			json_object_set_new(entry, "Unit", json_string("cpu_core"));
	}
}

struct error *perf_list_condense(const char *text, char **out)
{
	static const char *const unused[] = { "EventType", "Encoding", "Topic",
					      "PublicDescription" };
	json_error_t problem;
	json_auto_t *listed = json_loads(text, 0, &problem);
	json_auto_t *kept = json_object(), *table = json_array();
	const char *key;
	json_t *entry;

	if (!listed)
		return error_new(ERROR_FORMAT, _("invalid JSON: %s"), problem.text);
	for (size_t i = 0; (entry = json_array_get(listed, i)); i++)
		(*text_at(entry, "MetricName") ? keep_metric : keep_event)(kept, entry);
	assign_core_types(kept);
	json_object_foreach (kept, key, entry) {
		for (size_t i = 0; i < ARRAY_SIZE(unused); i++)
			json_object_del(entry, unused[i]);
		json_array_append(table, entry);
	}
	*out = json_dumps(table, JSON_COMPACT);
	return json_array_size(table) && *out
		       ? NULL
		       : error_new(ERROR_UNSUPPORTED, _("it lists no vendor events or metrics"));
}

static char *find_perf(struct stat *status)
{
	const char *path = getenv("PATH");

	for (; path && *(path += strspn(path, ":")); path += strcspn(path, ":")) {
		AUTO_FREE char *program = xasprintf("%.*s/perf", (int)strcspn(path, ":"), path);

		if (*path == '/' && !sys_stat(status, "%s", program) && S_ISREG(status->st_mode) &&
		    status->st_mode & S_IXUSR)
			return steal(program);
	}
	return NULL;
}

static bool is_own(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_uid == geteuid();
}

/* NULL if there is none. Under sudo, HOME may be another user's, whose cache is left alone. */
static char *cache_directory(void)
{
	const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	AUTO_FREE char *parent = base && *base == '/'	? xstrdup(base)
				 : home && is_own(home) ? xasprintf("%s/.cache", home)
							: NULL;

	if (!parent || (mkdir(parent, S_IRWXU) && !is_own(parent)))
		return NULL;

	AUTO_FREE char *directory = xasprintf("%s/pmtop", parent);

	return !mkdir(directory, S_IRWXU) || is_own(directory) ? steal(directory) : NULL;
}

/*
 * Asking perf for its version would cost as much as the cache saves, so its file stands for that.
 * A wrapper script picks a perf by the kernel's release, and perf lists only the PMUs that exist.
 */
static char *cache_path(const char *cpu_id, const char *program, const struct stat *status)
{
	AUTO_FREE char *directory = cache_directory();
	AUTO_STRING_LIST struct string_list pmus = { 0 };
	AUTO_VEC struct buffer key = { 0 };
	struct utsname kernel = { 0 };

	uname(&kernel);
	buffer_printf(&key, "%d %s %s %s %jd %jd.%ld", CACHE_FORMAT, cpu_id, kernel.release,
		      program, (intmax_t)status->st_size, (intmax_t)status->st_mtim.tv_sec,
		      status->st_mtim.tv_nsec);
	sys_list_names(&pmus, PMU_DIRECTORY);
	string_list_sort(&pmus);
	vec_foreach (pmu, &pmus)
		buffer_join(&key, " ", *pmu);
	return directory ? xasprintf("%s/perf-list-%016" PRIx64 ".json", directory,
				     hash_bytes(key.items, key.count))
			 : NULL;
}

static struct error *run_perf(char *program, char **out)
{
	const char *cpu_id = getenv("PERF_CPUID");
	AUTO_FREE char *path = xasprintf("PATH=%s", getenv("PATH"));
	AUTO_FREE char *chosen = cpu_id && *cpu_id ? xasprintf("PERF_CPUID=%s", cpu_id) : NULL;
	char *const words[] = { program, (char[]){ "list" }, (char[]){ "-j" }, NULL };
	char *const environment[] = { path, chosen, NULL };
	AUTO_VEC struct buffer output = { 0 };
	int result = sys_run_unprivileged(words, environment, OUTPUT_BYTES_MAX, &output);

	if (result && result != -ECHILD)
		return error_errno(result, _("cannot run %s"), program);
	if (result)
		return error_new(ERROR_UNSUPPORTED,
				 _("'%s list -j' failed, as it does before perf 6.2"), program);
	return error_prefix(perf_list_condense(buffer_text(&output), out), "%s list -j", program);
}

struct error *perf_list_fetch(const char *cpu_id, char **program, char **out)
{
	struct stat status;

	*program = find_perf(&status);
	if (!*program)
		return error_new(ERROR_UNSUPPORTED, _("perf is not installed"));

	AUTO_FREE char *cache = cache_path(cpu_id, *program, &status);

	*out = cache && is_own(cache) ? sys_read_string("%s", cache) : NULL;
	/* A crash of the machine may have left the file short. */
	if (*out && **out && (*out)[strlen(*out) - 1] == ']')
		return NULL;
	free(steal(*out));
	TRY(run_perf(*program, out));
	if (cache && *out)
		error_free(replace_file(cache, &(struct buffer){ *out, strlen(*out), 0 },
					REPLACE_CACHED));
	return NULL;
}

#else

struct error *perf_list_condense(const char *text UNUSED, char **out UNUSED)
{
	return error_new(ERROR_UNSUPPORTED, _("this build cannot read JSON, as it lacks jansson"));
}

struct error *perf_list_fetch(const char *cpu_id UNUSED, char **program UNUSED, char **out)
{
	return perf_list_condense("", out);
}

#endif
