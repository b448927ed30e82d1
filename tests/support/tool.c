#include "tests/support/tool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"

static const char *const *words;

void
tool_start(char **argv)
{
	words = (const char *const *)argv + 1;
}

bool
tool_has(const char *word)
{
	return g_strv_contains(words, word);
}

const char *
tool_setting(const char *key, const char *otherwise)
{
	for (const char *const *word = words; *word; word++)
		if (g_str_has_prefix(*word, key))
			return *word + strlen(key);
	return otherwise;
}

void
tool_write(const void *bytes, size_t size)
{
	if (!file_write(STDOUT_FILENO, bytes, size))
		tool_die("cannot write: %s", g_strerror(errno));
}

bool
tool_sink(void *unused G_GNUC_UNUSED, const void *bytes, size_t size, GError **err G_GNUC_UNUSED)
{
	tool_write(bytes, size);
	return true;
}

_Noreturn void
tool_die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_Exit(2);
}
