/* What users type: event lists, formulas, vendor tables and the settings file. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/write.h"
#include "cli/settings.h"
#include "event/evlist.h"
#include "event/metrics.h"
#include "event/tables.h"
#include "fuzz.h"
#include "model/formula.h"
#include "sys/perf.h"
#include "tui/picker.h"

/* The linker's --wrap keeps made-up attributes from the kernel. Every third config is lacking. */
__typeof__(sys_perf_open) __wrap_sys_perf_open;

int __wrap_sys_perf_open(const struct perf_event_attr *attr, pid_t pid UNUSED, int cpu UNUSED,
			 int group_fd UNUSED, unsigned long flags UNUSED)
{
	return attr->config % 3 == 2 ? -ENOENT : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

/* Measuring a wrong name against every right one would take most of the time. */
__typeof__(nearest_offer) __wrap_nearest_offer, __real_nearest_offer;

void __wrap_nearest_offer(struct nearest *nearest, const char *candidate)
{
	if (!nearest->best)
		__real_nearest_offer(nearest, candidate);
}

static struct host *shared_host(void)
{
	static struct host *host;

	if (!host) {
		/* A short list of vendor names, as each unknown event goes through them all. */
		setenv("LIBPFM_FORCE_PMU", "core", 1);
		host = host_discover();
	}
	return host;
}

void fuzz_events(const struct buffer *input)
{
	free(picker_toggle(input->items, "cycles"));

	CLEANUP(evlist_destroy) struct evlist *plan = NULL;
	CLEANUP(error_free)
	struct error *error = evlist_create(shared_host(), input->items, NULL, &plan);

	if (error)
		return;

	CLEANUP(event_list_unref) struct event_list *events = evlist_describe(plan);

	require(events->events.count > 0 && events->events.count <= EVENTS_MAX);
}

void fuzz_formula(const struct buffer *input)
{
	CLEANUP(frame_unref) struct frame *frame = fuzz_frame();
	struct formula *formula = formula_compile(input->items, frame->events);

	if (!formula)
		return;

	struct cell cell = formula_evaluate(formula, frame, frame_all(frame));

	require(!state_has_number(cell.state) || isfinite(cell.number));
	free(formula);
}

static void count_metric(const char *name)
{
	CLEANUP(evlist_destroy) struct evlist *plan = NULL;
	CLEANUP(error_free)
	struct error *error =
		evlist_create_for(shared_host(), &(struct event_request){ .metrics = name }, &plan);

	if (!error)
		event_list_unref(evlist_describe(plan));
}

/* One file of the kernel's tables, or the output of perf list -j. */
void fuzz_tables(const struct buffer *input)
{
	struct tables_report report = { 0 };

	tables_set_path(fuzz_file(input));
	error_free(metrics_check_tables(shared_host(), &report));
	string_list_deinit(&report.faults);
	for (size_t i = 0; i < report.metrics; i++)
		count_metric(tables_find(shared_host())->metrics.items[i]->name);
	tables_set_path(NULL);
}

static char home[] = "/tmp/pmtop-fuzz.XXXXXX";
static char *directory, *config_path;

static void remove_home(void)
{
	unlink(config_path);
	rmdir(directory);
	rmdir(home);
}

static void make_home(void)
{
	require(mkdtemp(home));
	directory = xasprintf("%s/pmtop", home);
	config_path = xasprintf("%s/config", directory);
	require(!mkdir(directory, 0700) && !setenv("XDG_CONFIG_HOME", home, 1));
	require(!atexit(remove_home));
}

void fuzz_settings(const struct buffer *input)
{
	struct preferences preferences;
	struct note_list mistakes = { 0 };
	AUTO_FREE char *saved = NULL;

	if (!config_path)
		make_home();
	require(!replace_file(config_path, input, REPLACE_CACHED));
	settings_load(&preferences, &mistakes);
	require(view_names()[preferences.view] && preferences.theme < THEME_COUNT);
	error_free(settings_save(&preferences, &saved));
	notes_deinit(&mistakes);
	preferences_deinit(&preferences);
}
