#include "event/tracepoint.h"

#include <fnmatch.h>

#include "base/nls.h"
#include "sys/attribute.h"
#include "sys/fs.h"

#define TRACEFS "/sys/kernel/tracing"

static const char *const roots[] = { TRACEFS "/events", "/sys/kernel/debug/tracing/events" };

/* Points *root at the directory of events, or returns why the usual one cannot be read. */
static int find_root(const char **root)
{
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++) {
		*root = roots[i];
		if (!sys_stat(&status, "%s", *root))
			return 0;
	}
	return sys_stat(&status, "%s", roots[0]);
}

bool tracepoint_id(const char *name, uint64_t *out)
{
	const char *colon = strchr(name, ':'), *root;
	long id;

	if (!colon || find_root(&root) ||
	    !sys_read_long(&id, "%s/%.*s/%s/id", root, (int)(colon - name), name, colon + 1))
		return false;
	*out = (uint64_t)id;
	return true;
}

int tracepoint_read_file(struct buffer *out, const char *path)
{
	const char *root;
	int result = find_root(&root);

	return result ? result : sys_read_file(out, "%s/%s", root, path);
}

static void match_in_system(const char *root, const char *system, const char *pattern,
			    struct string_list *out)
{
	AUTO_STRING_LIST struct string_list events = { 0 };

	sys_list_names(&events, "%s/%s", root, system);
	string_list_sort(&events);
	vec_foreach (event, &events) {
		AUTO_FREE char *name = xasprintf("%s:%s", system, *event);
		uint64_t id;

		if (!fnmatch(pattern, name, 0) && tracepoint_id(name, &id))
			vec_push(out, steal(name));
	}
}

struct error *tracepoint_match(const char *pattern, struct string_list *out)
{
	AUTO_STRING_LIST struct string_list systems = { 0 };
	AUTO_FREE char *system_pattern = xstrndup(pattern, strcspn(pattern, ":"));
	const char *root;
	int result = find_root(&root);

	if (!result)
		result = sys_list_names(&systems, "%s", root);
	if (errno_means_denied(result))
		return error_new(ERROR_DENIED, _("tracepoints need read access to %s; run as root"),
				 TRACEFS);
	if (result)
		return error_new(ERROR_UNSUPPORTED, _("tracepoints need tracefs; run: %s"),
				 "sudo mount -t tracefs nodev " TRACEFS);
	string_list_sort(&systems);
	vec_foreach (system, &systems)
		if (!fnmatch(system_pattern, *system, 0))
			match_in_system(root, *system, pattern, out);
	return NULL;
}
