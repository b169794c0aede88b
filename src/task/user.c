#include "task/user.h"

#include <pwd.h>

#include "base/table.h"

name_t user_name(uid_t uid)
{
	/* A lookup may ask a directory server. */
	static struct table known;
	char *text = table_get(&known, uid);

	if (!text) {
		const struct passwd *entry = getpwuid(uid);

		text = entry ? xstrdup(entry->pw_name) : xasprintf("%u", uid);
		table_add(&known, uid, text);
	}
	return name_new(text);
}
