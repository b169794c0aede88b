#include "event/processor.h"

#include <stdio.h>

#include "sys/attribute.h"

#define ARM_IMPLEMENTER 0x41
#define FIRST_ZEN_FAMILY 0x17

static const struct arm_part {
	unsigned int number;
	enum design design;
	const char *line, *name;
} arm_parts[] = {
	{ 0xd03, DESIGN_OTHER, "Cortex", "A53" },
	{ 0xd04, DESIGN_OTHER, "Cortex", "A35" },
	{ 0xd05, DESIGN_OTHER, "Cortex", "A55" },
	{ 0xd07, DESIGN_OTHER, "Cortex", "A57" },
	{ 0xd08, DESIGN_OTHER, "Cortex", "A72" },
	{ 0xd09, DESIGN_OTHER, "Cortex", "A73" },
	{ 0xd0a, DESIGN_OTHER, "Cortex", "A75" },
	{ 0xd0b, DESIGN_OTHER, "Cortex", "A76" },
	{ 0xd0c, DESIGN_OTHER, "Neoverse", "N1" },
	{ 0xd0d, DESIGN_OTHER, "Cortex", "A77" },
	{ 0xd40, DESIGN_NEOVERSE_V1, "Neoverse", "V1" },
	{ 0xd41, DESIGN_OTHER, "Cortex", "A78" },
	{ 0xd44, DESIGN_OTHER, "Cortex", "X1" },
	{ 0xd46, DESIGN_OTHER, "Cortex", "A510" },
	{ 0xd47, DESIGN_OTHER, "Cortex", "A710" },
	{ 0xd48, DESIGN_OTHER, "Cortex", "X2" },
	{ 0xd49, DESIGN_NEOVERSE_N2, "Neoverse", "N2" },
	{ 0xd4d, DESIGN_OTHER, "Cortex", "A715" },
	{ 0xd4e, DESIGN_OTHER, "Cortex", "X3" },
	{ 0xd4f, DESIGN_NEOVERSE_V2, "Neoverse", "V2" },
	{ 0xd80, DESIGN_OTHER, "Cortex", "A520" },
	{ 0xd81, DESIGN_OTHER, "Cortex", "A720" },
	{ 0xd82, DESIGN_OTHER, "Cortex", "X4" },
	{ 0xd84, DESIGN_NEOVERSE_V3, "Neoverse", "V3" },
	{ 0xd85, DESIGN_OTHER, "Cortex", "X925" },
	{ 0xd87, DESIGN_OTHER, "Cortex", "A725" },
	{ 0xd8e, DESIGN_NEOVERSE_N3, "Neoverse", "N3" },
};

static const struct {
	long family, first_model, last_model;
	enum design design;
} amd_models[] = {
	{ 0x19, 0x10, 0x1f, DESIGN_ZEN4 }, { 0x19, 0x60, 0xaf, DESIGN_ZEN4 },
	{ 0x1a, 0x00, 0x2f, DESIGN_ZEN5 }, { 0x1a, 0x40, 0x4f, DESIGN_ZEN5 },
	{ 0x1a, 0x60, 0x7f, DESIGN_ZEN5 },
};

bool processor_smt_is_active(void)
{
	long active = 0;

	sys_read_long(&active, CPU_DIRECTORY "/smt/active");
	return active;
}

long processor_midr(int cpu)
{
	long midr = 0;

	sys_read_long(&midr, CPU_DIRECTORY "/cpu%d/regs/identification/midr_el1", cpu);
	return midr;
}

static const struct arm_part *find_arm_part(long midr)
{
	for (size_t i = 0; i < ARRAY_SIZE(arm_parts); i++)
		if (midr >> 24 == ARM_IMPLEMENTER && (midr >> 4 & 0xfff) == arm_parts[i].number)
			return &arm_parts[i];
	return NULL;
}

static enum design arm_design(long midr)
{
	const struct arm_part *part = find_arm_part(midr);
	long variant = midr >> 20 & 0xf, revision = midr & 0xf;

	if (!part)
		return DESIGN_OTHER;
	if (part->design == DESIGN_NEOVERSE_N2 && variant == 0 && revision < 3)
		return DESIGN_NEOVERSE_N2_EARLY;
	return part->design;
}

static struct processor identify_arm(struct machine *machine, long midr)
{
	const struct arm_part *first = find_arm_part(midr);
	const struct arm_part *last =
		find_arm_part(processor_midr(machine->cpus.items[machine->cpus.count - 1].id));

	if (first && last && first != last) {
		machine->cpu_model = name_printf("%s-%s+%s", first->line, first->name, last->name);
		return (struct processor){ .vendor = VENDOR_ARM };
	}
	if (first)
		machine->cpu_model = name_printf("%s-%s", first->line, first->name);
	return (struct processor){ .vendor = VENDOR_ARM, .design = arm_design(midr) };
}

/* The first value of a "key : value" line, to be freed; empty if there is none. */
static char *cpuinfo_field(const char *cpuinfo, const char *key)
{
	for (const char *at = cpuinfo; at && (at = strstr(at, key)); at++) {
		const char *rest = at + strlen(key);

		rest += strspn(rest, " \t");
		if ((at == cpuinfo || at[-1] == '\n') && *rest == ':') {
			rest += 1 + strspn(rest + 1, " ");
			return xstrndup(rest, strcspn(rest, "\n"));
		}
	}
	return xstrdup("");
}

static long cpuinfo_number(const char *cpuinfo, const char *key)
{
	AUTO_FREE char *text = cpuinfo_field(cpuinfo, key);

	return strtol(text, NULL, 10);
}

static enum design amd_design(long family, long model)
{
	for (size_t i = 0; i < ARRAY_SIZE(amd_models); i++)
		if (family == amd_models[i].family && model >= amd_models[i].first_model &&
		    model <= amd_models[i].last_model)
			return amd_models[i].design;
	return DESIGN_OTHER;
}

/* "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz" becomes "Intel Xeon Gold 6338". */
static void shorten_model(char *model)
{
	static const char *const noise[] = { "(R)", "(TM)", "(tm)", " CPU", " Processor" };
	static const char *const tails[] = { " @ ", " with ", " w/ " };
	char *at;

	for (size_t i = 0; i < ARRAY_SIZE(noise); i++)
		while ((at = strstr(model, noise[i])))
			memmove(at, at + strlen(noise[i]), strlen(at + strlen(noise[i])) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(tails); i++)
		if ((at = strstr(model, tails[i])))
			*at = '\0';
}

static struct processor identify_from_cpuinfo(struct machine *machine)
{
	AUTO_FREE char *cpuinfo = sys_read_string("/proc/cpuinfo");
	AUTO_FREE char *vendor = cpuinfo_field(cpuinfo, "vendor_id");
	AUTO_FREE char *model = cpuinfo_field(cpuinfo, "model name");
	AUTO_FREE char *flags = cpuinfo_field(cpuinfo, "flags");
	struct processor processor = { .virtualized = strstr(flags, " hypervisor") != NULL };

	snprintf(processor.id, sizeof(processor.id), "%.16s-%ld-%lX-%lX", vendor,
		 cpuinfo_number(cpuinfo, "cpu family") & 0xfff,
		 cpuinfo_number(cpuinfo, "model") & 0xfff,
		 cpuinfo_number(cpuinfo, "stepping") & 0xff);
	shorten_model(model);
	name_set(&machine->cpu_model, *model ? model : NULL);
	if (!strcmp(vendor, "GenuineIntel")) {
		processor.vendor = VENDOR_INTEL;
	} else if (!strcmp(vendor, "AuthenticAMD") || !strcmp(vendor, "HygonGenuine")) {
		long family = cpuinfo_number(cpuinfo, "cpu family");

		processor.vendor = VENDOR_AMD;
		processor.is_zen = family >= FIRST_ZEN_FAMILY;
		processor.design = amd_design(family, cpuinfo_number(cpuinfo, "model"));
	}
	return processor;
}

struct processor processor_identify(struct machine *machine)
{
	long midr = machine->cpus.count ? processor_midr(machine->cpus.items[0].id) : 0;

	if (!midr)
		return identify_from_cpuinfo(machine);

	struct processor processor = identify_arm(machine, midr);

	snprintf(processor.id, sizeof(processor.id), "%#018lx", midr);
	return processor;
}

/* Intel counts the last level, which is the second on an Atom without a third. */
static const char *intel_cache_level(int cpu)
{
	long level = 0;

	for (int index = 3; index >= 2 && !level; index--)
		sys_read_long(&level, CPU_DIRECTORY "/cpu%d/cache/index%d/level", cpu, index);
	return level == 2 ? "L2" : "L3";
}

const char *processor_cache_level(const struct processor *processor, int cpu)
{
	switch (processor->vendor) {
	case VENDOR_INTEL:
		return intel_cache_level(cpu);
	case VENDOR_AMD:
		return "L2";
	case VENDOR_ARM:
		return "L1D";
	default:
		return NULL;
	}
}

const char *processor_core_type_of_pmu(const char *pmu_name)
{
	if (!strcmp(pmu_name, "cpu_core"))
		return "P";
	if (!strcmp(pmu_name, "cpu_atom"))
		return "E";
	return strcmp(pmu_name, "cpu_lowpower") == 0 ? "LPE" : pmu_name;
}

const char *processor_core_type(const char *pmu_name, int cpu)
{
	const struct arm_part *part = find_arm_part(processor_midr(cpu));

	return part ? part->name : processor_core_type_of_pmu(pmu_name);
}
