#include "lib/analysis/aggregate/cgroup_name.h"

#include <glib.h>
#include <string.h>

#define ROOMY_LENGTH 48
#define HASH_DIGITS 32 /* a pod's UID has this many, and a container's id twice as many */
#define KEPT_DIGITS 8  /* which docker and crictl take for the whole id */
#define ELLIPSIS "…"

/* Returns the length of the hash or UUID that starts here, or 0. */
static size_t
hash_length(const char *text)
{
	static const char digits[] = "0123456789abcdef";
	size_t length = strspn(text, digits), count = length;

	if (length < KEPT_DIGITS)
		return 0;
	while (count < HASH_DIGITS && (text[length] == '-' || text[length] == '_')) {
		const size_t more = strspn(text + length + 1, digits);

		if (!more)
			break;
		length += more + 1;
		count += more;
	}
	return count >= HASH_DIGITS ? length : 0;
}

static GString *
cut_hashes(const char *path)
{
	GString *text = g_string_new(NULL);

	for (const char *at = path; *at;) {
		/* The d of "pod" is no digit of the UID that follows it. */
		const size_t prefix = g_str_has_prefix(at, "pod") ? strlen("pod") : 0;
		const size_t hash = hash_length(at + prefix);

		g_string_append_len(text, at, (gssize)(hash ? prefix + KEPT_DIGITS : 1));
		g_string_append(text, hash ? ELLIPSIS : "");
		at += hash ? prefix + hash : 1;
	}
	return text;
}

char *
cgroup_short_name(const char *path)
{
	if (strlen(path) <= ROOMY_LENGTH)
		return g_strdup(path);

	g_autoptr(GString) text = cut_hashes(path);
	const char *const middle = strchr(text->str + 1, '/'), *tail = middle;

	while (tail && strchr(tail + 1, '/') &&
	       text->len - (size_t)(tail - middle) > ROOMY_LENGTH + strlen(ELLIPSIS))
		tail = strchr(tail + 1, '/');
	if (!tail || (size_t)(tail - middle) <= strlen("/" ELLIPSIS "0000" ELLIPSIS))
		return g_strdup(text->str);

	const int head = (int)(middle - text->str);

	/* A hash tells the path from others. Without one, a digest of the middle does. */
	if (strstr(tail, ELLIPSIS))
		return g_strdup_printf("%.*s/" ELLIPSIS "%s", head, text->str, tail);

	g_autofree char *digest =
		g_compute_checksum_for_string(G_CHECKSUM_SHA1, middle, tail - middle);

	return g_strdup_printf("%.*s/" ELLIPSIS "%.4s" ELLIPSIS "%s", head, text->str, digest,
			       tail);
}
