#include "file/stat/reading.h"

#include <ctype.h>
#include <math.h>

#include "base/nls.h"
#include "base/text.h"
#include "base/units.h"
#include "event/generic.h"

#define ID_DIGITS_MAX 9

void reading_deinit(struct reading *reading)
{
	name_unref(reading->place);
	name_unref(reading->cgroup);
	name_unref(reading->event);
	name_unref(reading->unit);
	*reading = READING_EMPTY;
}

static bool skip(const char **text, const char *prefix)
{
	if (**text != *prefix || !starts_with(*text, prefix))
		return false;
	*text += strlen(prefix);
	return true;
}

bool reading_scan_count(struct reading *reading, const char **text)
{
	if (skip(text, "<not counted>"))
		reading->state = VALUE_NOT_COUNTED;
	else if (skip(text, "<not supported>"))
		reading->state = VALUE_NOT_SUPPORTED;
	else if (number_scan(text, &reading->count))
		reading->state = VALUE_EXACT;
	else
		return false;
	return true;
}

bool reading_parse_count(struct reading *reading, const char *text)
{
	return reading_scan_count(reading, &text) && !*text;
}

static bool is_clock(const char *event)
{
	return strstr(event, "task-clock") || strstr(event, "cpu-clock");
}

/* Without a unit, a clock was in milliseconds in old versions, and is in nanoseconds in 6.17. */
static bool is_in_milliseconds(const struct reading *reading)
{
	if (reading->unit)
		return strcmp(reading->unit, "msec") == 0;
	if (!is_clock(reading->event))
		return false;
	if (reading->run_ns > 0)
		return reading->count.value * (reading->count.doubtful ? 1 : 1000) <
		       reading->run_ns / 2;
	return reading->count.decimals;
}

struct error *reading_settle_unit(struct reading *reading)
{
	if (reading->unit && !*reading->unit)
		name_set(&reading->unit, NULL);

	bool milliseconds = is_in_milliseconds(reading);
	bool other_unit = reading->unit && strcmp(reading->unit, "ns") != 0;

	if (other_unit && !milliseconds && is_clock(reading->event))
		return error_new(ERROR_FORMAT, _("%s must be in msec or ns, not '%s'"),
				 reading->event, reading->unit);
	if (reading->count.doubtful && (milliseconds || other_unit))
		return error_new(ERROR_FORMAT,
				 _("the count of %s could be %.0f or %.3f; save it with two "
				   "decimals, as perf does"),
				 reading->event, reading->count.value, reading->count.value / 1000);
	if (milliseconds) {
		reading->count.value = round(reading->count.value * (double)NS_PER_MS);
		name_set(&reading->unit, "ns");
	}
	return NULL;
}

static bool take_id(const char **text, const char *prefix, int *out)
{
	const char *at = *text;
	size_t digits = skip(&at, prefix) ? strspn(at, "0123456789") : 0;

	if (!digits || digits > ID_DIGITS_MAX)
		return false;
	*out = (int)strtol(at, NULL, 10);
	*text = at + digits;
	return true;
}

/* "S0", "S0-D0", "S0-D0-C1" or "S0-C1". Dies, clusters and caches count towards their socket. */
static bool parse_topology(const char *text, struct identity *out)
{
	int die = 0, part;

	*out = identity_of(SCOPE_SOCKET);
	if (!take_id(&text, "S", &out->socket))
		return false;
	take_id(&text, "-D", &die);
	if (take_id(&text, "-C", &out->core))
		out->scope = SCOPE_CORE;
	else if (!take_id(&text, "-CLS", &part) && take_id(&text, "-L", &part))
		take_id(&text, "-ID", &part);
	if (*text)
		return false;
	/* Each die may number its cores from 0. */
	if (die && out->scope == SCOPE_CORE)
		out->core_type = name_printf("D%d", die);
	return true;
}

static bool is_numbered(const char *text, const char *prefix, int *out)
{
	return take_id(&text, prefix, out) && !*text;
}

bool place_parse(const char *place, struct identity *out)
{
	const char *dash = strrchr(place, '-');
	int number;

	if (parse_topology(place, out))
		return true;
	if (is_numbered(place, "CPU", &number)) {
		*out = identity_of(SCOPE_CPU);
		out->cpu = number;
	} else if (is_numbered(place, "N", &number)) {
		*out = identity_of(SCOPE_NODE);
		out->node = number;
	} else if (dash && dash > place && is_numbered(dash, "-", &number)) {
		*out = identity_of(SCOPE_THREAD);
		out->tid = number;
		out->comm = name_new_n(place, (size_t)(dash - place));
	} else {
		*out = identity_of(SCOPE_ALL);
	}
	return out->scope != SCOPE_ALL;
}

enum scope place_scope(const char *place)
{
	struct identity id;

	place_parse(place ? place : "", &id);

	enum scope scope = id.scope;

	identity_deinit(&id);
	return scope;
}

bool scope_counts_cpus(enum scope scope)
{
	return scope == SCOPE_CORE || scope == SCOPE_SOCKET || scope == SCOPE_NODE;
}

bool is_known_event(const char *word)
{
	if (!isalpha((unsigned char)*word))
		return false;

	AUTO_FREE char *bare = xstrndup(word, strcspn(word, ":"));
	const char *slash = strchr(word, '/'), *last = strrchr(word, '/');
	size_t length = strlen(bare);
	struct generic_event generic;

	if (slash)
		return last > slash + 1 && strchr(slash + 1, '/') == last &&
		       !last[1 + strspn(last + 1, "ukhHGpPDSIWe")];
	if (*bare == 'r' && length > 2 && strspn(bare + 1, "0123456789abcdefABCDEF") == length - 1)
		return strpbrk(bare, "0123456789");
	return generic_find(bare, &generic);
}
