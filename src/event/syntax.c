#include "event/syntax.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/nls.h"
#include "base/text.h"
#include "model/events.h"

#define MAX_PRECISION 3
/* S, W and b choose how perf reads an event, and change nothing that is counted. */
#define MODIFIER_LETTERS "ukhGHIpPDeSWb"
#define GROUP_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool are_modifiers(const char *text)
{
	return *text && !text[strspn(text, MODIFIER_LETTERS)];
}

static struct modifiers read_modifiers(const char *letters)
{
	struct modifiers modifiers = {
		.user = strchr(letters, 'u') != NULL,
		.kernel = strchr(letters, 'k') != NULL,
		.hypervisor = strchr(letters, 'h') != NULL,
		.guest = strchr(letters, 'G') != NULL,
		.host = strchr(letters, 'H') != NULL,
		.not_idle = strchr(letters, 'I') != NULL,
		.reserves = strpbrk(letters, "De") != NULL,
		.precision = strchr(letters, 'P') ? MAX_PRECISION : 0,
	};

	for (const char *letter = letters; *letter; letter++)
		if (*letter == 'p' && modifiers.precision < MAX_PRECISION)
			modifiers.precision++;
	return modifiers;
}

void modifiers_apply(const struct modifiers *modifiers, struct perf_event_attr *attr)
{
	if (modifiers->user || modifiers->kernel || modifiers->hypervisor) {
		attr->exclude_user = !modifiers->user;
		attr->exclude_kernel = !modifiers->kernel;
		attr->exclude_hv = !modifiers->hypervisor;
	}
	if (modifiers->guest || modifiers->host) {
		attr->exclude_guest = !modifiers->guest;
		attr->exclude_host = !modifiers->host;
	}
	attr->exclude_idle = modifiers->not_idle;
	attr->precise_ip = modifiers->precision & MAX_PRECISION;
}

bool event_number_parse(const char *text, uint64_t *out)
{
	char *end;

	errno = 0;
	*out = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

struct error *bad_modifiers(const char *text)
{
	return error_new(ERROR_USAGE,
			 _("'%s' has an unknown modifier; the usual ones are u, k and p"), text);
}

static struct error *malformed(const char *text)
{
	return error_new(ERROR_USAGE,
			 _("cannot read the events '%s'; write them like "
			   "'{cycles,instructions}:u,cpu/event=0x3c/'"),
			 text);
}

static struct error *parse_with_terms(const char *text, const char *slash, struct event_spec *out)
{
	const char *closing = strrchr(text, '/');
	const char *letters = closing + 1 + (closing[1] == ':');

	if (closing == slash || slash == text)
		return malformed(text);
	if (*letters && !are_modifiers(letters))
		return bad_modifiers(text);
	out->head = text_trimmed(text, slash);
	out->terms = xstrndup(slash + 1, (size_t)(closing - slash - 1));
	out->modifiers = read_modifiers(letters);
	return NULL;
}

struct error *event_spec_parse(const char *text, struct event_spec *out)
{
	const char *slash = event_find_terms(text), *colon = strrchr(text, ':');
	const char *letters = colon ? colon + 1 + strspn(colon + 1, WHITE_SPACE) : NULL;

	*out = (struct event_spec){ .text = xstrdup(text) };
	if (slash)
		return parse_with_terms(text, slash, out);
	/* Tracepoints and vendor names have colons of their own. */
	if (letters && (!*letters || are_modifiers(letters))) {
		out->head = text_trimmed(text, colon);
		out->modifiers = read_modifiers(letters);
	} else {
		out->head = xstrdup(text);
	}
	return NULL;
}

void event_spec_deinit(struct event_spec *spec)
{
	free(spec->text);
	free(spec->head);
	free(spec->terms);
}

/* The text up to the next comma or brace outside slashes, less blanks around it. */
static char *take_item(const char **cursor)
{
	const char *start = *cursor;

	*cursor += event_name_length(start, ",{}");
	return text_trimmed(start, *cursor);
}

static struct error *take_event(const char *list, const char **cursor, unsigned int group,
				struct event_specs *out)
{
	AUTO_FREE char *text = take_item(cursor);
	struct event_spec spec;

	if (!*text)
		return malformed(list);
	if (out->count == EVENTS_MAX)
		return too_many_events();

	struct error *error = event_spec_parse(text, &spec);

	spec.group = group;
	vec_push(out, spec);
	return error;
}

static struct error *add_modifiers(struct event_spec *spec, const char *letters)
{
	bool needs_colon = !spec->terms && !strcmp(spec->text, spec->head);
	AUTO_FREE char *text = xasprintf("%s%s%s", spec->text, needs_colon ? ":" : "", letters);
	unsigned int group = spec->group;

	event_spec_deinit(spec);
	TRY(event_spec_parse(text, spec));
	spec->group = group;
	return NULL;
}

static struct error *take_group(const char *list, const char **cursor, unsigned int group,
				struct event_specs *out)
{
	size_t first = out->count;

	do {
		++*cursor;
		TRY(take_event(list, cursor, group, out));
	} while (**cursor == ',');
	if (**cursor != '}')
		return malformed(list);
	++*cursor;

	AUTO_FREE char *suffix = take_item(cursor);

	if (!*suffix)
		return NULL;
	if (*suffix != ':')
		return malformed(list);
	if (!are_modifiers(suffix + 1))
		return bad_modifiers(list);
	for (size_t i = first; i < out->count; i++)
		TRY(add_modifiers(&out->items[i], suffix + 1));
	return NULL;
}

struct error *event_specs_parse(const char *list, struct event_specs *out)
{
	unsigned int groups = 0;

	for (const char *cursor = list;; cursor++) {
		size_t label = strspn(cursor, GROUP_NAME_CHARACTERS WHITE_SPACE);

		/* A group may have a name, which perf uses only as a title. */
		if (cursor[label] == '{')
			cursor += label;
		cursor += strspn(cursor, WHITE_SPACE);
		TRY(*cursor == '{' ? take_group(list, &cursor, ++groups, out)
				   : take_event(list, &cursor, 0, out));
		if (!*cursor)
			return NULL;
		if (*cursor != ',')
			return malformed(list);
	}
}

void event_specs_deinit(struct event_specs *specs)
{
	vec_foreach (spec, specs)
		event_spec_deinit(spec);
	vec_free(specs);
}

struct error *too_many_events(void)
{
	return error_new(ERROR_USAGE, _("at most %d events can be counted at once"), EVENTS_MAX);
}

struct error *misplaced_sampling_rate(const char *text)
{
	return error_new(ERROR_USAGE, _("give the sampling rate with -c or -F, not '%s'"), text);
}
