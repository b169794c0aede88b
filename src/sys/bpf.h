/*
 * Loading BPF programs and using their maps. Each call returns a negative errno on failure.
 * Nothing is pinned, so the kernel lets go of everything when pmtop ends, however it does.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Changes a map before it is created. What is left 0 stays as it was compiled. */
struct sys_bpf_map {
	const char *name; /* for global variables, their section's */
	uint32_t entries;
	uint32_t value_size;
	const void *value;	/* the variables' content, of value_size bytes */
	bool is_unused_program; /* the name is instead that of a program, which is not loaded */
};

struct sys_bpf;

/* Loads an ELF image, and attaches each program whose section names a tracepoint. */
int sys_bpf_load(const void *image, size_t size, const struct sys_bpf_map *maps, size_t map_count,
		 struct sys_bpf **out);
void sys_bpf_unload(struct sys_bpf *bpf);

/* Runs a program once on a CPU. ENXIO if that is offline. */
int sys_bpf_run(struct sys_bpf *bpf, const char *program, int cpu, const void *argument,
		uint32_t size);

/* A per-CPU map's value is an array with an element for each possible CPU. */
int sys_bpf_get(struct sys_bpf *bpf, const char *map, uint32_t index, void *value);
int sys_bpf_set(struct sys_bpf *bpf, const char *map, uint32_t index, const void *value);
int sys_bpf_clear(struct sys_bpf *bpf, const char *map, uint32_t index);

typedef void sys_bpf_entry_fn(const void *value, void *context);

/* Empties a hash map, showing each value to the function. */
int sys_bpf_drain(struct sys_bpf *bpf, const char *map, sys_bpf_entry_fn *take, void *context);
/* The same, but leaves the values in the map. */
int sys_bpf_scan(struct sys_bpf *bpf, const char *map, sys_bpf_entry_fn *take, void *context);

struct sys_kernel_field {
	const char *type, *name; /* of a struct, and its member */
	uint32_t *offset;
};

/* Finds the offsets in the running kernel's BTF. */
int sys_bpf_find_fields(const struct sys_kernel_field *fields, size_t count);
