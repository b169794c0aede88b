#include "report/prometheus.h"

#include "base/text.h"
#include "base/write.h"
#include "model/hybrid.h"
#include "model/selection.h"

enum figure { FIGURE_COUNT, FIGURE_RAW, FIGURE_ENABLED, FIGURE_RUNNING, FIGURE_COVERED, FIGURES };

static const struct family {
	const char *name;
	const char *help;
} event_families[FIGURES] = {
	[FIGURE_COUNT] = { "events_total", "Events, scaled for multiplexing in each interval." },
	[FIGURE_RAW] = { "raw_events_total", "Events as counted, before scaling." },
	[FIGURE_ENABLED] = { "enabled_seconds_total", "Time for which the event was wanted." },
	[FIGURE_RUNNING] = { "running_seconds_total", "Time for which the event had a counter." },
	[FIGURE_COVERED] = { "covered_seconds_total",
			     "The enabled time that the scaled count stands for." },
}, quantity_families[QUANTITY_COUNT] = {
	[QUANTITY_CPU_TIME] = { "busy_seconds_total", "Time spent running tasks." },
	[QUANTITY_WAIT] = { "wait_seconds_total", "Time that tasks were runnable but not running." },
	[QUANTITY_DISK_WAIT] = { "disk_wait_seconds_total", "Time in uninterruptible sleep." },
	[QUANTITY_VOLUNTARY] = { "voluntary_switches_total", "Switches to go to sleep." },
	[QUANTITY_INVOLUNTARY] = { "involuntary_switches_total", "Preemptions and yields." },
	[QUANTITY_THROTTLED] = { "throttled_seconds_total", "Time held back by a CPU quota." },
	[QUANTITY_CPU_PRESSURE] = { "cpu_pressure_seconds_total", "Time some task lacked a CPU." },
	[QUANTITY_MEMORY_PRESSURE] = { "memory_pressure_seconds_total",
				       "Time some task waited for memory." },
	[QUANTITY_IO_PRESSURE] = { "io_pressure_seconds_total", "Time some task waited for I/O." },
	[QUANTITY_IOWAIT] = { "iowait_seconds_total", "Idle time with I/O pending." },
	[QUANTITY_STEAL] = { "steal_seconds_total", "Time that the hypervisor took away." },
	[QUANTITY_RUNNABLE] = { "runnable_threads", "Threads that run or wait for a CPU." },
	[QUANTITY_BLOCKED] = { "blocked_threads", "Threads that wait for I/O." },
	[QUANTITY_FREE] = { "free_bytes", "Memory that is not in use." },
	[QUANTITY_CACHE] = { "cache_bytes", "The page cache and reclaimable kernel caches." },
	[QUANTITY_SWAP] = { "swap_bytes", "Swap space in use." },
	[QUANTITY_RSS] = { "rss_bytes", "Resident memory." },
	[QUANTITY_SWAP_IN] = { "swap_in_bytes_total", "Bytes swapped in." },
	[QUANTITY_SWAP_OUT] = { "swap_out_bytes_total", "Bytes swapped out." },
	[QUANTITY_READ] = { "read_bytes_total", "Bytes read from storage." },
	[QUANTITY_WRITE] = { "write_bytes_total", "Bytes written to storage." },
};

/* A counter has no series until it has had a number. */
struct counter {
	double total;
	bool known;
	bool incomplete; /* it lacks a part, and has no series from then on */
};

/* The target, a CPU or a cgroup. */
struct subject {
	name_t labels; /* its identity: rows whose labels read the same must share their series */
	uint64_t seen_ns;
	struct counter quantities[QUANTITY_COUNT];
	struct counter events[][FIGURES];
};

struct section {
	enum scope scope;
	const char *name;
	size_t limit;
	struct table index;		/* by labels */
	VEC(struct subject *) subjects; /* in order of appearance */
};

struct prometheus {
	char *path;
	scope_set scopes;
	struct event_list *events;
	struct string_list event_labels;
	struct section sections[3];
	struct buffer text;
};

struct prometheus *prometheus_create(const char *path, scope_set scopes)
{
	struct prometheus *prometheus = xcalloc(1, sizeof(*prometheus));

	*prometheus = (struct prometheus){
		.path = xstrdup(path),
		.scopes = scopes | SCOPE_BIT(SCOPE_ALL),
		.sections = {
			{ .scope = SCOPE_ALL, .name = "target", .limit = SIZE_MAX },
			{ .scope = SCOPE_CPU, .name = "cpu", .limit = SIZE_MAX },
			{ .scope = SCOPE_CGROUP, .name = "cgroup", .limit = PROMETHEUS_CGROUPS_MAX },
		},
	};
	return prometheus;
}

static void forget_unseen_since(struct section *section, uint64_t time_ns)
{
	size_t kept = 0;

	vec_foreach (item, &section->subjects) {
		struct subject *subject = *item;

		if (subject->seen_ns >= time_ns) {
			section->subjects.items[kept++] = subject;
			continue;
		}
		table_take(&section->index, (uintptr_t)subject->labels);
		name_unref(subject->labels);
		free(subject);
	}
	section->subjects.count = kept;
}

static void forget_everything(struct prometheus *prometheus)
{
	for (size_t i = 0; i < ARRAY_SIZE(prometheus->sections); i++) {
		forget_unseen_since(&prometheus->sections[i], UINT64_MAX);
		table_deinit(&prometheus->sections[i].index);
		vec_free(&prometheus->sections[i].subjects);
	}
	string_list_deinit(&prometheus->event_labels);
	event_list_unref(prometheus->events);
}

void prometheus_destroy(struct prometheus *prometheus)
{
	if (!prometheus)
		return;
	forget_everything(prometheus);
	vec_free(&prometheus->text);
	free(prometheus->path);
	free(prometheus);
}

/* Appends to a list of labels; a NULL value adds nothing. */
static void put_label(struct buffer *out, const char *key, const char *value)
{
	if (!value)
		return;
	buffer_printf(out, "%s%s=\"", out->count ? "," : "", key);
	while (*value) {
		uint32_t character = text_next(&value);

		if (character == '\n')
			buffer_puts(out, "\\n");
		else if (character == '"' || character == '\\')
			buffer_printf(out, "\\%c", (int)character);
		else
			text_put_utf8(out, text_is_control(character) ? REPLACEMENT_CHARACTER
								      : character);
	}
	buffer_puts(out, "\"");
}

/* Rules add up by role and mode, so an event that is counted twice has its role only once. */
static const char *unique_role(const struct event_list *list, const struct event_info *event)
{
	for (const struct event_info *other = list->events.items; other < event; other++)
		if (other->role == event->role && other->mode == event->mode &&
		    !other->unsupported && !event_is_on_other_pmu(event, other))
			return NULL;
	return role_name(event->role);
}

/* Counters restart from zero with new events, which Prometheus takes as a reset. */
static void adopt_events(struct prometheus *prometheus, struct event_list *list)
{
	forget_everything(prometheus);
	prometheus->events = event_list_ref(list);
	vec_foreach (event, &list->events) {
		struct buffer labels = { 0 };

		put_label(&labels, "event", event->name);
		put_label(&labels, "role", unique_role(list, event));
		put_label(&labels, "mode", mode_name(event->mode));
		put_label(&labels, "unit", event->unit);
		vec_push(&prometheus->event_labels, labels.items);
	}
}

static name_t labels_of(const struct identity *id)
{
	AUTO_VEC struct buffer labels = { 0 };

	if (id->scope == SCOPE_CPU) {
		buffer_printf(&labels, "cpu=\"%d\"", id->cpu);
		put_label(&labels, "core_type", id->core_type);
	} else if (id->scope == SCOPE_CGROUP && !id->kind && id->cgroup) {
		put_label(&labels, "cgroup", id->cgroup);
		put_label(&labels, "name", id->cgroup_label);
	} else if (id->scope == SCOPE_CGROUP) {
		put_label(&labels, "cgroup", row_kind_name(id->kind ? id->kind : ROW_OTHER));
	}
	return name_new(buffer_text(&labels));
}

static struct subject *subject_of(struct section *section, const struct identity *id,
				  size_t event_count)
{
	CLEANUP(name_unref) name_t labels = labels_of(id);
	struct subject *subject = table_get(&section->index, (uintptr_t)labels);

	if (subject)
		return subject;
	if (id->kind == ROW_NORMAL && section->subjects.count >= section->limit) {
		struct identity other = { .scope = id->scope, .kind = ROW_OTHER };

		return subject_of(section, &other, event_count);
	}
	subject = xcalloc(1, sizeof(*subject) + event_count * sizeof(subject->events[0]));
	subject->labels = name_ref(labels);
	table_add(&section->index, (uintptr_t)labels, subject);
	vec_push(&section->subjects, subject);
	return subject;
}

static void counter_add(struct counter *counter, double amount)
{
	counter->total += amount;
	counter->known = true;
}

static void add_value(struct counter figures[FIGURES], const struct value *value)
{
	bool counted = state_has_number(value->state);

	if (counted) {
		counter_add(&figures[FIGURE_COUNT], value->count);
		counter_add(&figures[FIGURE_RAW], (double)value->raw);
	}
	if (counted || value->state == VALUE_NOT_COUNTED) {
		counter_add(&figures[FIGURE_ENABLED], ns_to_seconds(value->enabled_ns));
		counter_add(&figures[FIGURE_RUNNING], ns_to_seconds(value->running_ns));
		counter_add(&figures[FIGURE_COVERED],
			    counted ? ns_to_seconds(value->covered_ns) : 0);
	}
	/* A remainder such as [other] has no covered time, so the series would be too low. */
	figures[FIGURE_COVERED].incomplete |= counted && value->count > 0 && !value->covered_ns;
}

static void add_quantities(struct subject *subject, const struct row *row,
			   const struct event_list *events)
{
	for (size_t i = 0; i < QUANTITY_COUNT; i++) {
		struct quantity quantity = row->quantities[i];

		if (event_list_stores(events, i) && state_has_number(quantity.state))
			counter_add(&subject->quantities[i],
				    quantity_table[i].kind == QUANTITY_DURATION
					    ? ns_to_seconds(quantity.amount)
					    : (double)quantity.amount);
	}
}

/* A gauge has a series only while it is read. */
static void clear_gauges(struct section *section)
{
	vec_foreach (subject, &section->subjects)
		for (size_t i = 0; i < QUANTITY_COUNT; i++)
			if (quantity_table[i].kind == QUANTITY_LEVEL)
				(*subject)->quantities[i] = (struct counter){ 0 };
}

static void add_rows(struct section *section, const struct frame *frame)
{
	size_t event_count = frame->events->events.count;
	AUTO_VEC struct row_list rows = { 0 };

	clear_gauges(section);
	/* Sorted, so that the busiest cgroups take what places are left. */
	selection_apply(&(struct selection){ .show_idle = true }, frame, section->scope, &rows);
	vec_foreach (item, &rows) {
		const struct row *row = *item;
		struct subject *subject = subject_of(section, &row->id, event_count);

		subject->seen_ns = frame->time_ns;
		add_quantities(subject, row, frame->events);
		for (size_t i = 0; i < event_count; i++)
			add_value(subject->events[i], &row->values[i]);
	}
	if (frame->time_ns > PROMETHEUS_EXPIRY_NS)
		forget_unseen_since(section, frame->time_ns - PROMETHEUS_EXPIRY_NS);
}

static void put_heading(struct buffer *out, const char *name, const char *type, const char *help)
{
	buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_counter(struct buffer *out, const char *name, const char *subject_labels,
			const char *event_labels, struct counter counter)
{
	if (!counter.known || counter.incomplete)
		return;
	buffer_puts(out, name);
	if (*subject_labels || *event_labels)
		buffer_printf(out, "{%s%s%s}", subject_labels,
			      *subject_labels && *event_labels ? "," : "", event_labels);
	buffer_printf(out, " %.15g\n", counter.total);
}

/* Writes the family's heading, and returns its name for the caller to free. */
static char *begin_family(struct buffer *out, const struct section *section,
			  const struct family *family, const char *type)
{
	char *name = xasprintf("pmtop_%s_%s", section->name, family->name);

	put_heading(out, name, type, family->help);
	return name;
}

static void put_quantity(struct buffer *out, const struct section *section, size_t index)
{
	AUTO_FREE char *name = NULL;

	vec_foreach (subject, &section->subjects) {
		struct counter counter = (*subject)->quantities[index];

		if (!name && counter.known)
			name = begin_family(
				out, section, &quantity_families[index],
				quantity_table[index].kind == QUANTITY_LEVEL ? "gauge" : "counter");
		if (name)
			put_counter(out, name, (*subject)->labels, "", counter);
	}
}

static void put_section(struct buffer *out, const struct section *section,
			const struct string_list *event_labels)
{
	if (!section->subjects.count)
		return;
	for (size_t i = 0; i < QUANTITY_COUNT; i++)
		if (quantity_families[i].name)
			put_quantity(out, section, i);
	for (enum figure figure = 0; figure < FIGURES; figure++) {
		AUTO_FREE char *name =
			begin_family(out, section, &event_families[figure], "counter");

		vec_foreach (subject, &section->subjects)
			for (size_t i = 0; i < event_labels->count; i++)
				put_counter(out, name, (*subject)->labels, event_labels->items[i],
					    (*subject)->events[i][figure]);
	}
}

static void put_status(struct buffer *out, const struct frame *frame)
{
	put_heading(out, "pmtop_note", "gauge", "Something is missing or unusual; see the log.");
	vec_foreach (note, &frame->notes) {
		AUTO_VEC struct buffer labels = { 0 };

		put_label(&labels, "code", note->code);
		if (notes_find(&frame->notes, note->code) == note)
			buffer_printf(out, "pmtop_note{%s} 1\n", labels.items);
	}
	if (!frame->wall_ns)
		return;
	put_heading(out, "pmtop_timestamp_seconds", "gauge", "When the counters were read.");
	buffer_printf(out, "pmtop_timestamp_seconds %.3f\n", ns_to_seconds(frame->wall_ns));
}

struct error *prometheus_write(struct prometheus *prometheus, const struct frame *interval)
{
	if (!prometheus->events || !event_list_same(prometheus->events, interval->events))
		adopt_events(prometheus, interval->events);
	buffer_clear(&prometheus->text);
	for (size_t i = 0; i < ARRAY_SIZE(prometheus->sections); i++) {
		struct section *section = &prometheus->sections[i];

		if (prometheus->scopes & SCOPE_BIT(section->scope))
			add_rows(section, interval);
		put_section(&prometheus->text, section, &prometheus->event_labels);
	}
	put_status(&prometheus->text, interval);
	return replace_file(prometheus->path, &prometheus->text, REPLACE_CACHED);
}
