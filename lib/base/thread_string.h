/* Each thread keeps a scratch string between calls. */
#pragma once

#include <glib.h>

#define THREAD_STRING_INIT G_PRIVATE_INIT(thread_string_free)

/* Frees a thread's string when the thread ends. */
static inline void
thread_string_free(void *string)
{
	g_string_free(string, TRUE);
}

/* Returns the calling thread's string. `key` is static, and starts as THREAD_STRING_INIT. */
static inline GString *
thread_string(GPrivate *key)
{
	GString *string = g_private_get(key);

	if (!string)
		g_private_set(key, string = g_string_new(NULL));
	return string;
}
