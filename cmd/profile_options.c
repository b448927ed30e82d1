#include "cmd/profile_options.h"

bool
add_states(void *member, const struct option_spec *spec, const char *value, GError **err)
{
	static const type_set states[] = { TYPE(STATE_SLEEPING) | TYPE(STATE_OFF),
					   TYPE(STATE_BLOCKED), TYPE(STATE_RUNNABLE) };
	g_auto(GStrv) words = g_strsplit(*value ? value : ",", ",", -1);

	for (char **word = words; *word; word++) {
		int choice;

		if (!set_choice(&choice, spec, *word, err))
			return false;
		*(type_set *)member |= states[choice];
	}
	return true;
}
