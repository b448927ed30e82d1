#include "lib/read/ctf/session.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/base/cursor.h"
#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/input/find_trace.h"

#define PACKET_MAGIC 0xc1fc1fc1
/* LTTng's packet header: the magic, the trace's UUID, and the stream's class and number. */
#define HEADER_SIZE 32
#define SEARCH_SIZE (64 * 1024)
#define MAX_METADATA_MIB 16
#define METADATA_MAGIC 0x75d11d57
#define METADATA_SIZES_OFFSET 24 /* of the content and of the packet, in bits */
#define METADATA_MAJOR_OFFSET 35
#define METADATA_HEADER_SIZE 37
#define JSON_SEPARATOR 0x1e /* starts each fragment of CTF 2's metadata */
#define SIGNATURE "/* CTF 1.8"
#define INDEX_MAGIC 0xc1f1dcc1
#define INDEX_HEADER_SIZE 16

/* Reads from a member, and fills with zeros whatever lies past its end. */
static bool
read_member(const struct members *members, const struct member_file *member, uint64_t offset,
	    void *into, size_t size, GError **err)
{
	const int fd = member_open(members, member);
	const size_t there = offset < member->size ? MIN(size, member->size - offset) : 0;

	memset(into, 0, size);

	const bool ok = (fd >= 0 && file_read_at(fd, member->offset + offset, into, there) >= 0) ||
			fail(err, "%s: %s", member->path, g_strerror(errno));

	if (fd >= 0)
		close(fd);
	return ok;
}

static bool
is_magic(const uint8_t *bytes)
{
	return load_u32(bytes, false) == PACKET_MAGIC || load_u32(bytes, true) == PACKET_MAGIC;
}

static bool
mentions(const struct members *members, const struct member_file *member, const char *word)
{
	g_autofree char *text = g_malloc(member->size);

	return read_member(members, member, 0, text, member->size, NULL) &&
	       memmem(text, member->size, word, strlen(word));
}

/* Metadata is plain text, or text in packets. The library loops on one that is cut short. */
static bool
check_metadata(const struct members *members, const struct member_file *metadata,
	       struct ctf_trace *trace, GError **err)
{
	uint8_t head[METADATA_HEADER_SIZE];

	if (metadata->size >> 20 >= MAX_METADATA_MIB)
		return fail(err, "%s: it is larger than %d MiB", metadata->path, MAX_METADATA_MIB);
	for (uint64_t offset = 0; offset < metadata->size;) {
		if (!read_member(members, metadata, offset, head, sizeof(head), err))
			return false;

		const bool big_endian = load_u32(head, true) == METADATA_MAGIC;
		const bool is_packet = load_u32(head, big_endian) == METADATA_MAGIC;
		const uint32_t content = load_u32(head + METADATA_SIZES_OFFSET, big_endian) / 8;
		const uint32_t size = load_u32(head + METADATA_SIZES_OFFSET + 4, big_endian) / 8;

		if (!offset && metadata == trace->metadata) {
			trace->is_ctf2 = is_packet ? head[METADATA_MAJOR_OFFSET] == 2
						   : head[0] == JSON_SEPARATOR;
			trace->lacks_packet_times = !is_packet && !trace->is_ctf2 &&
						    !mentions(members, metadata, "timestamp_begin");
			trace->lacks_signature = !is_packet && !trace->is_ctf2 &&
						 memcmp(head, SIGNATURE, strlen(SIGNATURE)) != 0;
		}
		if (!offset && !is_packet)
			return true;
		if (!is_packet || content < sizeof(head) ||
		    content > MIN(size, metadata->size - offset))
			return fail(err,
				    "%s: offset %" PRIu64
				    ": the CTF metadata is damaged or cut short",
				    metadata->path, offset);
		offset += size;
	}
	return true;
}

/* An entry of an index starts with its packet's offset, and its size in bits. */
static bool
is_shorter_than_index(const struct members *members, const struct member_file *stream)
{
	g_autofree char *name = g_strdup_printf("index/%s.idx", member_name(stream));
	const struct member_file *index = members_beside(members, stream, name);
	uint8_t bytes[INDEX_HEADER_SIZE];

	if (!index || index->size < sizeof(bytes) ||
	    !read_member(members, index, 0, bytes, sizeof(bytes), NULL))
		return false;

	const uint32_t entry = load_u32(bytes + 12, true);

	if (load_u32(bytes, true) != INDEX_MAGIC || entry < sizeof(bytes) ||
	    index->size - sizeof(bytes) < entry || (index->size - sizeof(bytes)) % entry ||
	    !read_member(members, index, index->size - entry, bytes, sizeof(bytes), NULL))
		return false;
	return load_u64(bytes, true) >= stream->size;
}

struct classifier {
	struct session *session;
	GHashTable *traces;	  /* by domain */
	GHashTable *streams;	  /* the number of each, by its trace and header */
	GArray *unlikely_streams; /* files that do not look like streams */
};

static struct ctf_trace *
trace_of(struct classifier *classifier, const struct member_file *metadata)
{
	g_autofree char *domain = lttng_domain_of(metadata);
	struct ctf_trace *trace = g_hash_table_lookup(classifier->traces, domain);

	if (!trace) {
		trace = g_new0(struct ctf_trace, 1);
		trace->user_space = g_str_has_prefix(domain, "ust/");
		g_ptr_array_add(classifier->session->traces, trace);
		g_hash_table_insert(classifier->traces, g_steal_pointer(&domain), trace);
	}
	if (!trace->metadata || metadata->size > trace->metadata->size)
		trace->metadata = metadata;
	return trace;
}

static uint32_t
stream_number(struct classifier *classifier, const struct stream_file *file, const uint8_t *header)
{
	g_autofree char *encoded = g_base64_encode(header, HEADER_SIZE);
	g_autofree char *key = g_strdup_printf("%p %s", (const void *)file->trace,
					       is_magic(header) ? encoded : file->member->path);
	void *next = GUINT_TO_POINTER(g_hash_table_size(classifier->streams));

	if (!g_hash_table_contains(classifier->streams, key))
		g_hash_table_insert(classifier->streams, g_strdup(key), next);
	return GPOINTER_TO_UINT(g_hash_table_lookup(classifier->streams, key));
}

/* Tracers end a stream's name with a number, which identifies it even if its magic is damaged. */
static bool
classify_file(struct classifier *classifier, const struct member_file *member, GError **err)
{
	const struct members *members = classifier->session->members;
	const struct member_file *metadata = members_beside(members, member, "metadata");
	uint8_t header[HEADER_SIZE];

	if (!metadata)
		return true;

	struct ctf_trace *trace = trace_of(classifier, metadata);
	struct stream_file file = { .member = member, .trace = trace };

	if (member == metadata)
		return check_metadata(members, metadata, trace, err);
	if (!read_member(members, member, 0, header, sizeof(header), err))
		return false;
	file.stream = stream_number(classifier, &file, header);
	file.cut = is_shorter_than_index(members, member);
	if (is_magic(header) || g_ascii_isdigit(member->path[strlen(member->path) - 1]))
		g_array_append_val(classifier->session->files, file);
	else
		g_array_append_val(classifier->unlikely_streams, file);
	return true;
}

static int
compare_files(const void *left, const void *right)
{
	const struct stream_file *a = left, *b = right;
	const int by_trace = strcmp(a->trace->metadata->path, b->trace->metadata->path);

	return by_trace ? by_trace : (a->stream > b->stream) - (a->stream < b->stream);
}

bool
session_init(struct session *session, const struct members *members, GError **err)
{
	g_autoptr(GHashTable) traces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) streams =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) unlikely_streams = g_array_new(FALSE, FALSE, sizeof(struct stream_file));
	struct classifier classifier = { session, traces, streams, unlikely_streams };

	session->members = members;
	session->traces = g_ptr_array_new_with_free_func(g_free);
	session->files = g_array_new(FALSE, FALSE, sizeof(struct stream_file));
	for (size_t i = 0; i < members->list->len; i++)
		if (!classify_file(&classifier, members_at(members, i), err))
			return false;
	if (!session->files->len) /* CTF does not insist on the magic */
		g_array_append_vals(session->files, unlikely_streams->data, unlikely_streams->len);
	g_array_sort(session->files, compare_files);
	return session->files->len || fail(err, "a CTF trace with metadata, but no streams");
}

void
session_clear(struct session *session)
{
	g_clear_pointer(&session->traces, g_ptr_array_unref);
	g_clear_pointer(&session->files, g_array_unref);
}

/* Finds the first packet that starts in a range, or the last one if `backwards`. */
static bool
search(const struct session *session, struct packet_range range, bool backwards, uint64_t *at)
{
	g_autofree uint8_t *bytes = g_malloc(SEARCH_SIZE + sizeof(uint32_t));

	for (uint64_t done = 0; range.begin + done < range.end; done += SEARCH_SIZE) {
		const size_t size = MIN(SEARCH_SIZE, range.end - range.begin - done);
		const uint64_t from = backwards ? range.end - done - size : range.begin + done;

		if (!read_member(session->members, range.file->member, from, bytes,
				 size + sizeof(uint32_t), NULL))
			return false;
		for (size_t i = 0; i < size; i++) {
			*at = from + (backwards ? size - 1 - i : i);
			if (is_magic(bytes + (*at - from)))
				return true;
		}
	}
	return false;
}

bool
find_packet_start(const struct session *session, struct packet_range range, bool last, uint64_t *at)
{
	const uint64_t begin = range.begin + sizeof(uint32_t);
	const uint64_t middle =
		last ? range.end : MAX(begin, range.begin + (range.end - range.begin) / 2);

	return search(session, (struct packet_range){ range.file, begin, MIN(middle, range.end) },
		      true, at) ||
	       search(session, (struct packet_range){ range.file, middle, range.end }, false, at);
}
