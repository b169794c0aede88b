#include "event/stored_name.h"

#include <inttypes.h>

#include "base/text.h"
#include "event/generic.h"
#include "event/syntax.h"

static void set_role(struct event_info *info, enum event_role role)
{
	info->role = role;
	name_set(&info->unit, role == ROLE_CLOCK ? "ns" : NULL);
}

/* A memory controller or an interconnect has its "cycles" too. */
static bool names_core_pmu(const char *name)
{
	return starts_with(name, "cpu") || starts_with(name, "armv") || starts_with(name, "apple_");
}

/* Whether a term after the first could change what is counted. */
static bool has_filter_term(const char *terms)
{
	for (const char *comma = strchr(terms, ','); comma; comma = strchr(comma + 1, ','))
		if (!starts_with(comma, ",period=") && !starts_with(comma, ",freq="))
			return true;
	return false;
}

/* perf writes the modifiers of cpu_core/cycles/ after the slashes or between them. */
static void read_spec(const char *text, struct perf_event_attr *attr, struct event_info *info)
{
	AUTO_SPEC struct event_spec spec = { 0 };
	CLEANUP(error_free) struct error *malformed = event_spec_parse(text, &spec);

	if (malformed)
		return;
	modifiers_apply(&spec.modifiers, attr);
	set_role(info, generic_role(spec.head));
	if (!spec.terms || info->role)
		return;

	AUTO_FREE char *first_term = xstrndup(spec.terms, strcspn(spec.terms, ",/"));

	info->pmu = name_new(spec.head);
	read_spec(first_term, attr, info);
	if (!names_core_pmu(spec.head) || has_filter_term(spec.terms))
		set_role(info, ROLE_NONE);
}

struct event_info event_info_from_name(const char *name)
{
	struct event_info info = { .name = name_new(name) };
	struct perf_event_attr attr = { 0 };

	read_spec(name, &attr, &info);
	info.mode = attr_mode(&attr);
	return info;
}

static char *name_attr(const struct perf_event_attr *attr)
{
	const char *suffix = mode_suffix(attr_mode(attr));
	uint64_t config = attr->config;
	struct generic_event generic;

	if (generic_find_config(attr->type, config, &generic))
		return xasprintf("%s%s", generic.name, suffix);
	if (attr->type == PERF_TYPE_RAW)
		return xasprintf("r%" PRIx64 "%s", config, suffix);
	return xasprintf("type%" PRIu32 "/config=%#" PRIx64 "/%s", attr->type, config,
			 *suffix ? suffix + 1 : "");
}

struct event_info event_info_from_attr(const struct perf_event_attr *attr, const char *name)
{
	AUTO_FREE char *made = name ? NULL : name_attr(attr);
	struct event_info info = event_info_from_name(name ? name : made);
	struct generic_event generic;

	if (made)
		name_set(&info.pmu, NULL);
	if (generic_find_config(attr->type, attr->config, &generic))
		set_role(&info, generic.role);
	info.mode = attr_mode(attr);
	return info;
}
