#include "cli/commands.h"

#include "base/nls.h"
#include "base/text.h"
#include "cli/column_keys.h"
#include "event/available.h"
#include "event/tables.h"
#include "event/tracepoint.h"

#define NAME_WIDTH 28

/* A set with no description is the user's own, and its events say the most. */
static void print_entry(const struct catalog_entry *entry, FILE *out)
{
	AUTO_VEC struct buffer line = { 0 };
	const char *description = entry->description ? entry->description : entry->events;

	buffer_puts(&line, "  ");

	text_put_left(&line, entry->name, description || entry->obstacle ? NAME_WIDTH : 0);
	if (entry->obstacle)
		buffer_printf(&line, " [%s]", entry->obstacle);
	if (description) {
		buffer_puts(&line, " ");
		text_put_printable(&line, description, SIZE_MAX);
	}
	fprintf(out, "%s\n", buffer_text(&line));
}

static void print_heading(const struct catalog_entry *entry, FILE *out)
{
	if (!strcmp(entry->kind, "set"))
		fprintf(out, "%s\n", _("Event sets, for -g:"));
	else if (!strcmp(entry->kind, "column"))
		fprintf(out, "%s\n",
			_("Columns, besides each EVENT and EVENT/s, for --columns and -s:"));
	else if (!strcmp(entry->kind, "metric"))
		fprintf(out, "%s\n", _("Metrics, for -M:"));
	else if (!strcmp(entry->kind, "metricgroup"))
		fprintf(out, "%s\n", _("Groups of metrics, for -M:"));
	else
		fprintf(out, _("Events of the kind %s, for -e:\n"), entry->kind);
}

static struct error *explain_no_match(const struct host *host, const char *pattern)
{
	struct pmu_events *table;
	AUTO_STRING_LIST struct string_list names = { 0 };

	if (strchr(pattern, ':') || !strcmp(pattern, "tracepoint"))
		TRY(tracepoint_match(pattern, &names));
	if (!strcmp(pattern, "vendor") || starts_with(pattern, "metric"))
		TRY(tables_get(host, &table));
	return error_new(ERROR_UNSUPPORTED, _("no event or set matches '%s'; try --list alone"),
			 pattern);
}

enum exit_status list_run(const struct options *options, FILE *out)
{
	CLEANUP(host_destroy) struct host *host = host_discover();
	__attribute__((cleanup(catalog_deinit))) struct catalog catalog = { 0 };
	const char *pattern = options->list_pattern;
	name_t kind = NULL;

	list_available_sets(host, &catalog);
	list_available_events(host, pattern ? LIST_ALL : LIST_COMMON, pattern, &catalog);
	if (pattern)
		list_available_metrics(host, pattern, &catalog);
	column_keys_list(&catalog);
	vec_foreach (entry, &catalog) {
		if (!catalog_entry_matches(entry, pattern))
			continue;
		if (entry->kind != kind) {
			fputs(kind ? "\n" : "", out);
			print_heading(entry, out);
			kind = entry->kind;
		}
		print_entry(entry, out);
	}
	if (pattern && !kind)
		return message_error(explain_no_match(host, pattern));
	if (!pattern)
		fprintf(out, "\n%s\n%s\n",
			_("Sets and events without a remark in brackets count here."),
			_("For more, try --list tracepoint, vendor, metric, or any PATTERN."));
	return STATUS_OK;
}
