#include "event/terms.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#include "base/nls.h"
#include "base/text.h"
#include "event/open.h"
#include "event/syntax.h"
#include "event/tables.h"
#include "sys/attribute.h"
#include "sys/fs.h"

#define WORD_BITS 64

struct encoder {
	const struct host *host;
	const struct pmu *pmu;
	struct evsel *event;
	struct perf_event_attr attr;
	bool in_alias;
	unsigned int selectors; /* how many typed terms choose what is counted */
};

static struct error *apply_terms(struct encoder *encoder, const char *terms);

/* Files such as energy-pkg.scale describe an alias, and are not one. */
static bool is_companion(const char *file)
{
	static const char *const suffixes[] = { ".scale", ".unit", ".per-pkg", ".snapshot" };
	const char *dot = strrchr(file, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(suffixes); i++)
		if (!strcmp(dot, suffixes[i]))
			return true;
	return false;
}

char *alias_terms(const char *pmu_name, const char *alias)
{
	if (is_companion(alias) || strchr(alias, '/'))
		return NULL;
	return sys_read_string(PMU_DIRECTORY "/%s/events/%s", pmu_name, alias);
}

bool alias_exists(const char *pmu_name, const char *alias)
{
	AUTO_FREE char *terms = alias_terms(pmu_name, alias);

	return terms != NULL;
}

void alias_list(const char *pmu_name, struct string_list *out)
{
	AUTO_STRING_LIST struct string_list files = { 0 };

	sys_list_names(&files, PMU_DIRECTORY "/%s/events", pmu_name);
	string_list_sort(&files);
	vec_foreach (file, &files)
		if (!is_companion(*file))
			vec_push(out, steal(*file));
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* Spreads a value over a format such as "config:0-7,32-35". False if it does not fit. */
static bool deposit(struct perf_event_attr *attr, char *format, uint64_t value)
{
	AUTO_VEC struct id_list bits = { 0 };
	__u64 *word = config_word(attr, strsep(&format, ":"));

	if (!word || !format || !id_list_parse(&bits, format))
		return false;
	vec_foreach (bit, &bits) {
		if (*bit >= WORD_BITS)
			return false;
		*word = (*word & ~(UINT64_C(1) << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return value == 0;
}

bool raw_config_parse(const char *text, uint64_t *out)
{
	char *end;

	if (text[0] != 'r')
		return false;
	errno = 0;
	*out = strtoull(text + 1, &end, 16);
	return isxdigit((unsigned char)text[1]) && !*end && !errno;
}

static struct error *unknown_term(const struct pmu *pmu, const char *key)
{
	AUTO_STRING_LIST struct string_list known = { 0 };
	struct nearest nearest = { .typed = key };

	if (!strcmp(key, "period") || !strcmp(key, "freq"))
		return misplaced_sampling_rate(key);
	alias_list(pmu->name, &known);
	sys_list_names(&known, PMU_DIRECTORY "/%s/format", pmu->name);
	if (!known.count && pmu->kind == PMU_CORE)
		return error_new(ERROR_UNSUPPORTED,
				 _("this machine has no PMU to give '%s' a meaning; see --doctor"),
				 key);
	nearest_offer(&nearest, "config");
	vec_foreach (name, &known)
		nearest_offer(&nearest, *name);
	return error_new(ERROR_USAGE, _("the PMU %s has no event or term '%s'; did you mean '%s'?"),
			 pmu->name, key, nearest.best);
}

static struct error *apply_field(struct encoder *encoder, const char *key, const char *text)
{
	AUTO_FREE char *format =
		config_word(&encoder->attr, key)
			? xasprintf("%s:0-63", key)
			: sys_read_string(PMU_DIRECTORY "/%s/format/%s", encoder->pmu->name, key);
	uint64_t value = 1;

	if (!format)
		return unknown_term(encoder->pmu, key);
	/* An alias leaves such a field for the user to fill in. */
	if (encoder->in_alias && text && !strcmp(text, "?"))
		return NULL;
	if ((text && !event_number_parse(text, &value)) || !deposit(&encoder->attr, format, value))
		return error_new(ERROR_USAGE, _("'%s' is not a number that fits the term '%s'"),
				 text ? text : "1", key);
	return NULL;
}

static struct error *apply_alias(struct encoder *encoder, const char *alias, const char *terms)
{
	AUTO_FREE char *path = xasprintf(PMU_DIRECTORY "/%s/events/%s", encoder->pmu->name, alias);
	AUTO_FREE char *scale = sys_read_string("%s.scale", path);
	AUTO_FREE char *unit = sys_read_string("%s.unit", path);
	struct evsel *event = encoder->event;
	double factor = scale ? strtod(scale, NULL) : 1;
	long snapshot = 0;

	sys_read_long(&snapshot, "%s.snapshot", path);
	event->snapshot = snapshot != 0;
	event->scale = isnormal(factor) ? factor : 1;
	name_set(&event->info.unit, unit && *unit ? unit : NULL);
	if (encoder->pmu->kind == PMU_CORE)
		event->info.role = generic_role(alias);

	encoder->in_alias = true;

	struct error *error = apply_terms(encoder, terms);

	encoder->in_alias = false;
	return error;
}

static bool is_field(const struct pmu *pmu, const char *word)
{
	AUTO_FREE char *format = sys_read_string(PMU_DIRECTORY "/%s/format/%s", pmu->name, word);

	return format;
}

static struct error *apply_vendor_name(struct encoder *encoder, const char *name)
{
	struct pmu_events *table = tables_find(encoder->host);
	const struct pmu_event *entry;

	for (size_t position = 0; table && (entry = pmu_events_next(table, name, &position));) {
		if (!table_event_is_on(encoder->host, entry, encoder->pmu->name))
			continue;
		encoder->in_alias = true;

		struct error *error = apply_terms(encoder, entry->terms);

		encoder->in_alias = false;
		return error_prefix(error, "%s: %s", entry->file, entry->name);
	}
	if (table)
		TRY(pmu_events_fault(table, name));
	return apply_field(encoder, name, NULL);
}

static struct error *apply_word(struct encoder *encoder, const char *word)
{
	AUTO_FREE char *terms = encoder->in_alias ? NULL : alias_terms(encoder->pmu->name, word);
	struct generic_event generic;
	uint64_t config;

	if (terms)
		return apply_alias(encoder, word, terms);
	if (encoder->pmu->kind == PMU_CORE && generic_find(word, &generic) &&
	    generic.type != PERF_TYPE_SOFTWARE) {
		generic_encode(encoder->host, encoder->pmu, &generic, &encoder->attr);
		encoder->event->info.role = generic.role;
		return NULL;
	}
	if (raw_config_parse(word, &config)) {
		encoder->attr.config = config;
		return NULL;
	}
	if (encoder->in_alias || is_field(encoder->pmu, word))
		return apply_field(encoder, word, NULL);
	return apply_vendor_name(encoder, word);
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || (*text != '\'' && *text != '"') || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

static struct error *apply_terms(struct encoder *encoder, const char *terms)
{
	AUTO_FREE char *copy = xstrdup(terms);
	char *position;

	for (char *value = strtok_r(copy, ", ", &position); value;
	     value = strtok_r(NULL, ", ", &position)) {
		const char *key = strsep(&value, "=");

		if (value && *value && !strcmp(key, "name")) {
			name_set(&encoder->event->info.name, unquote(value));
			continue;
		}
		encoder->selectors += !encoder->in_alias;
		TRY(value ? apply_field(encoder, key, value) : apply_word(encoder, key));
	}
	return NULL;
}

struct error *terms_encode(const struct host *host, const struct pmu *pmu, const char *terms,
			   struct evsel *event)
{
	struct encoder encoder = { .host = host, .pmu = pmu, .event = event };

	encoder.attr.type = pmu->type;
	TRY(apply_terms(&encoder, terms));
	/* cpu/instructions,cmask=1/ counts cycles, not instructions. */
	if (encoder.selectors > 1)
		event->info.role = ROLE_NONE;
	vec_push(&event->encodings, (struct encoding){ pmu, encoder.attr });
	return NULL;
}

static int try_generic(const struct pmu *pmu, struct perf_event_attr attr)
{
	return event_fall_back(&(struct encoding){ pmu, attr }, THIS_THREAD, NULL, true);
}

/*
 * Before Linux 5.13, the PMU type makes a hardware event invalid, but is ignored in a cache event,
 * which any PMU then takes. So that one becomes a hardware event, to be refused like the others.
 */
static void refuse_if_type_is_ignored(const struct pmu *pmu, struct perf_event_attr *attr)
{
	struct perf_event_attr cycles = { .type = PERF_TYPE_HARDWARE,
					  .config = (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT };

	if (attr->type == PERF_TYPE_HW_CACHE && try_generic(pmu, cycles) == -EINVAL)
		attr->type = PERF_TYPE_HARDWARE;
}

/* Arm's kernels before 6.6 cannot be told which core type a generic event is for. */
static void prefer_arm_alias(const struct pmu *pmu, enum event_role role,
			     struct perf_event_attr *attr)
{
	static const char *const aliases[ROLE_COUNT] = {
		[ROLE_CYCLES] = "cpu_cycles",	       [ROLE_INSTRUCTIONS] = "inst_retired",
		[ROLE_CACHE_REFERENCES] = "l1d_cache", [ROLE_CACHE_MISSES] = "l1d_cache_refill",
		[ROLE_BRANCHES] = "br_retired",	       [ROLE_BRANCH_MISSES] = "br_mis_pred",
		[ROLE_L1D_LOADS] = "l1d_cache",	       [ROLE_L1D_MISSES] = "l1d_cache_refill",
		[ROLE_LLC_LOADS] = "ll_cache_rd",      [ROLE_LLC_MISSES] = "ll_cache_miss_rd",
		[ROLE_DTLB_LOADS] = "l1d_tlb",	       [ROLE_DTLB_MISSES] = "l1d_tlb_refill",
	};
	AUTO_FREE char *terms = aliases[role] ? alias_terms(pmu->name, aliases[role]) : NULL;
	const char *number = terms ? strchr(terms, '=') : NULL;
	uint64_t config;

	if (!number || !event_number_parse(number + 1, &config))
		return;

	int failure = try_generic(pmu, *attr);

	if (failure == -ENOENT || failure == -EINVAL) {
		attr->type = pmu->type;
		attr->config = config;
	}
}

void generic_encode(const struct host *host, const struct pmu *pmu,
		    const struct generic_event *generic, struct perf_event_attr *attr)
{
	attr->type = generic->type;
	attr->config = generic->config;
	if (pmu->kind != PMU_CORE || !host_is_hybrid(host))
		return;
	attr->config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	refuse_if_type_is_ignored(pmu, attr);
	prefer_arm_alias(pmu, generic->role, attr);
}
