#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/empty_frame.h"
#include "lib/unit.h"
#include "report/prometheus.h"
#include "sys/fs.h"

#define CYCLES "event=\"cycles\",role=\"cycles\",mode=\"all\""

static char directory[] = "/tmp/pmtop-textfile.XXXXXX", *path;
static struct prometheus *prometheus;
static struct frame *frame;
static struct buffer text;

/* Cycles, the same again, and an event that cannot count. */
static void begin_interval(uint64_t second)
{
	static const struct event_info events[] = {
		{ .name = "cycles", .role = ROLE_CYCLES },
		{ .name = "cycles", .role = ROLE_CYCLES },
		{ .name = "absent", .unsupported = true },
	};

	frame = empty_frame(events, ARRAY_SIZE(events));
	frame->time_ns = second * NS_PER_S;
}

static void end_interval(void)
{
	assert_ok(prometheus_write(prometheus, frame));
	frame_unref(frame);
	assert_int_equal(sys_read_file(&text, "%s", path), 0);
}

static void count(struct row *row, uint64_t raw, uint64_t running_ms)
{
	row->values[0] = row->values[1] = value_from_deltas(raw, NS_PER_S, running_ms * NS_PER_MS);
	row->values[2].state = VALUE_NOT_SUPPORTED;
}

static void count_cgroup(const char *name, uint64_t raw)
{
	CLEANUP(name_unref) name_t cgroup = name_new(name);
	struct identity id = identity_of(SCOPE_CGROUP);

	id.cgroup = cgroup;
	count(frame_row(frame, &id), raw, 1000);
}

static size_t occurrences(const char *part)
{
	size_t found = 0;

	for (const char *at = text.items; (at = strstr(at, part)); at++)
		found++;
	return found;
}

#define assert_line(line) assert_int_equal(occurrences("\n" line "\n"), 1)

TEST(intervals_are_scaled_and_then_added)
{
	begin_interval(1);
	count(frame_cpu_row(frame, 3), 100, 1000);
	end_interval();
	begin_interval(2);
	count(frame_cpu_row(frame, 3), 100, 250);
	end_interval();
	assert_line("pmtop_cpu_events_total{cpu=\"3\"," CYCLES "} 500");
	assert_line("pmtop_cpu_raw_events_total{cpu=\"3\"," CYCLES "} 200");
	assert_line("pmtop_cpu_enabled_seconds_total{cpu=\"3\"," CYCLES "} 2");
	assert_line("pmtop_cpu_running_seconds_total{cpu=\"3\"," CYCLES "} 1.25");
	assert_line("pmtop_cpu_events_total{cpu=\"3\",event=\"cycles#2\",mode=\"all\"} 500");
	assert_int_equal(occurrences("absent"), 0);
}

TEST(an_event_that_never_ran_has_times_but_no_count)
{
	begin_interval(1);
	count(frame_cpu_row(frame, 0), 0, 0);
	end_interval();
	assert_int_equal(occurrences("events_total{"), 0);
	assert_line("pmtop_cpu_enabled_seconds_total{cpu=\"0\"," CYCLES "} 1");
	assert_line("pmtop_cpu_covered_seconds_total{cpu=\"0\"," CYCLES "} 0");
}

TEST(a_remainder_takes_away_the_time_that_its_series_covers)
{
	struct identity other = identity_of(SCOPE_CGROUP);

	other.kind = ROW_OTHER;
	begin_interval(1);
	count(frame_row(frame, &other), 100, 1000);
	end_interval();
	assert_line("pmtop_cgroup_covered_seconds_total{cgroup=\"[other]\"," CYCLES "} 1");
	begin_interval(2);
	frame_row(frame, &other)->values[0] = (struct value){ .count = 7, .state = VALUE_EXACT };
	end_interval();
	assert_line("pmtop_cgroup_events_total{cgroup=\"[other]\"," CYCLES "} 107");
	assert_int_equal(occurrences("covered_seconds_total{cgroup=\"[other]\"," CYCLES), 0);
}

TEST(labels_are_escaped_and_never_repeat)
{
	begin_interval(1);
	count_cgroup("/a\"b\\c\nd", 1);
	count_cgroup("/bad\xff", 2);
	count_cgroup("/bad\033", 3);
	notes_add(&frame->notes, "cpu_offline", "one");
	notes_add(&frame->notes, "cpu_offline", "another");
	end_interval();
	assert_line("pmtop_cgroup_events_total{cgroup=\"/a\\\"b\\\\c\\nd\"," CYCLES "} 1");
	assert_line("pmtop_cgroup_events_total{cgroup=\"/bad\xef\xbf\xbd\"," CYCLES "} 5");
	assert_line("pmtop_note{code=\"cpu_offline\"} 1");
}

TEST(cgroups_past_the_limit_are_folded_until_places_expire)
{
	begin_interval(1);
	for (uint64_t i = 1; i <= PROMETHEUS_CGROUPS_MAX + 4; i++) {
		AUTO_FREE char *name = xasprintf("/%d", (int)i);

		count_cgroup(name, i);
	}
	end_interval();
	assert_int_equal(occurrences("pmtop_cgroup_events_total{"),
			 2 * (PROMETHEUS_CGROUPS_MAX + 1));
	assert_line("pmtop_cgroup_events_total{cgroup=\"[other]\"," CYCLES "} 10");

	begin_interval(301);
	count_cgroup("/5", 1);
	end_interval();
	assert_line("pmtop_cgroup_events_total{cgroup=\"/6\"," CYCLES "} 6");

	begin_interval(302);
	end_interval();
	begin_interval(303);
	count_cgroup("/1", 7);
	end_interval();
	assert_int_equal(occurrences("pmtop_cgroup_events_total{"), 2 * 2);
	assert_line("pmtop_cgroup_events_total{cgroup=\"/5\"," CYCLES "} 6");
	assert_line("pmtop_cgroup_events_total{cgroup=\"/1\"," CYCLES "} 7");
}

TEST(the_file_is_replaced_whole_and_keeps_its_mode)
{
	struct stat before, after;

	begin_interval(1);
	end_interval();
	assert_return_code(chmod(path, 0640), 0);
	assert_return_code(stat(path, &before), 0);
	begin_interval(2);
	end_interval();
	assert_return_code(stat(path, &after), 0);
	assert_int_not_equal(before.st_ino, after.st_ino);
	assert_int_equal(after.st_mode, before.st_mode);
}

TEST(a_failed_write_leaves_the_old_file)
{
	struct stat before, after;
	struct rlimit limit;

	begin_interval(1);
	end_interval();
	assert_return_code(stat(path, &before), 0);
	begin_interval(2);

	getrlimit(RLIMIT_FSIZE, &limit);
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 10, limit.rlim_max });
	CLEANUP(error_free) struct error *error = prometheus_write(prometheus, frame);
	setrlimit(RLIMIT_FSIZE, &limit);

	frame_unref(frame);
	assert_int_equal(error ? error->errnum : 0, EFBIG);
	assert_return_code(stat(path, &after), 0);
	assert_int_equal(before.st_ino, after.st_ino);
}

TEST(a_symbolic_link_is_refused)
{
	assert_return_code(symlink("elsewhere", path), 0);
	begin_interval(1);

	CLEANUP(error_free) struct error *error = prometheus_write(prometheus, frame);

	frame_unref(frame);
	assert_non_null(strstr(error ? error->text : "", "not a regular file"));
}

static int create(void **state UNUSED)
{
	prometheus = prometheus_create(path, SCOPE_BIT(SCOPE_CPU) | SCOPE_BIT(SCOPE_CGROUP));
	return mkdir(directory, 0700);
}

/* Fails if a temporary file was left behind. */
static int destroy(void **state UNUSED)
{
	prometheus_destroy(prometheus);
	unlink(path);
	return rmdir(directory);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, create, destroy)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(intervals_are_scaled_and_then_added),
		CASE(an_event_that_never_ran_has_times_but_no_count),
		CASE(a_remainder_takes_away_the_time_that_its_series_covers),
		CASE(labels_are_escaped_and_never_repeat),
		CASE(cgroups_past_the_limit_are_folded_until_places_expire),
		CASE(the_file_is_replaced_whole_and_keeps_its_mode),
		CASE(a_failed_write_leaves_the_old_file),
		CASE(a_symbolic_link_is_refused),
	};

	if (!mkdtemp(directory) || rmdir(directory))
		return 1;
	path = xasprintf("%s/pmtop.prom", directory);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
