/*
 * The frame around the records. In pipe mode there is only the magic, and all else is in records.
 *
 *	header | ids | attrs | records ... | table of features | features
 */
#include <inttypes.h>

#include "lib/base/error.h"
#include "lib/read/perf/recording.h"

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
take_section(struct cursor *c)
{
	const uint64_t offset = cursor_u64(c);

	return (struct section){ offset, cursor_u64(c) };
}

static bool
is_inside(struct section section, const struct volume *volume)
{
	return section.offset <= volume->size && section.size <= volume->size - section.offset;
}

/* The cursor has overrun if the section is not all there. Free what is returned. */
static void *
load(const struct recording *recording, const struct volume *volume, struct section section,
     struct cursor *c)
{
	const bool sound = is_inside(section, volume) && section.size <= MAX_METADATA_BYTES;
	const size_t size = sound ? section.size : 0;
	void *bytes = g_malloc(size + 1);

	*c = cursor_over(bytes, size, recording->attrs.big_endian);
	c->overrun = !sound || volume_read(volume, section.offset, bytes, size) != size;
	return bytes;
}

static bool
read_attr(struct recording *recording, const struct volume *volume, struct cursor entry,
	  uint64_t *id_bytes)
{
	struct attr *attr =
		attrs_add(&recording->attrs, cursor_part(&entry, entry.length - SECTION_SIZE));
	const struct section section = take_section(&entry);
	struct cursor ids;

	/* Sections that overlap could have the same bytes read without end. */
	if (!attr || section.size > volume->size - *id_bytes)
		return false;
	*id_bytes += section.size;

	g_autofree void *bytes = load(recording, volume, section, &ids);

	while (cursor_left(&ids) >= sizeof(uint64_t))
		attrs_add_id(&recording->attrs, attr, cursor_u64(&ids));
	return bytes && !ids.overrun;
}

static bool
read_attrs(struct recording *recording, const struct volume *volume, struct section section,
	   uint64_t entry_size, GError **err)
{
	struct cursor entries;
	g_autofree void *bytes = load(recording, volume, section, &entries);
	uint64_t id_bytes = 0;

	if (!bytes || entry_size <= SECTION_SIZE || cursor_left(&entries) < entry_size)
		return fail(err, "%soffset %" PRIu64 ": the list of events is damaged or cut short",
			    volume->place, MIN(section.offset, volume->size));
	while (cursor_left(&entries) >= entry_size) {
		const uint64_t offset = section.offset + entries.offset;

		if (!read_attr(recording, volume, cursor_part(&entries, entry_size), &id_bytes))
			recording_damage(recording, volume, offset,
					 "the description of an event is damaged");
	}
	return true;
}

/* The bitmap is of longs, whose size is not stored. perf always sets the host name's bit. */
static void
take_feature_bits(struct cursor *c, uint64_t bits[FEATURE_WORDS])
{
	for (size_t i = 0; i < FEATURE_WORDS; i++)
		bits[i] = cursor_u64(c);
	if (c->big_endian && !(bits[0] & FEATURE_HOSTNAME_BIT) &&
	    bits[0] >> 32 & FEATURE_HOSTNAME_BIT)
		for (size_t i = 0; i < FEATURE_WORDS; i++)
			bits[i] = bits[i] >> 32 | bits[i] << 32;
}

/* False if the file ends before the feature does. */
static bool
read_feature(struct recording *recording, const struct volume *volume, unsigned feature,
	     uint64_t entry_offset)
{
	struct cursor entry, content;
	g_autofree void *entry_bytes =
		load(recording, volume, (struct section){ entry_offset, SECTION_SIZE }, &entry);
	const struct section section = take_section(&entry);

	if (!entry_bytes || entry.overrun || !is_inside(section, volume))
		return false;
	if (!metadata_wants_feature(feature))
		return true;

	g_autofree void *bytes = load(recording, volume, section, &content);

	if (!bytes || content.overrun || !metadata_take_feature(recording, feature, content))
		recording_damage(recording, volume, section.offset,
				 "a section that describes the recording is damaged");
	return true;
}

static void
read_features(struct recording *recording, const struct volume *volume, struct cursor *header,
	      uint64_t table)
{
	uint64_t bits[FEATURE_WORDS];
	bool whole = true;

	take_feature_bits(header, bits);
	for (unsigned feature = 0; feature < 64 * FEATURE_WORDS; feature++) {
		if (bits[feature / 64] >> feature % 64 & 1) {
			whole &= read_feature(recording, volume, feature, table);
			table += SECTION_SIZE;
		}
	}
	if (!whole)
		recording_damage(recording, volume, volume->size,
				 "the file ends within the sections that describe the recording");
}

static bool
read_file_header(struct recording *recording, const struct volume *volume, struct cursor *header,
		 uint64_t *begin, uint64_t *end, GError **err)
{
	const uint64_t attr_size = cursor_u64(header);
	const struct section attrs = take_section(header), data = take_section(header);

	take_section(header); /* the names of events, in files from before 2013 */
	if (header->overrun)
		return fail(err, "%soffset %zu: the header is damaged or cut short", volume->place,
			    header->offset);
	if (!read_attrs(recording, volume, attrs, attr_size, err))
		return false;

	recording->cut = !data.size || !is_inside(data, volume);
	*begin = MIN(data.offset, volume->size);
	*end = recording->cut ? volume->size : data.offset + data.size;
	if (recording->cut)
		recording_damage(recording, volume, volume->size,
				 data.size ? "the file is cut short"
					   : "perf was stopped before it finished the file");
	else
		read_features(recording, volume, header, *end);
	return true;
}

bool
header_read(struct recording *recording, const struct volume *volume, uint64_t *begin,
	    uint64_t *end, GError **err)
{
	uint8_t bytes[FILE_HEADER_SIZE];
	struct cursor header =
		cursor_over(bytes, volume_read(volume, 0, bytes, sizeof(bytes)), false);

	if (is_version1(header))
		return fail(err, "a perf.data of version 1, from before Linux 3.4, is not read; "
				 "convert it with `perf script`");
	header_probe(header, &header.big_endian);
	attrs_init(&recording->attrs, header.big_endian);
	recording->tracing->kernel.big_endian = header.big_endian;
	cursor_take(&header, MAGIC_SIZE);

	const uint64_t size = cursor_u64(&header);

	recording->piped = size == PIPE_HEADER_SIZE;
	*begin = PIPE_HEADER_SIZE;
	*end = volume->size;
	header.length = MAX(header.offset, MIN(header.length, size));
	return recording->piped || read_file_header(recording, volume, &header, begin, end, err);
}
