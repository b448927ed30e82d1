/*
 * A statemap is JSON objects, one after another. It is cut into blocks between objects, and the
 * blocks are parsed side by side.
 *
 * Finding such a place needs no parse from the file's start. A string holds no raw newline, so
 * every line starts outside one; and a brace that opens an inner object follows a colon, a comma
 * or a bracket. Any other opening brace starts a record. Reading resumes there after damage too.
 */
#include "lib/read/statemap/records.h"

#include <yajl/yajl_parse.h>

#include "lib/base/cache.h"
#include "lib/base/pipeline.h"
#include "lib/base/put.h"
#include "lib/trace/batch.h"

#define BLOCK_BYTES (256 * 1024)
#define LOOK_AHEAD_BYTES 4096
#define MAX_RECORD_MIB 4
#define MAX_DEPTH 100
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum key {
	KEY_OTHER,
	KEY_TIME,
	KEY_ENTITY,
	KEY_STATE,
	KEY_TAG,
};

struct lane {
	_Alignas(CACHE_LINE) GString *text;
	uint64_t offset;     /* of the text */
	struct batch *names; /* only for its cache of them */
	struct record *records;
	size_t count, capacity;
	GString *others;
	struct faults faults;

	yajl_handle parser;
	size_t parsed_from;
	struct record record;
	unsigned depth, arrays; /* how many objects and arrays are open, and how many arrays */
	enum key key;
	size_t key_begin;    /* in `others` */
	const char *refusal; /* why a callback stopped the parser */
};

struct reading {
	struct input *input;
	uint64_t offset;
	bool (*take)(void *self, const struct record_block *);
	void *self;
	struct faults *faults;
	struct lane lanes[PIPELINE_MAX_WORKERS];
};

void
faults_add(struct faults *faults, uint64_t offset, const char *format, ...)
{
	va_list args;

	if (faults->count++ && faults->offset <= offset)
		return;
	g_free(faults->cause);
	va_start(args, format);
	faults->cause = g_strdup_vprintf(format, args);
	va_end(args);
	faults->offset = offset;
}

static uint64_t
whole_number_slowly(const char *text, size_t length)
{
	g_autofree char *copy = g_strndup(text, length);
	char *end;
	const long double value = strtold(copy, &end);

	return length && end == copy + length && value >= 0 && value < 0x1p63L ? (uint64_t)value
									       : NUMBER_BAD;
}

uint64_t
whole_number(const char *text, size_t length)
{
	uint64_t value = 0;
	bool plain = length > 0 && length <= 19;

	for (size_t i = 0; i < length; i++) {
		const unsigned digit = (unsigned)text[i] - '0';

		plain &= digit <= 9;
		value = value * 10 + digit;
	}
	return G_LIKELY(plain) ? value : whole_number_slowly(text, length);
}

bool
members_next(struct cursor *members, struct member *member)
{
	member->depth = cursor_u8(members);
	member->key = cursor_string(members);
	member->value = cursor_string(members);
	return !members->overrun;
}

const char *
members_find(struct cursor members, const char *key)
{
	for (struct member member; members_next(&members, &member);)
		if (member.depth == 1 && strcmp(member.key, key) == 0)
			return member.value;
	return NULL;
}

static void
keep_text(struct lane *lane, const char *text, size_t length)
{
	append_bytes(lane->others, text, strnlen(text, MIN(length, MAX_TEXT)));
	append_bytes(lane->others, "", 1);
}

static int
refuse(struct lane *lane, const char *why)
{
	lane->refusal = why;
	return false;
}

static int
on_value(void *self, const char *text, size_t length)
{
	struct lane *lane = self;

	if (G_UNLIKELY(!lane->depth))
		return refuse(lane, "a value outside any object");
	if (G_UNLIKELY(lane->arrays))
		return true;
	if (lane->key == KEY_TIME)
		lane->record.time = whole_number(text, length);
	else if (lane->key == KEY_ENTITY)
		lane->record.entity = batch_name(lane->names, text, length);
	else if (lane->key == KEY_STATE)
		lane->record.state = whole_number(text, length);
	else if (lane->key == KEY_TAG)
		lane->record.tag = batch_name(lane->names, text, length);
	else
		keep_text(lane, text, length);
	return true;
}

static int
on_string(void *self, const unsigned char *text, size_t length)
{
	return on_value(self, (const char *)text, length);
}

static int
on_boolean(void *self, int value)
{
	const char *text = value ? "true" : "false";

	return on_value(self, text, strlen(text));
}

static int
drop_member(void *self)
{
	struct lane *lane = self;

	if (!lane->depth)
		return refuse(lane, "a value outside any object");
	if (!lane->arrays && lane->key == KEY_OTHER)
		g_string_truncate(lane->others, lane->key_begin);
	return true;
}

static inline enum key
key_of(const unsigned char *text, size_t length)
{
#define KEY_IS(name) (length == sizeof(name) - 1 && memcmp(text, name, sizeof(name) - 1) == 0)
	if (KEY_IS("time"))
		return KEY_TIME;
	if (KEY_IS("entity"))
		return KEY_ENTITY;
	if (KEY_IS("state"))
		return KEY_STATE;
	return KEY_IS("tag") ? KEY_TAG : KEY_OTHER;
}

static int
on_key(void *self, const unsigned char *text, size_t length)
{
	struct lane *lane = self;

	lane->key = lane->depth == 1 ? key_of(text, length) : KEY_OTHER;
	if (G_UNLIKELY(lane->key == KEY_OTHER && !lane->arrays)) {
		lane->key_begin = lane->others->len;
		g_string_append_c(lane->others, (char)lane->depth);
		keep_text(lane, (const char *)text, length);
	}
	return true;
}

static int
go_deeper(struct lane *lane)
{
	return ++lane->depth <= MAX_DEPTH ||
	       refuse(lane, "objects and arrays nested over " G_STRINGIFY(MAX_DEPTH) " deep");
}

static int
on_object(void *self)
{
	struct lane *lane = self;

	if (G_UNLIKELY(lane->depth))
		return on_value(lane, "", 0) && go_deeper(lane);
	lane->record = (struct record){
		.offset = lane->offset + lane->parsed_from + yajl_get_bytes_consumed(lane->parser) -
			  1,
		.time = NUMBER_ABSENT,
		.state = NUMBER_ABSENT,
		.others_begin = (uint32_t)lane->others->len,
	};
	lane->depth = 1;
	return true;
}

static int
on_object_end(void *self)
{
	struct lane *lane = self;

	if (G_UNLIKELY(--lane->depth))
		return true;
	if (G_UNLIKELY(lane->count == lane->capacity)) {
		lane->capacity = MAX(lane->capacity * 2, 1024);
		lane->records = g_renew(struct record, lane->records, lane->capacity);
	}
	lane->record.others_end = (uint32_t)lane->others->len;
	lane->records[lane->count++] = lane->record;
	return true;
}

static int
on_array(void *self)
{
	struct lane *lane = self;

	if (!drop_member(lane))
		return false;
	lane->arrays++;
	return go_deeper(lane);
}

static int
on_array_end(void *self)
{
	struct lane *lane = self;

	lane->arrays--;
	lane->depth--;
	return true;
}

/* The first record that starts at `from` or later, or `length`. `line` is outside any string. */
static size_t
next_record(const char *text, size_t length, size_t line, size_t from)
{
	bool quoted = false;
	char before = ',';

	for (size_t at = line; at < length; at++) {
		const char c = text[at];

		if (c == '\n')
			quoted = false;
		else if (quoted && c == '\\')
			at++;
		else if (c == '"')
			quoted = !quoted;
		else if (!quoted && c == '{' && at >= from && before != ':' && before != ',' &&
			 before != '[')
			return at;
		if (!g_ascii_isspace(c))
			before = c;
	}
	return length;
}

static size_t
line_start(const char *text, size_t at)
{
	const char *newline = memrchr(text, '\n', at);

	return newline ? (size_t)(newline + 1 - text) : 0;
}

static bool
read_block(void *self, unsigned number)
{
	struct reading *reading = self;
	struct lane *lane = &reading->lanes[number];

	if (!lane->text) {
		lane->text = g_string_new(NULL);
		lane->others = g_string_new(NULL);
		lane->names = batch_new();
	}

	GString *text = lane->text;

	lane->offset = reading->offset;
	g_string_truncate(text, 0);
	for (size_t more = BLOCK_BYTES + LOOK_AHEAD_BYTES;; more = text->len) {
		char *to = put_room(text, more);
		const size_t got = input_read(reading->input, lane->offset + text->len, to, more);

		put_done(text, to + got);
		if (got < more)
			return false;

		const size_t end = next_record(text->str, text->len,
					       line_start(text->str, BLOCK_BYTES), BLOCK_BYTES);

		if (end < text->len || end > BLOCK_BYTES + (MAX_RECORD_MIB << 20)) {
			g_string_truncate(text, end);
			reading->offset += end;
			return true;
		}
	}
}

static void
add_parser_fault(struct lane *lane, uint64_t offset)
{
	if (lane->refusal) {
		faults_add(&lane->faults, offset, "%s", lane->refusal);
		return;
	}

	unsigned char *message = yajl_get_error(lane->parser, false, NULL, 0);
	const char *cause = strstr(g_strchomp((char *)message), "error: ");

	faults_add(&lane->faults, offset, "not JSON: %s",
		   cause ? cause + strlen("error: ") : (char *)message);
	yajl_free_error(lane->parser, message);
}

/* Gives the place to go on from. */
static size_t
parse_until_fault(struct lane *lane, size_t from)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = drop_member,
		.yajl_boolean = on_boolean,
		.yajl_number = on_value,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_object_end,
		.yajl_start_array = on_array,
		.yajl_end_array = on_array_end,
	};
	const char *text = lane->text->str;
	const size_t length = lane->text->len;
	size_t resume = length;

	lane->parser = yajl_alloc(&callbacks, NULL, lane);
	lane->parsed_from = from;
	lane->depth = lane->arrays = 0;
	lane->refusal = NULL;
	yajl_config(lane->parser, yajl_allow_multiple_values, true);
	yajl_config(lane->parser, yajl_dont_validate_strings, true);
	if (yajl_parse(lane->parser, (const unsigned char *)text + from, length - from) !=
	    yajl_status_ok) {
		const size_t stopped = from + MAX(yajl_get_bytes_consumed(lane->parser), 1) - 1;
		const size_t begin = lane->depth ? lane->record.offset - lane->offset : stopped;

		/* A record that lacks its end is found out only at the next one. */
		add_parser_fault(lane, lane->offset + (text[stopped] == '{' ? begin : stopped));
		resume = next_record(text, length, begin, MAX(stopped, begin + 1));
	} else if (lane->depth) {
		faults_add(&lane->faults, lane->record.offset,
			   length - (lane->record.offset - lane->offset) > MAX_RECORD_MIB << 20
				   ? "a record of over " G_STRINGIFY(MAX_RECORD_MIB) " MiB"
				   : "a record is cut short");
	}
	yajl_free(lane->parser);
	return resume;
}

static bool
parse_block(void *self, unsigned number)
{
	struct lane *lane = &((struct reading *)self)->lanes[number];

	lane->count = 0;
	g_string_truncate(lane->others, 0);
	for (size_t at = 0; at < lane->text->len;)
		at = parse_until_fault(lane, at);
	return true;
}

static bool
take_block(void *self, unsigned number)
{
	struct reading *reading = self;
	struct lane *lane = &reading->lanes[number];

	if (lane->faults.count) {
		faults_add(reading->faults, lane->faults.offset, "%s", lane->faults.cause);
		reading->faults->count += lane->faults.count - 1;
		lane->faults.count = 0;
	}
	return reading->take(reading->self, &(struct record_block){ lane->records, lane->count,
								    lane->others->str });
}

void
records_read(struct input *input, bool (*take)(void *self, const struct record_block *), void *self,
	     struct faults *faults)
{
	static const struct pipeline_stage stages[] = {
		{ true, read_block },
		{ false, parse_block },
		{ true, take_block },
	};
	struct reading reading = { .input = input, .take = take, .self = self, .faults = faults };
	size_t start = 0;

	records_start(input_head(input), &start);
	reading.offset = start;
	pipeline_run(stages, G_N_ELEMENTS(stages), &reading);
	for (struct lane *lane = reading.lanes; lane < reading.lanes + PIPELINE_MAX_WORKERS;
	     lane++) {
		if (!lane->text)
			continue;
		g_string_free(lane->text, TRUE);
		g_string_free(lane->others, TRUE);
		batch_free(lane->names);
		g_free(lane->records);
		g_free(lane->faults.cause);
	}
}

static bool
holds(struct cursor head, const char *text)
{
	return memmem(head.base + head.offset, cursor_left(&head), text, strlen(text));
}

bool
records_start(struct cursor head, size_t *offset)
{
	bool line_is_blank = true;

	cursor_match(&head, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK));
	for (uint8_t c; (c = cursor_u8(&head));) {
		if (c == '{' && line_is_blank) {
			*offset = head.offset - 1;
			return (holds(head, "\"states\"") && holds(head, "\"value\"")) ||
			       (holds(head, "\"entity\"") && holds(head, "\"state\""));
		}
		line_is_blank = c == '\n' || (line_is_blank && g_ascii_isspace(c));
	}
	return false;
}
