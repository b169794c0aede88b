/* Control groups, named by their path in the hierarchy that perf events use: "/system.slice". */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/name.h"

/* Where that hierarchy is mounted, to be freed; NULL if it is not. */
char *cgroup_mount(void);
/* The directory of a resolved path, to be freed. */
char *cgroup_directory(const char *path);
/* From a path as typed, with or without the mount point or a slash at either end. Free it. */
struct error *cgroup_resolve(const char *typed, char **path);
/* Whether a resolved path is the machine's own root, rather than that of a container. */
bool cgroup_is_machine(const char *path);
/* Whether path is the ancestor or lies below it. */
bool cgroup_contains(const char *ancestor, const char *path);
/* A new reference to a short name: "nginx.service", "docker 3f4e5a6b7c8d". NULL gives NULL. */
name_t cgroup_label(const char *path);
