#include "file/derived.h"

#include "base/nls.h"
#include "event/metrics.h"
#include "event/sets.h"
#include "event/stored_metrics.h"
#include "model/binding.h"

struct derived {
	struct source source;
	struct source *file;
	const char *set, *metrics;
	const struct target *target;
	struct host *host;  /* NULL without either */
	quantity_set named; /* by the demand, besides those of the set */
	/* The latest list of each collector, and what it became. */
	struct derivation {
		struct event_list *stored, *extended;
		struct note_list notes;
	} latest[COLLECTOR_COUNT];
};

static struct derived *derived_of(struct source *source)
{
	return container_of(source, struct derived, source);
}

static struct error *follow_file(struct derived *derived, struct error *error)
{
	derived->source.capabilities = derived->file->capabilities;
	derived->source.is_due = derived->file->is_due;
	return error;
}

static void derivation_clear(struct derivation *derivation)
{
	event_list_unref(steal(derivation->stored));
	event_list_unref(steal(derivation->extended));
	notes_deinit(&derivation->notes);
}

static struct error *apply_set(const struct derived *derived, struct event_list *list)
{
	const struct event_set *set = event_set_find(derived->set);

	if (!set || !set->is_of_quantities)
		return stored_metrics_add_set(derived->host, derived->set, list);
	if (!(list->quantities & set->quantities))
		return error_new(ERROR_UNSUPPORTED,
				 _("the file lacks the figures of -g %s; record with that"),
				 set->name);
	name_set(&list->set, set->name);
	list->quantities &= set->quantities | derived->named;
	list->quantities_are_minor = false;
	return NULL;
}

static struct error *derive(struct derived *derived, const struct frame *frame,
			    struct derivation *out)
{
	CLEANUP(event_list_unref) struct event_list *list = event_list_copy(frame->events);
	scope_set whole_scopes = target_whole_scopes(derived->target, frame->machine);
	bool differs = derived->host;

	derivation_clear(out);
	if (derived->set)
		TRY(apply_set(derived, list));
	if (derived->metrics)
		TRY(stored_metrics_add(derived->host, derived->metrics, list, &out->notes));
	vec_foreach (metric, &list->metrics)
		differs |= metric_definition_withhold(metric, whole_scopes);
	event_list_finish(list);
	out->stored = event_list_ref(frame->events);
	out->extended = event_list_ref(differs ? list : frame->events);
	return NULL;
}

static struct error *derived_configure(struct source *source, const struct demand *demand)
{
	struct derived *derived = derived_of(source);

	derived->named |= demand->quantities;
	return follow_file(derived, derived->file->ops->configure(derived->file, demand));
}

static struct error *derived_read(struct source *source, struct frame **out)
{
	struct derived *derived = derived_of(source);
	CLEANUP(frame_unref) struct frame *frame = NULL;

	*out = NULL;
	TRY(follow_file(derived, derived->file->ops->read(derived->file, &frame)));
	/* Of a recording that has counts and samples, only the counts are meant. */
	if (frame &&
	    (frame->collector == COLLECTOR_COUNTING || !source_can(source, SOURCE_SEEKS))) {
		struct derivation *latest = &derived->latest[frame->collector];

		if (frame->events != latest->stored && frame->events != latest->extended)
			TRY(derive(derived, frame, latest));
		event_list_unref(frame->events);
		frame->events = event_list_ref(latest->extended);
		notes_add_all(&frame->notes, &latest->notes);
		metrics_note_scopes(frame, true);
	}
	*out = steal(frame);
	return NULL;
}

static struct error *derived_read_span(struct source *source, struct time_range *out)
{
	struct source *file = derived_of(source)->file;

	return file->ops->read_span(file, out);
}

static void derived_destroy(struct source *source)
{
	struct derived *derived = derived_of(source);

	for (enum collector id = 0; id < COLLECTOR_COUNT; id++)
		derivation_clear(&derived->latest[id]);
	source_destroy(derived->file);
	host_destroy(derived->host);
	free(derived);
}

struct source *derived_source_create(struct source *file, const struct target *target,
				     const char *set, const char *metrics)
{
	static const struct source_ops ops = {
		.configure = derived_configure,
		.read = derived_read,
		.read_span = derived_read_span,
		.destroy = derived_destroy,
	};
	struct derived *derived = xcalloc(1, sizeof(*derived));

	*derived = (struct derived){ .source.ops = &ops,
				     .file = file,
				     .set = set,
				     .metrics = metrics,
				     .target = target,
				     .host = set || metrics ? host_discover() : NULL };
	follow_file(derived, NULL);
	return &derived->source;
}
