/*
 * Control groups, named by their path: "/system.slice". Where a v1 hierarchy has the perf_event
 * controller, container runtimes use it and systemd does not. So a task is in its group there,
 * unless that is the root, and otherwise in its group of the unified hierarchy.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/name.h"
#include "base/note.h"

/* Where the unified hierarchy is mounted, or else v1's; NULL if neither is. To be freed. */
char *cgroup_mount(void);
/* Likewise, the unified one alone; and a v1 hierarchy with the cpu controller. */
char *cgroup_unified_mount(void);
char *cgroup_v1_cpu_mount(void);
/* Whether a v1 hierarchy with the perf_event controller is mounted. */
bool cgroup_has_v1(void);
/* The directory of a resolved path, to be freed. */
char *cgroup_directory(const char *path);
/* Fails if that directory is in a hierarchy on which the kernel opens no events. */
struct error *cgroup_check_controller(const char *path);
/* Whether a thread can be in the group while its process's main thread is not. */
bool cgroup_places_threads(const char *path);
/* From a path as typed, with or without the mount point or a slash at either end. Free it. */
struct error *cgroup_resolve(const char *typed, char **path);
/* Whether a resolved path is the machine's own root, rather than that of a container. */
bool cgroup_is_machine(const char *path);
/* Whether path is the ancestor or lies below it. */
bool cgroup_contains(const char *ancestor, const char *path);
/* A new reference to a short name: "nginx.service", "docker 3f4e5a6b7c8d". NULL gives NULL. */
name_t cgroup_label(const char *path);

/* Events stay with the group that they were opened on, and a service's restart makes a new one. */
struct cgroup_watch {
	char *path, *directory; /* NULL in a zeroed one, which never changes */
	ino_t inode;		/* 0 while it is removed */
};

enum cgroup_change {
	CGROUP_SAME,
	CGROUP_REMOVED,	 /* said for as long as it is */
	CGROUP_REPLACED, /* said once: events missed what ran in it, and must be opened again */
};

/* Takes a resolved path. Call it before opening events on the directory. */
void cgroup_watch_init(struct cgroup_watch *watch, const char *path);
void cgroup_watch_deinit(struct cgroup_watch *watch);
/* Adds a note for a change. */
enum cgroup_change cgroup_watch_check(struct cgroup_watch *watch, struct note_list *notes);
