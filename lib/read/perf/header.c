/*
 * Reads what surrounds the records. Pipe mode has only the magic, and puts all else in records.
 *
 *	header | ids | attrs | records ... | table of features | features
 */
#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/read/perf/session.h"

#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define SECTION_SIZE 16
#define FEATURE_WORDS 4
#define FEATURE_HOSTNAME_BIT (1 << 3)

struct section {
	uint64_t offset, size;
};

static bool
is_version1(struct cursor head)
{
	return cursor_match(&head, "PERFFILE", MAGIC_SIZE) ||
	       cursor_match(&head, "ELIFFREP", MAGIC_SIZE);
}

bool
header_probe(struct cursor head, bool *big_endian)
{
	*big_endian = cursor_match(&head, "2ELIFREP", MAGIC_SIZE);
	return *big_endian || cursor_match(&head, "PERFILE2", MAGIC_SIZE) || is_version1(head);
}

static struct section
parse_section(struct cursor *c)
{
	const uint64_t offset = cursor_u64(c);

	return (struct section){ offset, cursor_u64(c) };
}

static bool
is_inside(struct section section, const struct data_file *file)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* Reads a section into memory that the caller frees. The cursor overruns if it is not all there. */
static void *
load(const struct perf_session *session, const struct data_file *file, struct section section,
     struct cursor *c)
{
	const bool sound = is_inside(section, file) && section.size <= MAX_METADATA_BYTES;
	const size_t size = sound ? section.size : 0;
	void *bytes = g_malloc(size + 1);

	*c = cursor_over(bytes, size, session->attrs.big_endian);
	c->overrun = !sound || data_file_read(file, section.offset, bytes, size) != size;
	return bytes;
}

static bool
read_attr(struct perf_session *session, const struct data_file *file, struct cursor entry,
	  uint64_t *id_bytes)
{
	struct attr *attr =
		attrs_add(&session->attrs, cursor_part(&entry, entry.length - SECTION_SIZE));
	const struct section section = parse_section(&entry);
	struct cursor ids;

	/* Sections that overlap could have the same bytes read without end. */
	if (!attr || section.size > file->size - *id_bytes)
		return false;
	*id_bytes += section.size;

	g_autofree void *bytes = load(session, file, section, &ids);

	while (cursor_left(&ids) >= sizeof(uint64_t))
		attrs_add_id(&session->attrs, attr, cursor_u64(&ids));
	return bytes && !ids.overrun;
}

static bool
read_attrs(struct perf_session *session, const struct data_file *file, struct section section,
	   uint64_t entry_size, GError **err)
{
	struct cursor entries;
	g_autofree void *bytes = load(session, file, section, &entries);
	uint64_t id_bytes = 0;

	if (!bytes || entry_size <= SECTION_SIZE || cursor_left(&entries) < entry_size)
		return fail(err, "%soffset %" PRIu64 ": the list of events is damaged or cut short",
			    file->prefix, MIN(section.offset, file->size));
	while (cursor_left(&entries) >= entry_size) {
		const uint64_t offset = section.offset + entries.offset;

		if (!read_attr(session, file, cursor_part(&entries, entry_size), &id_bytes))
			session_damage(session, file, offset,
				       "the description of an event is damaged");
	}
	return true;
}

/* The bitmap is of longs, whose size is not stored. perf always sets the host name's bit. */
static void
parse_feature_bits(struct cursor *c, uint64_t bits[FEATURE_WORDS])
{
	for (size_t i = 0; i < FEATURE_WORDS; i++)
		bits[i] = cursor_u64(c);
	if (c->big_endian && !(bits[0] & FEATURE_HOSTNAME_BIT) &&
	    bits[0] >> 32 & FEATURE_HOSTNAME_BIT)
		for (size_t i = 0; i < FEATURE_WORDS; i++)
			bits[i] = bits[i] >> 32 | bits[i] << 32;
}

/* Returns false if the file ends before the feature does. */
static bool
read_feature(struct perf_session *session, const struct data_file *file, unsigned feature,
	     uint64_t entry_offset)
{
	struct cursor entry, content;
	g_autofree void *entry_bytes =
		load(session, file, (struct section){ entry_offset, SECTION_SIZE }, &entry);
	const struct section section = parse_section(&entry);

	if (!entry_bytes || entry.overrun || !is_inside(section, file))
		return false;
	if (!metadata_wants_feature(feature))
		return true;

	g_autofree void *bytes = load(session, file, section, &content);

	if (!bytes || content.overrun || !metadata_parse_feature(session, feature, content))
		session_damage(session, file, section.offset,
			       "a section that describes the recording is damaged");
	return true;
}

static void
read_features(struct perf_session *session, const struct data_file *file, struct cursor *header,
	      uint64_t table)
{
	uint64_t bits[FEATURE_WORDS];
	bool whole = true;

	parse_feature_bits(header, bits);
	for (unsigned feature = 0; feature < 64 * FEATURE_WORDS; feature++) {
		if (bits[feature / 64] >> feature % 64 & 1) {
			whole &= read_feature(session, file, feature, table);
			table += SECTION_SIZE;
		}
	}
	if (!whole)
		session_damage(session, file, file->size,
			       "the file ends within the sections that describe the recording");
}

static bool
read_file_header(struct perf_session *session, const struct data_file *file, struct cursor *header,
		 uint64_t *begin, uint64_t *end, GError **err)
{
	const uint64_t attr_size = cursor_u64(header);
	const struct section attrs = parse_section(header), data = parse_section(header);

	parse_section(header); /* the names of events, in files from before 2013 */
	if (header->overrun)
		return fail(err, "%soffset %zu: the header is damaged or cut short", file->prefix,
			    header->offset);
	if (!read_attrs(session, file, attrs, attr_size, err))
		return false;

	session->cut = !data.size || !is_inside(data, file);
	*begin = MIN(data.offset, file->size);
	*end = session->cut ? file->size : data.offset + data.size;
	if (session->cut)
		session_damage(session, file, file->size,
			       data.size ? "the file is cut short"
					 : "perf was stopped before it finished the file");
	else
		read_features(session, file, header, *end);
	return true;
}

bool
header_read(struct perf_session *session, const struct data_file *file, uint64_t *begin,
	    uint64_t *end, GError **err)
{
	uint8_t bytes[FILE_HEADER_SIZE];
	struct cursor header =
		cursor_over(bytes, data_file_read(file, 0, bytes, sizeof(bytes)), false);

	if (is_version1(header))
		return fail(err, "a perf.data of version 1, from before Linux 3.4, is not read; "
				 "convert it with `perf script`");
	header_probe(header, &header.big_endian);
	attrs_init(&session->attrs, header.big_endian);
	session->attrs.user_stacks = &session->user_stacks;
	session->tracing->kernel.big_endian = header.big_endian;
	cursor_take(&header, MAGIC_SIZE);

	const uint64_t size = cursor_u64(&header);

	session->piped = size == PIPE_HEADER_SIZE;
	*begin = PIPE_HEADER_SIZE;
	*end = file->size;
	header.length = MAX(header.offset, MIN(header.length, size));
	return session->piped || read_file_header(session, file, &header, begin, end, err);
}
