#include "cli/commands.h"

#include <linux/capability.h>

#include "base/nls.h"
#include "count/attribution.h"
#include "event/diagnose.h"
#include "event/evlist.h"
#include "event/metrics.h"
#include "event/probe.h"
#include "event/tables.h"
#include "sys/attribute.h"
#include "sys/fs.h"
#include "sys/limit.h"
#include "sys/privilege.h"
#include "task/target.h"

/* The default events on a CPU or a thread, the threads to leave room for, and a ring's size. */
#define DESCRIPTORS_EACH 8
#define BUSY_THREADS 64
#define RING_KIB 516
#define SHELL_SPECIALS " !\"#$&'()*;<>?[\\]`{|}"

enum verdict { VERDICT_OK, VERDICT_LIMITED, VERDICT_BROKEN };

struct doctor {
	struct topics topics;
	struct host *host;
	enum access access;
	struct buffer program; /* the path to give to setcap */
};

PRINTF_LIKE(3, 4)
static void report(struct doctor *doctor, enum verdict verdict, const char *format, ...)
{
	static const char *const marks[] = { "ok", "warn", "FAIL" };
	AUTO_FREE char *text = EXPAND_FORMAT(format);

	topics_print(&doctor->topics, marks[verdict], "%s", text);
}

/* A command to paste, so it is neither translated nor wrapped. */
PRINTF_LIKE(2, 3) static void prescribe(struct doctor *doctor, const char *format, ...)
{
	AUTO_FREE char *command = EXPAND_FORMAT(format);

	topics_put_line(&doctor->topics, "   $", command);
}

static void report_notes(struct doctor *doctor, enum verdict verdict, struct note_list *notes)
{
	vec_foreach (note, notes)
		report(doctor, verdict, "%s", note->text);
	notes_deinit(notes);
}

/* setcap replaces what a file had, so each prescription includes the smaller ones. */
static void prescribe_capabilities(struct doctor *doctor, const char *capabilities)
{
	AUTO_VEC struct buffer path = { 0 };

	for (const char *byte = buffer_text(&doctor->program); *byte; byte++)
		buffer_printf(&path, "%s%c", strchr(SHELL_SPECIALS, *byte) ? "\\" : "", *byte);
	prescribe(doctor, "sudo setcap %s=p %s", capabilities, buffer_text(&path));
}

char *doctor_describe_counters(const struct host *host, const struct pmu *pmu)
{
	unsigned int counters = probe_counters(host, pmu);

	if (!counters)
		return NULL;
	return xasprintf(P_("%s has %u general counter", "%s has %u general counters", counters),
			 pmu->name, counters);
}

static void report_counters(struct doctor *doctor)
{
	vec_foreach (pmu, &doctor->host->cores) {
		AUTO_FREE char *counters = doctor_describe_counters(doctor->host, *pmu);

		if (counters)
			report(doctor, VERDICT_OK, "%s", counters);
		else
			report(doctor, VERDICT_OK, _("%s counts cycles"), (*pmu)->name);
	}
}

static void check_pmu(struct doctor *doctor)
{
	struct note_list notes = { 0 };

	if (doctor->access == ACCESS_NONE) {
		report(doctor, VERDICT_LIMITED, _("cannot be tried while all events are refused"));
		return;
	}
	if (probe_cycles(doctor->host)) {
		diagnose_no_pmu(doctor->host, &notes);
		report_notes(doctor, VERDICT_BROKEN, &notes);
		return;
	}
	report_counters(doctor);

	enum pmu_health health = probe_health(doctor->host);

	if (health == PMU_STARVED)
		diagnose_starved("cycles", &notes);
	if (health == PMU_SILENT)
		diagnose_silent(doctor->host, &notes);
	report_notes(doctor, VERDICT_BROKEN, &notes);
}

static void check_hypervisor(struct doctor *doctor)
{
	AUTO_FREE char *name = diagnose_hypervisor(doctor->host);

	if (!name) {
		report(doctor, VERDICT_OK, _("none found"));
		return;
	}

	report(doctor, VERDICT_OK, "%s", *name ? name : _("unnamed"));
	if (doctor->access != ACCESS_NONE && probe_cycles(doctor->host))
		report(doctor, VERDICT_LIMITED,
		       _("it hides the PMU; use -cpu host with KVM, virtual performance counters "
			 "with VMware, or a cloud instance type that has them"));
}

static void check_access(struct doctor *doctor)
{
	struct note_list notes = { 0 };
	long level = diagnose_paranoid_level();
	CLEANUP(error_free)
	struct error *unnamed = target_check(&(struct target){ .kind = TARGET_MACHINE });

	if (unnamed) {
		report(doctor, VERDICT_BROKEN, "%s", unnamed->text);
		return;
	}

	enum limiter limiter = diagnose_limit(doctor->host, ACCESS_MACHINE, &notes);

	if (limiter == LIMITER_NONE) {
		report(doctor, VERDICT_OK,
		       _("whole CPUs can be counted; perf_event_paranoid is %ld"), level);
		return;
	}
	report_notes(doctor, doctor->access == ACCESS_NONE ? VERDICT_BROKEN : VERDICT_LIMITED,
		     &notes);
	if (limiter == LIMITER_PARANOID && doctor->access == ACCESS_NONE)
		prescribe(doctor, "sudo sysctl kernel.perf_event_paranoid=2");
	if (limiter == LIMITER_PARANOID)
		prescribe_capabilities(doctor, "cap_perfmon");
}

static void check_seccomp(struct doctor *doctor)
{
	struct note_list notes = { 0 };

	if (diagnose_limit(doctor->host, ACCESS_MACHINE, &notes) == LIMITER_SANDBOX)
		report(doctor, VERDICT_BROKEN, _("perf_event_open is blocked; see above"));
	else if (diagnose_seccomp_is_on())
		report(doctor, VERDICT_OK, _("a filter is on, and lets perf_event_open through"));
	else
		report(doctor, VERDICT_OK, _("off"));
	notes_deinit(&notes);
}

static void check_watchdog(struct doctor *doctor)
{
	if (!diagnose_watchdog_is_on()) {
		report(doctor, VERDICT_OK, _("off"));
		return;
	}
	report(doctor, VERDICT_LIMITED, _("it holds one counter on each CPU"));
	prescribe(doctor, "sudo sysctl kernel.nmi_watchdog=0");
}

struct error *doctor_try_bpf(struct host *host)
{
	CLEANUP(evlist_destroy) struct evlist *plan = NULL;
	struct attribution *attribution;

	TRY(evlist_create(host, "page-faults", NULL, &plan));

	const struct attribution_setup setup = {
		.evlist = plan,
		.groups = (const unsigned int[]){ 0 },
		.ancestor = NO_ID,
		.only_cpu = NO_ID,
	};

	TRY(bpf_attribution_open(&setup, &attribution));
	attribution->ops->destroy(attribution);
	return NULL;
}

static void check_bpf(struct doctor *doctor)
{
	CLEANUP(error_free) struct error *error = doctor_try_bpf(doctor->host);

	if (!error) {
		report(doctor, VERDICT_OK, _("every task is counted, short-lived ones too"));
		return;
	}
	report(doctor, VERDICT_LIMITED, _("short-lived tasks are missed: %s"), error->text);
	if (error->kind == ERROR_DENIED && !sys_has_capability(CAP_BPF))
		prescribe_capabilities(doctor, "cap_perfmon,cap_bpf");
}

/* The kernel shows every address as zero to those who may not see them. */
static bool kernel_shows_addresses(void)
{
	sys_privilege_raise(PRIVILEGE_SYMBOLS);

	AUTO_FREE char *symbols = sys_read_string("/proc/kallsyms");

	sys_privilege_lower();
	for (const char *line = symbols; line; line = strchr(line + 1, '\n'))
		if (line[strspn(line, "\n0")] != ' ')
			return *line != '\0';
	return false;
}

static void check_symbols(struct doctor *doctor)
{
	bool kernel = kernel_shows_addresses(), others = sys_has_capability(CAP_SYS_PTRACE);
	long restriction = 0;

	sys_read_long(&restriction, "/proc/sys/kernel/kptr_restrict");
	if (kernel && others)
		report(doctor, VERDICT_OK, _("the kernel's and every user's can be read"));
	if (!kernel)
		report(doctor, VERDICT_LIMITED, _("/proc/kallsyms hides the kernel's addresses"));
	if (!others)
		report(doctor, VERDICT_LIMITED, _("other users' programs cannot be read"));
	if (!kernel && restriction > 1)
		prescribe(doctor, "sudo sysctl kernel.kptr_restrict=1");
	if (!others || (!kernel && !sys_has_capability(CAP_SYSLOG)))
		prescribe_capabilities(doctor, "cap_perfmon,cap_bpf,cap_sys_ptrace,cap_syslog");
}

static void check_descriptors(struct doctor *doctor)
{
	unsigned long limit = sys_raise_descriptor_limit();
	unsigned long wanted =
		DESCRIPTORS_EACH * (doctor->host->machine->cpus.count + BUSY_THREADS);

	report(doctor, limit < wanted ? VERDICT_LIMITED : VERDICT_OK,
	       _("%lu are allowed; all CPUs and %d busy threads need about %lu"), limit,
	       BUSY_THREADS, wanted);
	if (limit < wanted)
		prescribe(doctor, "sudo prlimit --pid $$ --nofile=%lu", wanted);
}

static void check_locked_memory(struct doctor *doctor)
{
	size_t limit = sys_locked_memory_limit();
	size_t cpus = doctor->host->machine->cpus.count;
	long allowance_kib = 0;

	if (limit == SIZE_MAX || sys_has_capability(CAP_IPC_LOCK) ||
	    diagnose_paranoid_level() == -1) {
		report(doctor, VERDICT_OK, _("sample buffers are not limited"));
		return;
	}
	sys_read_long(&allowance_kib, "/proc/sys/kernel/perf_event_mlock_kb");

	unsigned long kib = (unsigned long)allowance_kib + limit / 1024 / (cpus ? cpus : 1);

	report(doctor, kib < RING_KIB ? VERDICT_LIMITED : VERDICT_OK,
	       _("sample buffers may take %lu KiB on each CPU"), kib);
	if (kib < RING_KIB)
		prescribe(doctor, "sudo sysctl kernel.perf_event_mlock_kb=%d", RING_KIB);
}

static void check_tables(struct doctor *doctor)
{
	struct tables_report tables = { 0 };
	CLEANUP(error_free) struct error *error = metrics_check_tables(doctor->host, &tables);

	if (error) {
		report(doctor, VERDICT_LIMITED, "%s", error->text);
		prescribe(doctor, "%s", TABLES_INSTALLER);
		return;
	}
	report(doctor, VERDICT_OK,
	       _("%zu events, %zu of them for these cores, and %zu metrics, from %s"),
	       tables.events, tables.core_events, tables.metrics, tables.origin);
	vec_foreach (fault, &tables.faults)
		report(doctor, VERDICT_BROKEN, "%s", *fault);
	string_list_deinit(&tables.faults);
}

static const struct {
	const char *topic;
	void (*run)(struct doctor *doctor);
} checks[] = {
	{ "PMU", check_pmu },
	/* TRANSLATORS: the topics of --doctor have 16 cells. */
	{ N_("Hypervisor"), check_hypervisor },
	{ N_("Access"), check_access },
	{ "Seccomp", check_seccomp },
	{ N_("NMI watchdog"), check_watchdog },
	{ N_("Event tables"), check_tables },
	{ "BPF", check_bpf },
	{ N_("Symbols"), check_symbols },
	{ N_("Descriptors"), check_descriptors },
	{ N_("Locked memory"), check_locked_memory },
};

enum exit_status doctor_run(FILE *out)
{
	CLEANUP(host_destroy) struct host *host = host_discover();
	struct doctor doctor = { .topics.out = out, .host = host, .access = diagnose_access(host) };
	const struct machine *machine = host->machine;

	if (sys_read_link(&doctor.program, "/proc/self/exe"))
		buffer_puts(&doctor.program, PACKAGE);
	doctor.topics.topic = "CPU";
	report(&doctor, VERDICT_OK, "%zu x %s", machine->cpus.count,
	       machine->cpu_model ? machine->cpu_model : _("unnamed"));
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		doctor.topics.topic = _(checks[i].topic);
		checks[i].run(&doctor);
	}
	vec_free(&doctor.program);
	return STATUS_OK;
}
