/* -j: {"interval" : 1.0, "cpu" : "0", "counter-value" : "75.000000", "event" : "cycles", ...} */
#include "file/stat/layout.h"

#ifdef HAVE_JANSSON

#include <ctype.h>
#include <jansson.h>

#include "base/buffer.h"
#include "base/text.h"

#define THREAD_START "\"thread\" : \""
/* Longer than a task's name can be. */
#define THREAD_END "\", " STAT_JSON_KEY " : "

/*
 * What perf writes is not always JSON. It escapes nothing in a thread's name, which is therefore
 * cut out here. It uses the locale's decimal comma, prints "nan", and may break off the line.
 */
static json_t *load_mended(const char *line, name_t *thread)
{
	AUTO_VEC struct buffer text = { 0 };
	const char *name = strstr(line, THREAD_START);
	const char *name_end = name ? strstr(name += strlen(THREAD_START), THREAD_END) : NULL;
	bool quoted = false;

	if (name_end) {
		*thread = name_new_n(name, (size_t)(name_end - name));
		buffer_add(&text, line, (size_t)(name - line));
		line = name_end;
	}
	buffer_puts(&text, line);
	for (char *at = text.items; *at; at++) {
		quoted ^= *at == '"';
		if (*at == '\\' && at[1])
			at++;
		if (!quoted && *at == ',' && isdigit((unsigned char)at[1]))
			*at = '.';
		if (!quoted && (starts_with(at, "nan") || starts_with(at, "inf")))
			memcpy(at, (char[]){ '0', ' ', ' ' }, 3);
	}
	while (text.count && strchr(", \t}", text.items[text.count - 1]))
		text.count--;
	buffer_puts(&text, "}");
	return json_loads(text.items, JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK, NULL);
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

/* Leaves *out alone if the key is absent. False if it holds anything but a number. */
static bool take_number(const json_t *object, const char *key, double *out)
{
	const json_t *value = json_object_get(object, key);
	struct number number = { .value = json_number_value(value) };

	if (!value)
		return true;
	if (json_is_string(value) ? !decimal_parse(json_string_value(value), &number)
				  : !json_is_number(value))
		return false;
	*out = number.value;
	return number.value >= 0;
}

static bool take_count(const json_t *object, struct stat_line *out)
{
	const char *count = text_at(object, "counter-value");

	out->state = VALUE_EXACT;
	return count ? stat_line_parse_count(out, count)
		     : take_number(object, "counter-value", &out->count.value);
}

static name_t aggr_id_of(const json_t *object)
{
	static const char *const keys[] = { "core",   "cluster", "cache", "die",
					    "socket", "node",	 "thread" };
	double cpu = -1;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (text_at(object, keys[i]))
			return name_new(text_at(object, keys[i]));
	if (!take_number(object, "cpu", &cpu))
		return name_new(UNKNOWN_NAME);
	return cpu < 0 ? NULL : name_printf("CPU%.0f", cpu);
}

enum line_kind stat_parse_json(const char *line, struct stat_line *out)
{
	const char *start = strchr(line, '{');
	double cpus = 0;

	if (!start || !strstr(start, STAT_JSON_KEY))
		return strstr(line, "\"metric") && !strstr(line, "\"event\"") ? LINE_METRIC
									      : LINE_UNKNOWN;

	json_auto_t *object = load_mended(start, &out->aggr_id);
	const char *cgroup = text_at(object, "cgroup");

	if (!out->aggr_id)
		out->aggr_id = aggr_id_of(object);
	out->cgroup = cgroup && *cgroup ? name_new(cgroup) : NULL;
	out->event = name_new(text_at(object, "event"));
	out->unit = name_new(text_at(object, "unit"));
	if (!out->event || !json_object_get(object, "counter-value") || !take_count(object, out) ||
	    !take_number(object, "interval", &out->time) ||
	    !take_number(object, "aggregate-number", &cpus) || cpus > UINT16_MAX ||
	    !take_number(object, "event-runtime", &out->run_ns) ||
	    !take_number(object, "pcnt-running", &out->running_pct) || out->running_pct < 0 ||
	    !take_number(object, "variance", &out->error_pct))
		return LINE_UNKNOWN;
	out->cpus = (unsigned int)cpus;
	return *out->event ? LINE_COUNT : LINE_METRIC;
}

#else

enum line_kind stat_parse_json(const char *line UNUSED, struct stat_line *out UNUSED)
{
	return LINE_UNKNOWN;
}

#endif
