#include "lib/read/linux/kernel_text.h"

#include <pthread.h>
#include <stdlib.h>

#include "lib/base/names.h"

/* Unescapes in place. The kernel escapes these three and nothing else, not even a backslash. */
static char *
unescape(char *text)
{
	char *to = text;

	for (const char *at = text; *at; at++) {
		if (at[0] == '\\' && at[1] && strchr("nt\"", at[1])) {
			at++;
			*to++ = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : '"');
		} else {
			*to++ = *at;
		}
	}
	*to = '\0';
	return text;
}

/* Parses lines such as `0xffffffff8213a1c0 : "Start context switch\n"`. */
static void
parse_strings(struct idmap *strings, struct cursor formats)
{
	g_autofree char *text = g_strndup((const char *)formats.base, formats.length);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const uint64_t address = strtoull(line, &line, 16);
		char *open = strchr(line, '"'), *close = strrchr(line, '"');

		if (open == close)
			continue;
		*close = '\0';
		idmap_set(strings, address, (void *)text_intern(unescape(open + 1)));
	}
}

static void
make_ready(struct kernel_text *text)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	if (text->ready)
		return;
	pthread_mutex_lock(&lock);
	if (!text->ready) {
		if (text->fetch)
			text->fetch(text->self);
		text->symbols =
			symbols_parse((const char *)text->kallsyms.base, text->kallsyms.length);
		parse_strings(&text->strings, text->printk_formats);
		text->ready = true;
	}
	pthread_mutex_unlock(&lock);
}

const struct symbols *
kernel_text_symbols(struct kernel_text *text)
{
	make_ready(text);
	return text->symbols;
}

const char *
kernel_text_string(struct kernel_text *text, uint64_t address)
{
	make_ready(text);
	return idmap_get(&text->strings, address);
}

void
kernel_text_clear(struct kernel_text *text)
{
	symbols_free(text->symbols);
	idmap_clear(&text->strings, NULL);
}
