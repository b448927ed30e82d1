/* Compares the version in a kernel release such as "6.1.0-47-amd64". */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

/* Tells whether a release is major.minor or later. It is not if it is NULL or has no version. */
static inline bool
release_is_since(const char *release, unsigned long major, unsigned long minor)
{
	if (!release)
		return false;

	char *rest;
	const unsigned long own_major = strtoul(release, &rest, 10);

	return *rest == '.' &&
	       (own_major > major || (own_major == major && strtoul(rest + 1, NULL, 10) >= minor));
}
