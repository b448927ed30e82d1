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
#include "lib/base/text.h"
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

struct json_worker {
	_Alignas(CACHE_LINE) GString *text;
	uint64_t offset;     /* of the text */
	struct batch *names; /* used only for its cache of names */
	struct json_record *records;
	size_t count, capacity;
	GString *others;
	struct faults faults;

	yajl_handle parser;
	size_t parsed_from;
	struct json_record record;
	unsigned depth, arrays; /* how many objects and arrays are open, and how many arrays */
	enum key key;
	size_t key_begin;    /* in `others` */
	const char *refusal; /* why a callback stopped the parser */
};

struct json_reader {
	struct input *input;
	uint64_t offset;
	bool (*on_block)(void *self, const struct record_block *);
	void *self;
	struct faults *faults;
	struct json_worker workers[PIPELINE_MAX_WORKERS];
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
whole_number_slow(const char *text, size_t length)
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
	return G_LIKELY(plain) ? value : whole_number_slow(text, length);
}

bool
json_member_next(struct cursor *members, struct json_member *member)
{
	member->depth = cursor_u8(members);
	member->key = cursor_string(members);
	member->value = cursor_string(members);
	return !members->overrun;
}

const char *
json_member_find(struct cursor members, const char *key)
{
	for (struct json_member member; json_member_next(&members, &member);)
		if (member.depth == 1 && strcmp(member.key, key) == 0)
			return member.value;
	return NULL;
}

static void
keep_text(struct json_worker *worker, const char *text, size_t length)
{
	append_bytes(worker->others, text, strnlen(text, MIN(length, MAX_TEXT)));
	append_bytes(worker->others, "", 1);
}

static int
refuse(struct json_worker *worker, const char *why)
{
	worker->refusal = why;
	return false;
}

static int
on_value(void *self, const char *text, size_t length)
{
	struct json_worker *worker = self;

	if (G_UNLIKELY(!worker->depth))
		return refuse(worker, "a value outside any object");
	if (G_UNLIKELY(worker->arrays))
		return true;
	if (worker->key == KEY_TIME)
		worker->record.time = whole_number(text, length);
	else if (worker->key == KEY_ENTITY)
		worker->record.entity = batch_name(worker->names, text, length);
	else if (worker->key == KEY_STATE)
		worker->record.state = whole_number(text, length);
	else if (worker->key == KEY_TAG)
		worker->record.tag = batch_name(worker->names, text, length);
	else
		keep_text(worker, text, length);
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
	struct json_worker *worker = self;

	if (!worker->depth)
		return refuse(worker, "a value outside any object");
	if (!worker->arrays && worker->key == KEY_OTHER)
		g_string_truncate(worker->others, worker->key_begin);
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
	struct json_worker *worker = self;

	worker->key = worker->depth == 1 ? key_of(text, length) : KEY_OTHER;
	if (G_UNLIKELY(worker->key == KEY_OTHER && !worker->arrays)) {
		worker->key_begin = worker->others->len;
		g_string_append_c(worker->others, (char)worker->depth);
		keep_text(worker, (const char *)text, length);
	}
	return true;
}

static int
go_deeper(struct json_worker *worker)
{
	return ++worker->depth <= MAX_DEPTH ||
	       refuse(worker, "objects and arrays nested over " G_STRINGIFY(MAX_DEPTH) " deep");
}

static int
on_object(void *self)
{
	struct json_worker *worker = self;

	if (G_UNLIKELY(worker->depth))
		return on_value(worker, "", 0) && go_deeper(worker);
	worker->record = (struct json_record){
		.offset = worker->offset + worker->parsed_from +
			  yajl_get_bytes_consumed(worker->parser) - 1,
		.time = NUMBER_ABSENT,
		.state = NUMBER_ABSENT,
		.others_begin = (uint32_t)worker->others->len,
	};
	worker->depth = 1;
	return true;
}

static int
on_object_end(void *self)
{
	struct json_worker *worker = self;

	if (G_UNLIKELY(--worker->depth))
		return true;
	if (G_UNLIKELY(worker->count == worker->capacity)) {
		worker->capacity = MAX(worker->capacity * 2, 1024);
		worker->records = g_renew(struct json_record, worker->records, worker->capacity);
	}
	worker->record.others_end = (uint32_t)worker->others->len;
	worker->records[worker->count++] = worker->record;
	return true;
}

static int
on_array(void *self)
{
	struct json_worker *worker = self;

	if (!drop_member(worker))
		return false;
	worker->arrays++;
	return go_deeper(worker);
}

static int
on_array_end(void *self)
{
	struct json_worker *worker = self;

	worker->arrays--;
	worker->depth--;
	return true;
}

/* Finds the first record from `from` on, or else `length`. `line` is outside any string. */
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
	const char *newline = find_last_byte(text, '\n', at);

	return newline ? (size_t)(newline + 1 - text) : 0;
}

static bool
read_block(void *self, unsigned number)
{
	struct json_reader *reader = self;
	struct json_worker *worker = &reader->workers[number];

	if (!worker->text) {
		worker->text = g_string_new(NULL);
		worker->others = g_string_new(NULL);
		worker->names = batch_new();
	}

	GString *text = worker->text;

	worker->offset = reader->offset;
	g_string_truncate(text, 0);
	for (size_t more = BLOCK_BYTES + LOOK_AHEAD_BYTES;; more = text->len) {
		char *to = put_room(text, more);
		const size_t got = input_read(reader->input, worker->offset + text->len, to, more);

		put_done(text, to + got);
		if (got < more)
			return false;

		const size_t end = next_record(text->str, text->len,
					       line_start(text->str, BLOCK_BYTES), BLOCK_BYTES);

		if (end < text->len || end > BLOCK_BYTES + (MAX_RECORD_MIB << 20)) {
			g_string_truncate(text, end);
			reader->offset += end;
			return true;
		}
	}
}

static void
add_parser_fault(struct json_worker *worker, uint64_t offset)
{
	if (worker->refusal) {
		faults_add(&worker->faults, offset, "%s", worker->refusal);
		return;
	}

	unsigned char *message = yajl_get_error(worker->parser, false, NULL, 0);
	const char *cause = strstr(g_strchomp((char *)message), "error: ");

	faults_add(&worker->faults, offset, "not JSON: %s",
		   cause ? cause + strlen("error: ") : (char *)message);
	yajl_free_error(worker->parser, message);
}

/* Parses records up to the first fault, and returns the offset at which to resume. */
static size_t
parse_until_fault(struct json_worker *worker, size_t from)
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
	const char *text = worker->text->str;
	const size_t length = worker->text->len;
	size_t resume = length;

	worker->parser = yajl_alloc(&callbacks, NULL, worker);
	worker->parsed_from = from;
	worker->depth = worker->arrays = 0;
	worker->refusal = NULL;
	yajl_config(worker->parser, yajl_allow_multiple_values, true);
	yajl_config(worker->parser, yajl_dont_validate_strings, true);
	if (yajl_parse(worker->parser, (const unsigned char *)text + from, length - from) !=
	    yajl_status_ok) {
		const size_t stopped = from + MAX(yajl_get_bytes_consumed(worker->parser), 1) - 1;
		const size_t begin =
			worker->depth ? worker->record.offset - worker->offset : stopped;

		/* A record that lacks its end is found out only at the next one. */
		add_parser_fault(worker, worker->offset + (text[stopped] == '{' ? begin : stopped));
		resume = next_record(text, length, begin, MAX(stopped, begin + 1));
	} else if (worker->depth) {
		faults_add(&worker->faults, worker->record.offset,
			   length - (worker->record.offset - worker->offset) > MAX_RECORD_MIB << 20
				   ? "a record of over " G_STRINGIFY(MAX_RECORD_MIB) " MiB"
				   : "a record is cut short");
	}
	yajl_free(worker->parser);
	return resume;
}

static bool
parse_block(void *self, unsigned number)
{
	struct json_worker *worker = &((struct json_reader *)self)->workers[number];

	worker->count = 0;
	g_string_truncate(worker->others, 0);
	for (size_t at = 0; at < worker->text->len;)
		at = parse_until_fault(worker, at);
	return true;
}

static bool
handle_block(void *self, unsigned number)
{
	struct json_reader *reader = self;
	struct json_worker *worker = &reader->workers[number];

	if (worker->faults.count) {
		faults_add(reader->faults, worker->faults.offset, "%s", worker->faults.cause);
		reader->faults->count += worker->faults.count - 1;
		worker->faults.count = 0;
	}
	return reader->on_block(
		reader->self,
		&(struct record_block){ worker->records, worker->count, worker->others->str });
}

void
records_read(struct input *input, bool (*on_block)(void *self, const struct record_block *),
	     void *self, struct faults *faults)
{
	static const struct pipeline_stage stages[] = {
		{ true, read_block },
		{ false, parse_block },
		{ true, handle_block },
	};
	struct json_reader reader = {
		.input = input, .on_block = on_block, .self = self, .faults = faults
	};
	size_t start = 0;

	records_start(input_head(input), &start);
	reader.offset = start;
	pipeline_run(stages, G_N_ELEMENTS(stages), &reader);
	for (struct json_worker *worker = reader.workers;
	     worker < reader.workers + PIPELINE_MAX_WORKERS; worker++) {
		if (!worker->text)
			continue;
		g_string_free(worker->text, TRUE);
		g_string_free(worker->others, TRUE);
		batch_free(worker->names);
		g_free(worker->records);
		g_free(worker->faults.cause);
	}
}

static bool
contains(struct cursor head, const char *text)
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
			return (contains(head, "\"states\"") && contains(head, "\"value\"")) ||
			       (contains(head, "\"entity\"") && contains(head, "\"state\""));
		}
		line_is_blank = c == '\n' || (line_is_blank && g_ascii_isspace(c));
	}
	return false;
}
