#include "file/recorder/segments.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>

#define STAMP_FORMAT "-%Y%m%dT%H%M%SZ" SEGMENT_SUFFIX

char *segment_name(struct segment segment)
{
	time_t seconds = (time_t)(segment.stamp_ns / NS_PER_S);
	char stamp[64] = "";
	struct tm time;

	if (gmtime_r(&seconds, &time))
		strftime(stamp, sizeof(stamp), STAMP_FORMAT, &time);
	return xasprintf("%08" PRIu64 "%s", segment.number, stamp);
}

static bool parse_name(const char *name, struct segment *out)
{
	struct tm time = { 0 };
	char *stamp;

	out->number = strtoull(name, &stamp, 10);
	if (!strptime(stamp, STAMP_FORMAT, &time))
		return false;
	out->stamp_ns = (uint64_t)timegm(&time) * NS_PER_S;

	AUTO_FREE char *own = segment_name(*out);

	return !strcmp(name, own);
}

static int compare_numbers(const void *a, const void *b)
{
	return ORDER(((const struct segment *)a)->number, ((const struct segment *)b)->number);
}

int segments_list(int directory_fd, struct segment_list *out)
{
	struct dirent **entries;
	int count = scandirat(directory_fd, ".", &entries, NULL, NULL);
	struct segment segment;

	out->count = 0;
	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		if (parse_name(entries[i]->d_name, &segment))
			vec_push(out, segment);
		free(entries[i]);
	}
	free(entries);
	vec_sort(out, compare_numbers);
	return 0;
}
