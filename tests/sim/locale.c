/* Lets the uninstalled program find its translations. */
#include <stdlib.h>

char *__real_bindtextdomain(const char *domain, const char *directory);
char *__wrap_bindtextdomain(const char *domain, const char *directory);

char *__wrap_bindtextdomain(const char *domain, const char *directory)
{
	const char *uninstalled = getenv("PMTOP_SIM_LOCALEDIR");

	return __real_bindtextdomain(domain, uninstalled ? uninstalled : directory);
}
