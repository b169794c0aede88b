#include "symbol/kernel.h"

#include "base/nls.h"
#include "base/text.h"
#include "symbol/demangle.h"
#include "symbol/kallsyms.h"
#include "sys/clock.h"
#include "sys/fs.h"

struct kernel {
	struct object object;
	struct build_id_table *build_ids;
	struct kallsyms *symbols; /* NULL until wanted, and for another kernel */
	uint64_t modules_hash;
	bool differs;
	name_t anchor;
	uint64_t anchor_address;
	uint64_t shift; /* from a recorded address to today's */
	uint64_t cpuidle_start, cpuidle_end;
	uint64_t last_idle; /* the address that kernel_is_idle_at last found */
};

struct module {
	struct object object;
	struct kernel *kernel;
	name_t path;
	struct build_id build_id;
	uint64_t start; /* today's; 0 unless the same module is loaded */
};

static struct kernel *kernel_of(const struct object *object)
{
	return container_of(object, struct kernel, object);
}

/* Names and addresses only: the counts of users change all the time. */
static uint64_t hash_modules(void)
{
	AUTO_VEC struct buffer modules = { 0 };
	uint64_t hash = 0;

	sys_read_file(&modules, "/proc/modules");
	for (char *rest = modules.items, *line; (line = strsep(&rest, "\n"));) {
		const char *address = strstr(line, " 0x");

		hash = hash_mix(hash, hash_bytes(line, strcspn(line, " ")));
		hash = hash_mix(hash, address ? strtoull(address, NULL, 16) : 0);
	}
	return hash;
}

static bool kernel_step(struct object *object)
{
	struct kernel *kernel = kernel_of(object);

	if (!kernel->symbols) {
		kernel->differs =
			kernel->build_ids &&
			!(kernel->anchor_address && build_id_table_same_kernel(kernel->build_ids));
		if (kernel->differs)
			return true;
		kernel->modules_hash = hash_modules();
		kernel->symbols = kallsyms_open(KALLSYMS_PATH);
	}
	if (!kallsyms_step(kernel->symbols))
		return false;
	if (!kernel->build_ids) {
		kernel->cpuidle_start = kallsyms_address(kernel->symbols, "__cpuidle_text_start");
		kernel->cpuidle_end = kallsyms_address(kernel->symbols, "__cpuidle_text_end");
	} else if (!kallsyms_is_hidden(kernel->symbols)) {
		uint64_t today = kallsyms_address(kernel->symbols, kernel->anchor);

		kernel->differs = !today;
		kernel->shift = today - kernel->anchor_address;
	}
	return true;
}

static bool is_hidden(const struct kernel *kernel)
{
	return kernel->object.loaded && !kernel->differs && kallsyms_is_hidden(kernel->symbols);
}

/* Modules and BPF programs may have moved since a recording, so only the core kernel matches. */
static bool find(const struct kernel *kernel, uint64_t address, struct kernel_function *out)
{
	return !kernel->differs && kallsyms_find(kernel->symbols, address + kernel->shift, out) &&
	       !(kernel->build_ids && out->owner);
}

static name_t kernel_symbol(struct object *object, uint64_t address)
{
	struct kernel_function function;

	if (is_hidden(kernel_of(object)))
		return name_ref(object->dso);
	return find(kernel_of(object), address, &function) ? demangle(function.name) : NULL;
}

static bool kernel_function(struct object *object, uint64_t address, struct extent *out)
{
	struct kernel_function function;

	if (!find(kernel_of(object), address, &function))
		return false;
	*out = (struct extent){ .start = function.start - kernel_of(object)->shift };
	return true;
}

static name_t kernel_dso(struct object *object, uint64_t address)
{
	struct kernel_function function;

	if (kernel_of(object)->build_ids)
		return NULL;
	object_load(object, NO_DEADLINE);
	return find(kernel_of(object), address, &function) ? name_new(function.owner) : NULL;
}

static void kernel_destroy(struct object *object)
{
	struct kernel *kernel = kernel_of(object);

	kallsyms_destroy(kernel->symbols);
	build_id_table_unref(kernel->build_ids);
	name_unref(kernel->anchor);
	free(kernel);
}

struct object *kernel_create(struct build_id_table *build_ids)
{
	static const struct object_ops ops = {
		.step = kernel_step,
		.symbol = kernel_symbol,
		.dso = kernel_dso,
		.function = kernel_function,
		.destroy = kernel_destroy,
	};
	struct kernel *kernel = xcalloc(1, sizeof(*kernel));

	object_init(&kernel->object, &ops, KERNEL_NAME, true);
	kernel->build_ids = build_id_table_ref(build_ids);
	return &kernel->object;
}

void kernel_set_anchor(struct object *object, const char *symbol, uint64_t address)
{
	name_set(&kernel_of(object)->anchor, symbol);
	kernel_of(object)->anchor_address = address;
}

uint64_t kernel_text_end(struct object *object)
{
	const struct kernel *kernel = kernel_of(object);

	object_load(object, NO_DEADLINE);
	return kernel->symbols ? kallsyms_address(kernel->symbols, "_etext") : 0;
}

/* Outside its own section, the idle loop halts or enables interrupts in these. */
static bool is_idle_function(const char *name)
{
	static const char *const prefixes[] = {
		"do_idle",
		"default_idle",
		"arch_cpu_idle",
		"cpu_do_idle",
		"cpuidle_enter",
		"cpuidle_idle_call",
		"poll_idle",
		"intel_idle",
		"mwait_idle",
		"acpi_idle_",
		"xen_hypercall_sched_op",
	};

	return starts_with_any(name, prefixes, ARRAY_SIZE(prefixes)) || strstr(name, "safe_halt");
}

bool kernel_is_idle_at(struct object *object, uint64_t address)
{
	struct kernel *kernel = kernel_of(object);
	struct kernel_function function;

	object_load(object, NO_DEADLINE);
	if (address == kernel->last_idle ||
	    (address >= kernel->cpuidle_start && address < kernel->cpuidle_end) ||
	    (find(kernel, address, &function) && is_idle_function(function.name))) {
		kernel->last_idle = address;
		return true;
	}
	return false;
}

bool kernel_is_outdated(const struct object *object)
{
	const struct kernel *kernel = kernel_of(object);

	return object->loaded && kernel->modules_hash != hash_modules();
}

void kernel_notes(const struct object *object, struct note_list *notes)
{
	if (kernel_of(object)->differs)
		notes_add(notes, "kernel_differs", "%s",
			  _("kernel code has no names, as the recording does not match the running "
			    "kernel; read it under the kernel that made it"));
	else if (is_hidden(kernel_of(object)))
		notes_add(notes, "kernel_hidden", "%s",
			  _("kernel code is shown as one row, as /proc/kallsyms hides its "
			    "addresses; grant CAP_SYSLOG, with kernel.kptr_restrict below 2"));
}

static void match_module(const struct mapping *loaded, void *context)
{
	struct module *module = context;

	if (strcmp(loaded->path, module->object.dso) == 0 &&
	    build_id_equal(&loaded->build_id, &module->build_id))
		module->start = loaded->start;
}

static bool module_step(struct object *object)
{
	struct module *module = container_of(object, struct module, object);

	if (!object_load(&module->kernel->object, 0))
		return false;
	if (!module->build_id.size)
		module->build_id = build_id_table_find(module->kernel->build_ids, module->path);
	if (!module->kernel->differs)
		mappings_of_modules(match_module, module);
	return true;
}

static name_t module_symbol(struct object *object, uint64_t offset)
{
	const struct module *module = container_of(object, struct module, object);
	struct kernel_function function;

	if (is_hidden(module->kernel))
		return name_ref(object->dso);
	if (module->start &&
	    kallsyms_find(module->kernel->symbols, module->start + offset, &function) &&
	    function.owner && strcmp(function.owner, object->dso) == 0)
		return demangle(function.name);
	return NULL;
}

static void module_destroy(struct object *object)
{
	struct module *module = container_of(object, struct module, object);

	object_unref(&module->kernel->object);
	name_unref(module->path);
	free(module);
}

/* From "/lib/modules/6.1/snd-pcm.ko.xz" to "[snd_pcm]", as the kernel has it. */
static char *module_name(const char *path)
{
	const char *file = basename(path);

	if (*file == '[')
		return xstrdup(file);

	char *name = xasprintf("[%.*s]", (int)strcspn(file, "."), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

struct object *module_create(struct object *kernel, const struct mapping *mapping)
{
	static const struct object_ops ops = {
		.step = module_step,
		.symbol = module_symbol,
		.destroy = module_destroy,
	};
	struct module *module = xcalloc(1, sizeof(*module));
	AUTO_FREE char *name = module_name(mapping->path);

	object_init(&module->object, &ops, name, true);
	module->kernel = kernel_of(object_ref(kernel));
	module->path = name_new(mapping->path);
	module->build_id = mapping->build_id;
	return &module->object;
}
