#include "event/common_terms.h"

#include "base/nls.h"
#include "base/text.h"
#include "event/syntax.h"

/* Those of perf's that ask for what pmtop does anyway, and those that are options here. */
static const struct {
	const char *term; /* a key, or a key with its value */
	const char *option;
} other_terms[] = {
	{ "metric-id", NULL },
	{ "time", NULL },
	{ "inherit=0", "-t" },
	{ "inherit", NULL },
	{ "no-overwrite", NULL },
	{ "call-graph=no", NULL },
	{ "call-graph", "--call-graph" },
	{ "stack-size", "--call-graph" },
	{ "no-inherit", "-t" },
	{ "percore=0", NULL },
	{ "percore", "--per-core" },
};

static struct error *read_number(const char *key, const char *text, uint64_t max, uint64_t *out)
{
	if (text && event_number_parse(text, out) && *out && *out <= max)
		return NULL;
	return error_new(ERROR_USAGE, _("'%s' is not a number that fits the term '%s'"),
			 text ? text : "", key);
}

static char *unquoted(const char *text)
{
	size_t length = strlen(text);

	if (length >= 2 && strchr("'\"", *text) && text[length - 1] == *text)
		return xstrndup(text + 1, length - 2);
	return xstrdup(text);
}

static struct error *read_other_term(struct common_terms *out, const char *key, const char *value)
{
	AUTO_FREE char *term = value ? xasprintf("%s=%s", key, value) : xstrdup(key);

	for (size_t i = 0; i < ARRAY_SIZE(other_terms); i++) {
		if (strcmp(other_terms[i].term, key) != 0 && strcmp(other_terms[i].term, term) != 0)
			continue;
		if (!other_terms[i].option)
			return NULL;
		return error_new(ERROR_USAGE, _("'%s' cannot be set for one event; use %s"), term,
				 other_terms[i].option);
	}
	buffer_join(&out->rest, ",", term);
	return NULL;
}

static struct error *read_term(struct common_terms *out, const char *start, const char *end)
{
	const char *equals = memchr(start, '=', (size_t)(end - start));
	AUTO_FREE char *key = text_trimmed(start, equals ? equals : end);
	AUTO_FREE char *value = equals ? text_trimmed(equals + 1, end) : NULL;
	uint64_t depth = 0;

	if (!strcmp(key, "period") || !strcmp(key, "freq")) {
		out->is_frequency = !strcmp(key, "freq");
		return read_number(key, value, INT64_MAX, &out->rate);
	}
	if (!strcmp(key, "max-stack")) {
		TRY(read_number(key, value, UINT16_MAX, &depth));
		out->max_stack = (uint16_t)depth;
	} else if (!strcmp(key, "name")) {
		free(out->name);
		out->name = unquoted(value ? value : "");
		if (!*out->name)
			return error_new(ERROR_USAGE, _("the term name= needs a name"));
	} else if (*key || value) {
		return read_other_term(out, key, value);
	}
	return NULL;
}

struct error *common_terms_parse(const char *terms, struct common_terms *out)
{
	*out = (struct common_terms){ 0 };
	for (const char *start = terms; start;) {
		const char *end = start;

		for (bool quoted = false; *end && (quoted || *end != ','); end++)
			quoted ^= *end == '\'';
		TRY(read_term(out, start, end));
		start = *end ? end + 1 : NULL;
	}
	return NULL;
}

void common_terms_deinit(struct common_terms *terms)
{
	free(terms->name);
	vec_free(&terms->rest);
}

void common_terms_apply(const struct common_terms *terms, struct evsel *event)
{
	if (terms->name)
		name_set(&event->info.name, terms->name);
	vec_foreach (encoding, &event->encodings) {
		encoding->attr.freq = terms->is_frequency;
		encoding->attr.sample_period = terms->rate;
		encoding->attr.sample_max_stack = terms->max_stack;
	}
}
