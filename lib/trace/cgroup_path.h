/* A cgroup goes by its path, such as /system.slice/cron.service. */
#pragma once

#include <string.h>

#include "lib/base/names.h"

/* Returns the cgroup above one, or 0 if it is the root. */
static inline name_id
cgroup_parent(name_id path)
{
	const char *text = name_text(path), *slash = strrchr(text, '/');

	return slash && text[1] ? name_intern(text, (size_t)MAX(slash - text, 1)) : 0;
}
