#include "cli/column_keys.h"

#include <strings.h>

#include "base/nls.h"
#include "base/text.h"
#include "event/evlist.h"
#include "model/column_table.h"
#include "model/layout.h"
#include "sample/waits.h"

void column_keys_list(struct catalog *catalog)
{
	for (size_t i = 0; i < FRAME_KEY_COUNT; i++)
		catalog_add(catalog,
			    &(struct catalog_entry){ frame_keys[i].key, "column",
						     .description = _(frame_keys[i].help) });
	for (size_t i = 0; i < column_table_size; i++)
		catalog_add(catalog,
			    &(struct catalog_entry){ column_table[i].key, "column",
						     .description = _(column_table[i].help) });
}

static void list_keys(const struct options *options, const struct event_list *events,
		      struct string_list *keys)
{
	if (options->selection.sort)
		vec_push(keys, xstrdup(options->selection.sort));
	if (options->columns)
		layout_split_keys(events, options->columns, keys);
	vec_foreach (key, &options->fail_if_keys)
		vec_push(keys, xstrdup(*key));
}

/* Whether the key would be a column if its events could be counted. */
static bool is_possible(const struct event_list *events, const char *key)
{
	for (size_t i = 0; i < column_table_size; i++)
		if (!strcasecmp(column_table[i].key, key) ||
		    !strcasecmp(column_table[i].heading, key))
			return true;
	vec_foreach (event, &events->events) {
		size_t length = strlen(event->name);

		if (!strncmp(key, event->name, length) &&
		    (!key[length] || !strcmp(key + length, "/s")))
			return true;
	}
	return false;
}

struct error *column_keys_check(const struct options *options, const struct event_list *events)
{
	AUTO_STRING_LIST struct string_list keys = { 0 };

	list_keys(options, events, &keys);
	vec_foreach (key, &keys) {
		struct nearest nearest = { .typed = *key };

		if (column_find(events, *key) || key_is_of_frame(*key) || is_possible(events, *key))
			continue;
		for (size_t i = 0; i < column_table_size; i++)
			nearest_offer(&nearest, column_table[i].key);
		vec_foreach (column, &events->columns)
			nearest_offer(&nearest, column->key);
		return error_new(ERROR_USAGE, _("unknown column '%s'; the nearest is '%s'"), *key,
				 nearest.best);
	}
	return NULL;
}

static struct error *check_request(const struct options *options, struct host *host,
				   struct event_request request)
{
	CLEANUP(evlist_destroy) struct evlist *plan = NULL;

	TRY(evlist_create_for(host, &request, &plan));

	CLEANUP(event_list_unref) struct event_list *events = evlist_describe(plan);

	return column_keys_check(options, events);
}

static bool passes(struct error *error)
{
	bool has_passed = !error;

	error_free(error);
	return has_passed;
}

struct error *column_keys_check_live(const struct options *options)
{
	if (!options->selection.sort && !options->columns && !options->fail_if_keys.count)
		return NULL;
	if (options->off_cpu) {
		CLEANUP(event_list_unref) struct event_list *waits = waits_list_events();

		return column_keys_check(options, waits);
	}

	CLEANUP(host_destroy) struct host *host = host_discover();
	struct event_request request = { options->events, options->set,
					 .metrics = options->metrics };

	if (request.events || request.set || request.metrics)
		return check_request(options, host, request);
	/* The default set's keys stay valid on a machine that cannot count it. */
	if (passes(check_request(options, host, (struct event_request){ .set = "default" })))
		return NULL;
	/* Such a machine samples the clock. */
	if (options_demand(options).collector == COLLECTOR_SAMPLING &&
	    passes(check_request(options, host, (struct event_request){ .events = "cpu-clock" })))
		return NULL;
	return check_request(options, host, request);
}

void column_keys_note_lacking(const struct options *options, struct frame *frame)
{
	AUTO_STRING_LIST struct string_list keys = { 0 };

	list_keys(options, frame->events, &keys);
	vec_foreach (key, &keys) {
		if (column_find(frame->events, *key) || key_is_of_frame(*key))
			continue;
		if (column_key_needs(*key) == QUANTITY_BIT(LIFETIME))
			notes_add(&frame->notes, "column_lacking",
				  _("'%s' is a column of a command's tasks: add -P, or take the "
				    "total from -j"),
				  *key);
		else
			notes_add(
				&frame->notes, "column_lacking",
				_("there is no '%s': its events are not counted here, or not in one mode; see --list"),
				*key);
	}
}
