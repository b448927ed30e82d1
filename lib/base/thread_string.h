/* Working space that each thread keeps between calls. */
#pragma once

#include <glib.h>

#define THREAD_STRING_INIT G_PRIVATE_INIT(thread_string_free)

static inline void
thread_string_free(void *string)
{
	g_string_free(string, TRUE);
}

/* `key` is static, and begins as THREAD_STRING_INIT. */
static inline GString *
thread_string(GPrivate *key)
{
	GString *string = g_private_get(key);

	if (!string)
		g_private_set(key, string = g_string_new(NULL));
	return string;
}
