#include "lib/base/names.h"

#include <pthread.h>
#include <string.h>

#define PAGE_NAMES (1U << NAME_PAGE_BITS)

static const char *first_page[PAGE_NAMES];
/* A page never moves, so reading a name takes no lock. */
const char **name_pages[1 << (31 - NAME_PAGE_BITS)] = { first_page };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *numbers;
static GStringChunk *texts;

static name_id
add_name(const char *text)
{
	const name_id name = g_hash_table_size(numbers) + 1;
	const char ***page = &name_pages[name >> NAME_PAGE_BITS];
	char *kept = g_string_chunk_insert(texts, text);

	if (!*page)
		*page = g_new(const char *, PAGE_NAMES);
	(*page)[name % PAGE_NAMES] = kept;
	g_hash_table_insert(numbers, kept, GUINT_TO_POINTER(name));
	return name;
}

name_id
name_for(const char *text)
{
	if (!text)
		return 0;
	pthread_mutex_lock(&lock);
	if (!numbers) {
		numbers = g_hash_table_new(g_str_hash, g_str_equal);
		texts = g_string_chunk_new(PAGE_NAMES);
	}

	name_id name = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, text));

	if (!name)
		name = add_name(text);
	pthread_mutex_unlock(&lock);
	return name;
}

G_GNUC_NO_INLINE name_id
name_intern(const void *text, size_t size)
{
	char name[MAX_INTERNED_LENGTH + 1];
	const size_t length = text ? strnlen(text, MIN(size, MAX_INTERNED_LENGTH)) : 0;

	if (!length)
		return 0;
	memcpy(name, text, length);
	name[length] = '\0';
	return strcmp(name, "<...>") == 0 ? 0 : name_for(name);
}

const char *
text_intern_printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	return text_intern(text);
}
