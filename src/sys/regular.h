/*
 * Files that other users control, such as binaries and JIT maps. Only regular files are opened,
 * nothing waits for a writer or a lease, and nothing is mapped, so a file may shrink at any time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct regular_file {
	int fd; /* -1 when closed */
	uid_t owner;
	uint64_t inode;
	uint64_t size;
	uint64_t modified_ns, changed_ns; /* mtime and ctime, from the epoch */
};

#define REGULAR_FILE_CLOSED ((struct regular_file){ .fd = -1 })

enum regular_flags {
	REGULAR_NO_FOLLOW = 1,	/* the last part of the path must not be a link */
	REGULAR_PRIVILEGED = 2, /* may use capabilities, to reach into another process */
};

/* These return a negative errno on failure, and then leave the file closed. */
int sys_regular_open(struct regular_file *file, const char *path, unsigned int flags);
/* An empty file in memory, for sys_regular_append. */
int sys_regular_create(struct regular_file *file);
/* A copy of the vDSO that the kernel gave this process. */
int sys_regular_open_vdso(struct regular_file *file);
void sys_regular_close(struct regular_file *file);
/* A descriptor through which /proc/self/fd reaches the directory, or -1. */
int sys_regular_hold_directory(const char *path);

ssize_t sys_regular_read(const struct regular_file *file, void *out, size_t size, uint64_t offset);
bool sys_regular_append(struct regular_file *file, const void *bytes, size_t size);
/* The file as it is now. It shares the descriptor. */
struct regular_file sys_regular_status(const struct regular_file *file);
/* What tells a reused inode from its former self; 0 if the file system does not say. */
uint32_t sys_regular_generation(const struct regular_file *file);
bool sys_regular_is_on_overlay(const struct regular_file *file);
