/* The kernel's own list of its functions, and those of its modules and BPF programs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

#define KALLSYMS_PATH "/proc/kallsyms"

struct kallsyms;

struct kernel_function {
	uint64_t start;
	const char *name;
	const char *owner; /* "[ext4]", "[bpf]"; NULL for the kernel proper */
};

/* Never NULL: a list that cannot be read is a hidden one. */
struct kallsyms *kallsyms_open(const char *path);
void kallsyms_destroy(struct kallsyms *symbols);
DEFINE_CLEANUP(struct kallsyms *, kallsyms_destroy)

/* Reads a little. True once there is no more, which the calls below wait for. */
bool kallsyms_step(struct kallsyms *symbols);
bool kallsyms_is_hidden(const struct kallsyms *symbols);
/* The same of the running kernel, from its first lines alone. */
bool kallsyms_hides_addresses(void);
bool kallsyms_find(const struct kallsyms *symbols, uint64_t address, struct kernel_function *out);
/* 0 if no code, or end of code, has that name. May be asked of the part that has been read. */
uint64_t kallsyms_address(const struct kallsyms *symbols, const char *name);
