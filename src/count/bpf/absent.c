/* Stands in for this directory in a build without libbpf. */
#include "base/nls.h"
#include "count/attribution.h"

struct error *bpf_attribution_open(const struct attribution_setup *setup UNUSED,
				   struct attribution **out UNUSED)
{
	return error_new(ERROR_UNSUPPORTED, _("pmtop was built without libbpf"));
}

void bpf_attribution_follow(struct attribution *attribution UNUSED,
			    const struct id_list *processes UNUSED)
{
}
