#include "sys/bpf.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <limits.h>
#include <sys/resource.h>

#include "base/vec.h"
#include "sys/privilege.h"

#define DRAIN_BATCH 256

/* Old kernels check capabilities at every BPF call, not only when something is created. */
#define PRIVILEGED(call)                            \
	__extension__({                             \
		sys_privilege_raise(PRIVILEGE_BPF); \
		int result_ = (call);               \
		sys_privilege_lower();              \
		result_;                            \
	})

struct sys_bpf {
	struct bpf_object *object;
	VEC(struct bpf_link *) links;
};

static int map_fd(const struct sys_bpf *bpf, const char *name)
{
	return bpf_object__find_map_fd_by_name(bpf->object, name);
}

static int change_map(struct bpf_object *object, const struct sys_bpf_map *change)
{
	struct bpf_map *map = bpf_object__find_map_by_name(object, change->name);
	int result = 0;

	if (change->is_unused_program)
		return bpf_program__set_autoload(
			bpf_object__find_program_by_name(object, change->name), false);
	if (!map)
		return -ENOENT;
	if (change->value)
		return bpf_map__set_initial_value(map, change->value, change->value_size);
	if (change->entries)
		result = bpf_map__set_max_entries(map, change->entries);
	if (!result && change->value_size)
		result = bpf_map__set_value_size(map, change->value_size);
	return result;
}

static int attach_programs(struct sys_bpf *bpf)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf->object)
	{
		const char *tracepoint = strchr(bpf_program__section_name(program), '/');

		if (!tracepoint || !bpf_program__autoload(program))
			continue;

		struct bpf_link *link = bpf_program__attach_raw_tracepoint(program, tracepoint + 1);

		if (!link)
			return -errno;
		vec_push(&bpf->links, link);
	}
	return 0;
}

static int load(struct sys_bpf *bpf, const struct sys_bpf_map *maps, size_t map_count)
{
	int result = 0;

	for (size_t i = 0; i < map_count && !result; i++)
		result = change_map(bpf->object, &maps[i]);
	if (!result)
		result = bpf_object__load(bpf->object);
	return result ? result : attach_programs(bpf);
}

/*
 * Before Linux 5.11, maps are charged to RLIMIT_MEMLOCK as they are created. libbpf would lift
 * the limit only for root, and for good, so that commands inherit that.
 */
static int load_with_more_locked_memory(struct sys_bpf *bpf, const struct sys_bpf_map *maps,
					size_t map_count)
{
	struct rlimit given = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &given);
	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }))
		setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ given.rlim_max, given.rlim_max });

	int result = PRIVILEGED(load(bpf, maps, map_count));

	setrlimit(RLIMIT_MEMLOCK, &given);
	return result;
}

int sys_bpf_load(const void *image, size_t size, const struct sys_bpf_map *maps, size_t map_count,
		 struct sys_bpf **out)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = PACKAGE);

	libbpf_set_print(NULL);

	struct bpf_object *object = bpf_object__open_mem(image, size, &options);

	if (!object)
		return -errno;

	struct sys_bpf *bpf = xcalloc(1, sizeof(*bpf));

	bpf->object = object;

	int result = load_with_more_locked_memory(bpf, maps, map_count);

	if (result)
		sys_bpf_unload(bpf);
	else
		*out = bpf;
	return result;
}

void sys_bpf_unload(struct sys_bpf *bpf)
{
	if (!bpf)
		return;
	vec_foreach (link, &bpf->links)
		bpf_link__destroy(*link);
	vec_free(&bpf->links);
	bpf_object__close(bpf->object);
	free(bpf);
}

int sys_bpf_run(struct sys_bpf *bpf, const char *program, int cpu, const void *argument,
		uint32_t size)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = argument, .ctx_size_in = size,
		    .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = (uint32_t)cpu);
	int fd = bpf_program__fd(bpf_object__find_program_by_name(bpf->object, program));

	return PRIVILEGED(bpf_prog_test_run_opts(fd, &options));
}

int sys_bpf_get(struct sys_bpf *bpf, const char *map, uint32_t index, void *value)
{
	return PRIVILEGED(bpf_map_lookup_elem(map_fd(bpf, map), &index, value));
}

int sys_bpf_set(struct sys_bpf *bpf, const char *map, uint32_t index, const void *value)
{
	return PRIVILEGED(bpf_map_update_elem(map_fd(bpf, map), &index, value, BPF_ANY));
}

int sys_bpf_clear(struct sys_bpf *bpf, const char *map, uint32_t index)
{
	return PRIVILEGED(bpf_map_delete_elem(map_fd(bpf, map), &index));
}

static int read_batches(struct sys_bpf *bpf, const char *map,
			__typeof__(bpf_map_lookup_batch) *read, sys_bpf_entry_fn *take,
			void *context)
{
	const struct bpf_map *found = bpf_object__find_map_by_name(bpf->object, map);
	size_t key_size = bpf_map__key_size(found), value_size = bpf_map__value_size(found);
	AUTO_FREE char *keys = xreallocarray(NULL, DRAIN_BATCH, key_size);
	AUTO_FREE char *values = xreallocarray(NULL, DRAIN_BATCH, value_size);
	uint32_t bucket = 0;

	for (;;) {
		uint32_t count = DRAIN_BATCH;
		int result = PRIVILEGED(
			read(bpf_map__fd(found), &bucket, &bucket, keys, values, &count, NULL));

		/* ENOENT comes with the last entries. */
		if (result && result != -ENOENT)
			return result;
		for (size_t i = 0; i < count; i++)
			take(values + i * value_size, context);
		if (result)
			return 0;
	}
}

int sys_bpf_drain(struct sys_bpf *bpf, const char *map, sys_bpf_entry_fn *take, void *context)
{
	return read_batches(bpf, map, bpf_map_lookup_and_delete_batch, take, context);
}

int sys_bpf_scan(struct sys_bpf *bpf, const char *map, sys_bpf_entry_fn *take, void *context)
{
	return read_batches(bpf, map, bpf_map_lookup_batch, take, context);
}

/* Looks inside anonymous members too. */
static bool find_member(const struct btf *btf, uint32_t id, const char *name, uint32_t *offset)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (uint32_t i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *own = btf__name_by_offset(btf, member->name_off);

		*offset = 0;
		if (*own ? !strcmp(own, name) : find_member(btf, member->type, name, offset)) {
			*offset += btf_member_bit_offset(type, i) / CHAR_BIT;
			return true;
		}
	}
	return false;
}

int sys_bpf_find_fields(const struct sys_kernel_field *fields, size_t count)
{
	libbpf_set_print(NULL);

	struct btf *btf = btf__parse_raw("/sys/kernel/btf/vmlinux");
	int result = btf ? 0 : -errno;

	for (const struct sys_kernel_field *field = fields; !result && field < fields + count;
	     field++) {
		int id = btf__find_by_name_kind(btf, field->type, BTF_KIND_STRUCT);

		if (id < 0 || !find_member(btf, (uint32_t)id, field->name, field->offset))
			result = -ENOENT;
	}
	btf__free(btf);
	return result;
}
