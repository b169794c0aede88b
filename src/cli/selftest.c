#include "cli/commands.h"

#include <sys/utsname.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/nls.h"
#include "base/units.h"
#include "event/diagnose.h"
#include "event/probe.h"
#include "selftest/suite.h"
#include "sys/clock.h"

/* No workload runs beyond this, which leaves time to finish within ten seconds. */
#define TIME_LIMIT_NS (8 * NS_PER_S)

static void print_fact(struct topics *topics, const char *topic, const char *text)
{
	topics->topic = topic;
	topics_print(topics, "", "%s", text);
}

/* The numbers by which vendors list their errata. */
static void print_revision(struct topics *topics, const struct host *host UNUSED)
{
#ifdef __x86_64__
	unsigned int id = 0, unused;

	__get_cpuid(1, &id, &unused, &unused, &unused);
	topics_print(topics, "", _("family 0x%x, model 0x%x, stepping %u"),
		     (id >> 8 & 0xf) + (id >> 20 & 0xff), (id >> 4 & 0xf) | (id >> 12 & 0xf0),
		     id & 0xf);
#else
	vec_foreach (pmu, &host->cores) {
		long midr = processor_midr(pmu_first_cpu(*pmu));

		if (midr)
			topics_print(topics, "", _("implementer 0x%lx, part 0x%lx, r%ldp%ld"),
				     midr >> 24, midr >> 4 & 0xfff, midr >> 20 & 0xf, midr & 0xf);
	}
#endif
}

static void print_pmus(struct topics *topics, const struct host *host, enum access access)
{
	topics->topic = "PMU";
	if (access != ACCESS_NONE && probe_cycles(host)) {
		topics_print(topics, "", _("none found"));
		return;
	}
	vec_foreach (pmu, &host->cores) {
		AUTO_FREE char *counters = doctor_describe_counters(host, *pmu);

		if (counters)
			topics_print(topics, "", "%s", counters);
		else if (string_list_has(&host->pmu_names, (*pmu)->name))
			topics_print(topics, "", "%s", (*pmu)->name);
		else
			topics_print(topics, "", _("none found"));
	}
}

static void print_access(struct topics *topics, enum access access)
{
	static const char *const names[] = {
		[ACCESS_NONE] = N_("no events"),
		[ACCESS_USER_MODE] = N_("own tasks, in user mode"),
		[ACCESS_OWN_TASKS] = N_("own tasks"),
		[ACCESS_MACHINE] = N_("whole CPUs"),
	};
	long level = diagnose_paranoid_level();

	topics->topic = _("Access");
	if (level == PARANOID_UNKNOWN)
		topics_print(topics, "", "%s", _(names[access]));
	else
		topics_print(topics, "", _("%s; perf_event_paranoid is %ld"), _(names[access]),
			     level);
}

static void print_machine(struct topics *topics, const struct host *host,
			  const struct error *no_bpf)
{
	const struct machine *machine = host->machine;
	enum access access = diagnose_access(host);
	AUTO_FREE char *hypervisor = diagnose_hypervisor(host);
	struct utsname kernel = { 0 };

	uname(&kernel);
	print_fact(topics, _("Version"), PACKAGE_STRING);
	topics->topic = _("Kernel");
	topics_print(topics, "", "%s %s", kernel.release, kernel.machine);
	topics->topic = "CPU";
	topics_print(topics, "", "%zu x %s", machine->cpus.count,
		     machine->cpu_model ? machine->cpu_model : _("unnamed"));
	print_revision(topics, host);
	print_fact(topics, "SMT", processor_smt_is_active() ? _("on") : _("off"));
	print_pmus(topics, host, access);
	if (hypervisor)
		print_fact(topics, _("Hypervisor"), *hypervisor ? hypervisor : _("unnamed"));
	else
		print_fact(topics, _("Hypervisor"), _("none found"));
	print_access(topics, access);
	print_fact(topics, _("NMI watchdog"), diagnose_watchdog_is_on() ? _("on") : _("off"));
	topics->topic = "BPF";
	if (no_bpf)
		topics_print(topics, "", _("not available: %s"), no_bpf->text);
	else
		topics_print(topics, "", _("available"));
}

static void print_figures(struct topics *topics, const struct result *result)
{
	const char *mark = result->outcome == OUTCOME_PASSED ? "ok" : "FAIL";
	AUTO_VEC struct buffer measured = { 0 };

	if (isnan(result->measured))
		buffer_puts(&measured, "-");
	else
		buffer_printf(&measured, "%.*f", result->decimals, result->measured);
	if (result->unit)
		buffer_join(&measured, " ", result->unit);
	if (result->tolerance_pct > 0)
		topics_print(topics, mark, _("%s; expected %.*f +/-%g%%"), measured.items,
			     result->decimals, result->expected, result->tolerance_pct);
	else
		topics_print(topics, mark, _("%s; expected %.*f to %.*f"), measured.items,
			     result->decimals, result->low, result->decimals, result->high);
	if (result->remark)
		topics_print(topics, "", "%s", result->remark);
}

static void print_heading(FILE *out, const struct pmu *pmu)
{
	fputc('\n', out);
	if (pmu)
		fprintf(out, _("On %s:\n"), pmu->name);
}

static void print_results(struct topics *topics, const struct result_list *results)
{
	const struct result *last = NULL;

	vec_foreach (result, results) {
		if (!last || result->pmu != last->pmu)
			print_heading(topics->out, result->pmu);
		topics->topic = result->name;
		if (result->outcome != OUTCOME_SKIPPED)
			print_figures(topics, result);
		else if (last && last->remark && !strcmp(last->remark, result->remark))
			topics_print(topics, "skip", _("for the same reason"));
		else
			topics_print(topics, "skip", "%s", result->remark);
		last = result;
	}
}

static int conclude(FILE *out, const struct result_list *results)
{
	unsigned int counts[OUTCOME_COUNT] = { 0 };

	vec_foreach (result, results)
		counts[result->outcome]++;
	fputc('\n', out);
	fprintf(out, _("%u passed, %u failed, %u skipped\n"), counts[OUTCOME_PASSED],
		counts[OUTCOME_FAILED], counts[OUTCOME_SKIPPED]);
	if (counts[OUTCOME_FAILED]) {
		fputs(_("Do not rely on the figures that failed. Please report this output.\n"),
		      out);
		return STATUS_MISMATCH;
	}
	return counts[OUTCOME_PASSED] ? STATUS_OK : STATUS_NOTHING_CHECKED;
}

int selftest_run(FILE *out)
{
	uint64_t deadline_ns = sys_now_ns() + TIME_LIMIT_NS;
	CLEANUP(host_destroy) struct host *host = host_discover();
	CLEANUP(error_free) struct error *no_bpf = doctor_try_bpf(host);
	__attribute__((cleanup(result_list_deinit))) struct result_list results = { 0 };
	struct topics topics = { .out = out };

	print_machine(&topics, host, no_bpf);
	fflush(out);
	suite_run(host, no_bpf, deadline_ns, &results);
	print_results(&topics, &results);
	return conclude(out, &results);
}
