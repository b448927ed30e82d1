#include "lib/read/text/source.h"

#include <errno.h>

#include "lib/base/decompressor.h"
#include "lib/read/text/json.h"

#define UTF8_MARK "\xef\xbb\xbf"
#define RAW_SIZE (64 * 1024)
/* atrace and adb print no more than this before the trace. */
#define MAX_PREAMBLE 1024

struct source {
	struct cursor head;
	struct input *input;
	uint64_t start, offset;
	GIConv utf16;		      /* or NULL */
	struct decompressor *packing; /* or NULL */
	bool is_json;
	struct json json, json_at_start;
	bool ended, damaged;
	char *raw_at; /* what has been read and not yet decoded */
	size_t raw_left;
	char raw[RAW_SIZE];
};

/* Returns where the zlib stream starts, or 0 if there is none. */
static size_t
packed_start(struct cursor head)
{
	static const char greeting[] = "TRACE:\n";
	const uint8_t *found =
		memmem(head.base, MIN(head.length, MAX_PREAMBLE), greeting, strlen(greeting));

	if (!found)
		return 0;
	cursor_take(&head, (size_t)(found - head.base) + strlen(greeting));
	/* atrace packs at the usual level, and Perfetto's traceconv at the highest. */
	return cursor_match(&head, "\x78\x9c", 2) || cursor_match(&head, "\x78\xda", 2)
		       ? head.offset - 2
		       : 0;
}

struct source *
source_new(struct cursor head, struct input *input)
{
	struct source *source = g_new0(struct source, 1);

	source->head = head;
	source->input = input;
	if (cursor_match(&head, "\xff\xfe", 2))
		source->utf16 = g_iconv_open("UTF-8", "UTF-16LE");
	else if (cursor_match(&head, "\xfe\xff", 2))
		source->utf16 = g_iconv_open("UTF-8", "UTF-16BE");
	else if (!cursor_match(&head, UTF8_MARK, strlen(UTF8_MARK)))
		head.offset = packed_start(head);
	if (source->utf16 == (GIConv)-1)
		source->utf16 = NULL;
	source->start = head.offset;
	if (head.offset > strlen(UTF8_MARK))
		source->packing = decompressor_new_deflate();
	source->is_json = json_is_chrome_trace(head);
	source_rewind(source);
	return source;
}

void
source_free(struct source *source)
{
	if (source->utf16)
		g_iconv_close(source->utf16);
	decompressor_free(source->packing);
	g_free(source);
}

void
source_rewind(struct source *source)
{
	source->offset = source->start;
	source->raw_at = source->raw;
	source->raw_left = 0;
	source->ended = source->damaged = false;
	source->json = source->json_at_start;
	if (source->packing)
		decompressor_reset(source->packing);
}

static size_t
read_raw(struct source *source, char *into, size_t size)
{
	if (source->input) {
		size = input_read(source->input, source->offset, into, size);
	} else {
		size = MIN(size, source->head.length - source->offset);
		memcpy(into, source->head.base + source->offset, size);
	}
	source->offset += size;
	return size;
}

/* Reads more of the input, and returns false if there is none. */
static bool
refill(struct source *source)
{
	source->raw_at = memmove(source->raw, source->raw_at, source->raw_left);

	const size_t got =
		read_raw(source, source->raw + source->raw_left, RAW_SIZE - source->raw_left);

	source->raw_left += got;
	return got != 0;
}

static size_t
convert(struct source *source, char *into, size_t size)
{
	size_t room = size;

	while (room == size) {
		if (g_iconv(source->utf16, &source->raw_at, &source->raw_left, &into, &room) ==
			    (size_t)-1 &&
		    errno == EILSEQ && room) { /* half of a surrogate pair */
			source->raw_at += 2;
			source->raw_left -= 2;
			*into = '?';
			room--;
		} else if (room == size && !refill(source)) {
			source->damaged = source->raw_left != 0;
			break;
		}
	}
	return size - room;
}

/* Whether all that is left may be a shell's prompt, which has no newline after it. */
static bool
ends_with_prompt(const struct source *source)
{
	return source->raw_left < MAX_PREAMBLE && !memchr(source->raw_at, '\n', source->raw_left) &&
	       g_utf8_validate_len(source->raw_at, source->raw_left, NULL);
}

/* Moves to the next dump's zlib stream. Anything else but padding or a prompt is damage. */
static enum progress
find_next_dump(struct source *source)
{
	while ((source->raw_left || refill(source)) &&
	       decompressor_is_padding((uint8_t)*source->raw_at)) {
		source->raw_at++;
		source->raw_left--;
	}
	if (!source->raw_left)
		return PROGRESS_END;
	if (source->raw_left < 2 * MAX_PREAMBLE)
		refill(source);
	if (ends_with_prompt(source))
		return PROGRESS_END;

	const size_t start = packed_start(cursor_over(source->raw_at, source->raw_left, false));

	source->raw_at += start;
	source->raw_left -= start;
	return start ? PROGRESS_MORE : PROGRESS_DAMAGED;
}

static size_t
unpack(struct source *source, char *into, size_t size)
{
	size_t done = 0;

	while (done < size && !source->ended) {
		if (!source->raw_left)
			refill(source);

		struct cursor raw = cursor_over(source->raw_at, source->raw_left, false);
		size_t made;
		enum progress progress =
			decompressor_step(source->packing, &raw, into + done, size - done, &made);

		source->raw_at += raw.offset;
		source->raw_left -= raw.offset;
		if (progress == PROGRESS_END)
			progress = find_next_dump(source);
		source->ended = progress != PROGRESS_MORE;
		source->damaged = source->ended && progress != PROGRESS_END;
		done += made;
	}
	return done;
}

/* No later rewind searches again, since what comes before the text may be most of the file. */
static void
find_json_text(struct source *source)
{
	while (source->json.stage == JSON_SEARCHING && refill(source)) {
		const size_t taken = json_search(&source->json, source->raw_at, source->raw_left);

		source->raw_at += taken;
		source->raw_left -= taken;
	}
	source->start = source->offset - source->raw_left;
	source->json_at_start = source->json;
}

static size_t
unescape(struct source *source, char *into, size_t size)
{
	size_t done = 0;

	if (source->json.stage == JSON_SEARCHING)
		find_json_text(source);
	while (source->json.stage == JSON_IN_TEXT && size - done >= sizeof(gunichar)) {
		struct cursor raw = cursor_over(source->raw_at, source->raw_left, false);

		done += json_unescape(&source->json, &raw, into + done, size - done);
		source->raw_at += raw.offset;
		source->raw_left -= raw.offset;
		if (!raw.offset && source->json.stage == JSON_IN_TEXT && !refill(source))
			break;
	}
	source->damaged = !done && source->json.stage != JSON_DONE && source->json.depth;
	return done;
}

size_t
source_read(struct source *source, char *into, size_t size)
{
	if (source->is_json)
		return unescape(source, into, size);
	if (source->utf16)
		return convert(source, into, size);
	return source->packing ? unpack(source, into, size) : read_raw(source, into, size);
}

bool
source_is_packed(const struct source *source)
{
	return source->packing != NULL;
}

bool
source_is_json(const struct source *source)
{
	return source->is_json;
}

bool
source_is_damaged(const struct source *source)
{
	return source->damaged;
}
