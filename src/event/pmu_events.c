#include "event/pmu_events.h"

#include <errno.h>
#include <strings.h>

#include "base/nls.h"

#ifdef HAVE_JANSSON

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "event/perf_list.h"

#define FILE_BYTES_MAX (64 << 20)
/* From a CPU's folder up to its architecture's, as from arm/neoverse-n1 or freescale/imx93/sys. */
#define FOLDER_DEPTH_MAX 3

static const struct {
	const char *field, *term;
} event_fields[] = {
	{ "EventCode", "event" },
	{ "ConfigCode", "config" },
	{ "EventidCode", "eventid" },
	{ "UMask", "umask" },
	{ "CounterMask", "cmask" },
	{ "Invert", "inv" },
	{ "EdgeDetect", "edge" },
	{ "AnyThread", "any" },
	{ "Equal", "eq" },
	{ "PortMask", "ch_mask" },
	{ "FCMask", "fc_mask" },
	{ "NodeType", "type" },
	{ "RdWrMask", "rdwrmask" },
	{ "EnAllCores", "enallcores" },
	{ "EnAllSlices", "enallslices" },
	{ "SliceId", "sliceid" },
	{ "ThreadMask", "threadmask" },
};

/* These are listed with the codes of their fixed counters, which Linux does not take. */
static const struct {
	const char *name, *terms;
} fixed_events[] = {
	{ "inst_retired.any", "event=0xc0" },
	{ "inst_retired.any_p", "event=0xc0" },
	{ "cpu_clk_unhalted.ref", "umask=0x3" },
	{ "cpu_clk_unhalted.thread", "event=0x3c" },
	{ "cpu_clk_unhalted.core", "event=0x3c" },
	{ "cpu_clk_unhalted.thread_any", "event=0x3c,any=0x1" },
};

/* Any other unit is its PMU's name, perhaps without "uncore_". */
static const struct {
	const char *unit, *pmu;
} units[] = {
	{ "CBO", "cbox" },   { "SBO", "sbox" },	    { "QPI LL", "qpi" },   { "UPI LL", "upi" },
	{ "iMPH-U", "arb" }, { "L3PMC", "amd_l3" }, { "DFPMC", "amd_df" }, { "UMCPMC", "amd_umc" },
};

struct reader {
	struct pmu_events *table;
	const char *file;
	json_t *standard; /* what ArchStdEvent refers to, read when first needed */
};

static const char *text_at(const json_t *entry, const char *key)
{
	const char *text = json_string_value(json_object_get(entry, key));

	return text && *text ? text : NULL;
}

static char *copy_at(const json_t *entry, const char *key)
{
	return text_at(entry, key) ? xstrdup(text_at(entry, key)) : NULL;
}

static char *lower_case_copy(const char *text)
{
	char *copy = xstrdup(text);

	for (char *letter = copy; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return copy;
}

/* 0 if it is missing. Of two codes, the first is taken. */
static struct error *number_at(const json_t *entry, const char *key, uint64_t *out)
{
	const json_t *value = json_object_get(entry, key);
	const char *text = json_string_value(value);
	char *end = NULL;

	errno = 0;
	*out = text ? strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10)
		    : (uint64_t)json_integer_value(value);
	if (!value || (json_is_integer(value) && json_integer_value(value) >= 0) ||
	    (text && isdigit((unsigned char)*text) && !errno && strchr(", ", *end)))
		return NULL;
	return error_new(ERROR_FORMAT, _("%s is not a number"), key);
}

static struct error *add_register_term(const json_t *entry, struct buffer *terms)
{
	uint64_t index, value;

	TRY(number_at(entry, "MSRIndex", &index));
	TRY(number_at(entry, "MSRValue", &value));
	if (index == 0x1a6 || index == 0x1a7)
		buffer_printf(terms, ",offcore_rsp=%#" PRIx64, value);
	else if (index == 0x3f6 || index == 0x3f7)
		buffer_printf(terms, ",%s=%#" PRIx64, index == 0x3f6 ? "ldlat" : "frontend", value);
	else if (index)
		return error_new(ERROR_FORMAT, _("%s names a register that is not known"),
				 "MSRIndex");
	return NULL;
}

/* Each term comes after a comma. */
static struct error *make_terms(const json_t *entry, const char *name, struct buffer *terms)
{
	const char *given = text_at(entry, PERF_LIST_TERMS);
	bool has_code = false;

	for (size_t i = 0; !given && i < ARRAY_SIZE(fixed_events); i++)
		if (!strcasecmp(name, fixed_events[i].name))
			given = fixed_events[i].terms;
	if (given) {
		buffer_printf(terms, ",%s", given);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(event_fields); i++) {
		uint64_t value;

		TRY(number_at(entry, event_fields[i].field, &value));
		has_code |= json_object_get(entry, event_fields[i].field) != NULL;
		if (value)
			buffer_printf(terms, ",%s=%#" PRIx64, event_fields[i].term, value);
	}
	/* Event 0 of an uncore PMU is its clock, and goes without saying. */
	if (!has_code && !text_at(entry, "Unit") && !text_at(entry, "Counter"))
		return error_new(ERROR_FORMAT, _("%s is missing"), "EventCode");
	if (text_at(entry, "Filter"))
		buffer_printf(terms, ",%s", text_at(entry, "Filter"));
	return add_register_term(entry, terms);
}

static char *pmu_of_unit(const char *unit)
{
	if (!unit || !strcmp(unit, "cpu") || !strcmp(unit, "default_core"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(unit, units[i].unit))
			return xstrdup(units[i].pmu);

	/* hisi_sccl,ddrc stands for hisi_sccl1_ddrc0 and its like. */
	const char *comma = strchr(unit, ',');

	return comma ? xasprintf("%.*s*_%s*", (int)(comma - unit), unit, comma + 1)
		     : lower_case_copy(unit);
}

static struct error *add_event(struct reader *reader, const json_t *entry, const char *name)
{
	AUTO_VEC struct buffer terms = { 0 };

	TRY(make_terms(entry, name, &terms));

	struct pmu_event *event = xcalloc(1, sizeof(*event));

	*event = (struct pmu_event){
		.name = lower_case_copy(name),
		.pmu = pmu_of_unit(text_at(entry, "Unit")),
		.terms = xstrdup(terms.count ? terms.items + 1 : ""),
		.description = copy_at(entry, "BriefDescription"),
		.file = reader->file,
		.deprecated = text_at(entry, "Deprecated") && *text_at(entry, "Deprecated") != '0',
	};
	vec_push(&reader->table->events, event);
	return NULL;
}

static struct error *add_metric(struct reader *reader, const json_t *entry, const char *name)
{
	const char *scale = text_at(entry, "ScaleUnit"), *pmu = text_at(entry, "Unit");
	char *unit = NULL;
	double factor = scale ? strtod(scale, &unit) : 1;

	if (!text_at(entry, "MetricExpr"))
		return error_new(ERROR_FORMAT, _("%s is missing"), "MetricExpr");
	if (!isnormal(factor))
		return error_new(ERROR_FORMAT, _("%s is not a number"), "ScaleUnit");

	struct pmu_metric *metric = xcalloc(1, sizeof(*metric));

	*metric = (struct pmu_metric){
		.name = xstrdup(name),
		.pmu = pmu && starts_with(pmu, "cpu_") ? xstrdup(pmu) : NULL,
		.expression = copy_at(entry, "MetricExpr"),
		.scale = factor,
		.unit = unit && *unit ? xstrdup(unit) : NULL,
		.threshold = copy_at(entry, "MetricThreshold"),
		.description = copy_at(entry, "BriefDescription"),
		.file = reader->file,
	};
	for (const char *group = text_at(entry, "MetricGroup");
	     group && *(group += strspn(group, "; ")); group += strcspn(group, ";"))
		vec_push(&metric->groups, text_trimmed(group, group + strcspn(group, ";")));
	vec_push(&reader->table->metrics, metric);
	return NULL;
}

static struct error *parse_array(const char *file, const char *text, json_t **out)
{
	AUTO_FREE char *condensed = NULL;
	json_error_t problem;

	text += text_mark_length(text);
	if (perf_list_recognize(text))
		TRY(error_prefix(perf_list_condense(text, &condensed), "%s", file));
	*out = json_loads(condensed ? condensed : text, 0, &problem);
	if (!*out)
		return error_new(ERROR_FORMAT, _("%s, line %d: invalid JSON: %s"), file,
				 problem.line, problem.text);
	if (!json_is_array(*out))
		return error_new(ERROR_FORMAT, _("%s is not a list of events and metrics"), file);
	return NULL;
}

DEFINE_CLEANUP(FILE *, fclose)

static struct error *load_array(const char *file, json_t **out)
{
	struct stat status;

	if (stat(file, &status))
		return error_errno(errno, _("cannot read %s"), file);
	if (!S_ISREG(status.st_mode) || status.st_size > FILE_BYTES_MAX)
		return error_new(ERROR_FORMAT, _("%s is not a regular file of at most %d MiB"),
				 file, FILE_BYTES_MAX >> 20);

	CLEANUP(fclose) FILE *stream = fopen(file, "re");
	AUTO_FREE char *text = xcalloc((size_t)status.st_size + 1, 1);

	if (!stream || (!fread(text, 1, (size_t)status.st_size, stream) && ferror(stream)))
		return error_errno(errno, _("cannot read %s"), file);
	return parse_array(file, text, out);
}

/* metricgroups.json only describes groups. */
static int is_table(const struct dirent *entry)
{
	return !fnmatch("*.json", entry->d_name, FNM_PERIOD) &&
	       fnmatch("*metricgroups.json", entry->d_name, 0) != 0;
}

static int list_tables(const char *folder, struct string_list *out)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_table, versionsort);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		vec_push(out, xasprintf("%s/%s", folder, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return 0;
}

static void add_fault(struct pmu_events *table, const char *name, struct error *error)
{
	if (error)
		vec_push(&table->faults,
			 (struct pmu_fault){ name ? xstrdup(name) : NULL, xstrdup(error->text) });
	error_free(error);
}

/* The standard entries are in the files beside the map. */
static void load_standard(struct reader *reader)
{
	AUTO_STRING_LIST struct string_list files = { 0 };
	AUTO_VEC struct buffer folder = { 0 };

	reader->standard = json_array();
	buffer_puts(&folder, reader->table->origin);
	for (int depth = 0; depth < FOLDER_DEPTH_MAX && !files.count; depth++) {
		buffer_puts(&folder, "/..");

		AUTO_FREE char *map = xasprintf("%s/mapfile.csv", folder.items);

		if (!access(map, F_OK))
			list_tables(folder.items, &files);
	}
	vec_foreach (file, &files) {
		json_auto_t *entries = NULL;

		add_fault(reader->table, NULL, load_array(*file, &entries));
		json_array_extend(reader->standard, entries);
	}
}

static const char *name_of(const json_t *entry)
{
	static const char *const keys[] = { "EventName", "MetricName", "ArchStdEvent" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (text_at(entry, keys[i]))
			return text_at(entry, keys[i]);
	return NULL;
}

static struct error *inherit(struct reader *reader, json_t *entry, const char *name)
{
	if (!reader->standard)
		load_standard(reader);
	for (size_t i = 0; i < json_array_size(reader->standard); i++) {
		json_t *standard = json_array_get(reader->standard, i);

		if (name_of(standard) && !strcasecmp(name_of(standard), name)) {
			json_object_update_missing(entry, standard);
			return NULL;
		}
	}
	return error_new(ERROR_FORMAT, _("no file beside mapfile.csv defines it"));
}

static struct error *add_entry(struct reader *reader, json_t *entry)
{
	if (text_at(entry, "ArchStdEvent"))
		TRY(inherit(reader, entry, text_at(entry, "ArchStdEvent")));
	if (text_at(entry, "EventName"))
		TRY(add_event(reader, entry, text_at(entry, "EventName")));
	if (text_at(entry, "MetricName"))
		TRY(add_metric(reader, entry, text_at(entry, "MetricName")));
	/* counter.json says how many counters there are, which the kernel knows better. */
	if (!name_of(entry) && !json_object_get(entry, "CountersNumGeneric"))
		return error_new(ERROR_FORMAT, _("%s is missing"), "EventName");
	return NULL;
}

static void add_entries(struct reader *reader, const char *file, const json_t *entries)
{
	vec_push(&reader->table->files, xstrdup(file));
	reader->file = reader->table->files.items[reader->table->files.count - 1];
	for (size_t i = 0; i < json_array_size(entries); i++) {
		json_t *entry = json_array_get(entries, i);
		struct error *error = add_entry(reader, entry);
		const char *name = name_of(entry);

		if (name)
			error = error_prefix(error, "%s: %s", file, name);
		else
			error = error_prefix(error, _("%s, entry %zu"), file, i + 1);
		add_fault(reader->table, name, error);
	}
}

static void read_files(struct pmu_events *table, const struct string_list *files, bool with_uncore)
{
	struct reader reader = { .table = table };

	vec_foreach (file, files) {
		json_auto_t *entries = NULL;

		if (!with_uncore && starts_with(basename(*file), "uncore")) {
			vec_push(&table->unread_files, xstrdup(*file));
			continue;
		}
		add_fault(table, NULL, load_array(*file, &entries));
		add_entries(&reader, *file, entries);
	}
	json_decref(reader.standard);
}

static struct pmu_events *create(const char *origin)
{
	struct pmu_events *table = xcalloc(1, sizeof(*table));

	table->origin = xstrdup(origin);
	return table;
}

struct error *pmu_events_read(const char *path, struct pmu_events **out)
{
	AUTO_STRING_LIST struct string_list files = { 0 };
	int failure = list_tables(path, &files);

	if (failure == -ENOTDIR)
		vec_push(&files, xstrdup(path));
	else if (failure)
		return error_errno(failure, _("cannot read %s"), path);
	if (!files.count)
		return error_new(ERROR_FORMAT, _("%s has no mapfile.csv and no JSON tables"), path);
	*out = create(path);
	read_files(*out, &files, files.count == 1);
	return NULL;
}

struct error *pmu_events_parse(const char *origin, const char *text, struct pmu_events **out)
{
	json_auto_t *entries = NULL;

	TRY(parse_array(origin, text, &entries));

	struct reader reader = { .table = create(origin) };

	add_entries(&reader, origin, entries);
	json_decref(reader.standard);
	*out = reader.table;
	return NULL;
}

bool pmu_events_read_rest(struct pmu_events *table)
{
	AUTO_STRING_LIST struct string_list files = table->unread_files;

	table->unread_files = (struct string_list){ 0 };
	read_files(table, &files, true);
	return files.count;
}

#else

struct error *pmu_events_read(const char *path UNUSED, struct pmu_events **out UNUSED)
{
	return error_new(ERROR_UNSUPPORTED, _("this build cannot read JSON, as it lacks jansson"));
}

struct error *pmu_events_parse(const char *origin, const char *text UNUSED, struct pmu_events **out)
{
	return pmu_events_read(origin, out);
}

bool pmu_events_read_rest(struct pmu_events *table UNUSED)
{
	return false;
}

#endif

void pmu_events_destroy(struct pmu_events *table)
{
	if (!table)
		return;
	vec_foreach (event, &table->events) {
		free((*event)->name);
		free((*event)->pmu);
		free((*event)->terms);
		free((*event)->description);
		free(*event);
	}
	vec_foreach (metric, &table->metrics) {
		free((*metric)->name);
		free((*metric)->pmu);
		free((*metric)->expression);
		free((*metric)->unit);
		free((*metric)->threshold);
		free((*metric)->description);
		string_list_deinit(&(*metric)->groups);
		free(*metric);
	}
	vec_foreach (fault, &table->faults) {
		free(fault->name);
		free(fault->text);
	}
	vec_free(&table->events);
	vec_free(&table->metrics);
	vec_free(&table->faults);
	string_list_deinit(&table->files);
	string_list_deinit(&table->unread_files);
	free(table->origin);
	free(table);
}

const struct pmu_event *pmu_events_next(struct pmu_events *table, const char *name,
					size_t *position)
{
	bool is_first = !*position;

	do {
		while (*position < table->events.count)
			if (!strcasecmp(table->events.items[(*position)++]->name, name))
				return table->events.items[*position - 1];
	} while (is_first && pmu_events_read_rest(table));
	return NULL;
}

const struct pmu_metric *pmu_events_find_metric(const struct pmu_events *table, const char *name,
						const char *pmu)
{
	vec_foreach (metric, &table->metrics)
		if (!strcmp((*metric)->name, name) &&
		    (!(*metric)->pmu || (pmu && !strcmp((*metric)->pmu, pmu))))
			return *metric;
	return NULL;
}

struct error *pmu_events_fault(const struct pmu_events *table, const char *name)
{
	vec_foreach (fault, &table->faults)
		if (fault->name && !strcasecmp(fault->name, name))
			return error_new(ERROR_FORMAT, "%s", fault->text);
	vec_foreach (fault, &table->faults)
		if (!fault->name)
			return error_new(ERROR_FORMAT,
					 _("'%s' was not found, and a table is broken: %s"), name,
					 fault->text);
	return NULL;
}
