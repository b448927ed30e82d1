#include "cmd/section_options.h"

bool
set_section_rank(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	return parse_rank(member, spec, value, "span", MAX_SECTION_RANK, err);
}

bool
section_options_check(struct section_globs globs, GError **err)
{
	return !globs.begin == !globs.end ||
	       misuse(err, "--%s needs --%s too", globs.begin ? "begin" : "end",
		      globs.begin ? "end" : "begin");
}
