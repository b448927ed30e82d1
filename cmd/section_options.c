#include "cmd/section_options.h"

bool
set_section_rank(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	unsigned *rank = member;

	*rank = 1;
	if (value && !set_count(member, spec, value, err))
		return false;
	return (*rank >= 1 && *rank <= MAX_SECTION_RANK) ||
	       misuse(err, "--worst counts from 1, the longest span, to %d", MAX_SECTION_RANK);
}

bool
section_options_check(struct section_globs globs, GError **err)
{
	return !globs.begin == !globs.end ||
	       misuse(err, "--%s needs --%s too", globs.begin ? "begin" : "end",
		      globs.begin ? "end" : "begin");
}
