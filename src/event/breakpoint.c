#include "event/breakpoint.h"

#include <linux/hw_breakpoint.h>

#include "base/nls.h"
#include "event/syntax.h"

struct error *breakpoint_encode(struct host *host, const char *name, struct evsel *event)
{
	AUTO_FREE char *copy = xstrdup(name + strlen(BREAKPOINT_PREFIX));
	char *access = copy, *length = strsep(&access, ":");
	const char *address = strsep(&length, "/"), *letters = access ? access : "rw";
	struct encoding encoding = { .pmu = host_find_pmu(host, "breakpoint") };
	bool executes = !strcmp(letters, "x");
	uint64_t start, bytes = executes ? sizeof(long) : HW_BREAKPOINT_LEN_4;

	if (!event_number_parse(address, &start) ||
	    (length && (!event_number_parse(length, &bytes) || !bytes)) ||
	    (!executes && (!*letters || letters[strspn(letters, "rw")])))
		return error_new(
			ERROR_USAGE,
			_("cannot read the breakpoint '%s'; write it like mem:0x1000/8:w, with r, w, rw or x"),
			name);
	if (!encoding.pmu)
		return error_new(ERROR_UNSUPPORTED,
				 _("%s: this kernel has no hardware breakpoints"), name);
	encoding.attr.type = PERF_TYPE_BREAKPOINT;
	encoding.attr.bp_addr = start;
	encoding.attr.bp_len = bytes;
	encoding.attr.bp_type = (executes ? HW_BREAKPOINT_X : 0) |
				(strchr(letters, 'r') ? HW_BREAKPOINT_R : 0) |
				(strchr(letters, 'w') ? HW_BREAKPOINT_W : 0);
	vec_push(&event->encodings, encoding);
	return NULL;
}
