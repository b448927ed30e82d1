#include "lib/input/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <locale.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/ratio.h"

#define READ_SIZE (128 * 1024)
#define MAX_ARCHIVE_GIB 64
#define MAX_ARCHIVE_SIZE ((uint64_t)MAX_ARCHIVE_GIB << 30)
#define MAX_PATH_LENGTH 1024
#define TAR_MAGIC_OFFSET 257

bool
input_is_archive(const struct input *input)
{
	struct cursor head = input_head(input);

	if (cursor_match(&head, "PK\3\4", 4) || cursor_match(&head, "PK\5\6", 4))
		return true;
	cursor_take(&head, TAR_MAGIC_OFFSET);
	return cursor_match(&head, "ustar", 6) || cursor_match(&head, "ustar  ", 8);
}

struct unpacking {
	struct input *input;
	struct archive *archive;
	struct members *members;
	GHashTable *by_path;
	GError **fault;
	uint64_t read, unpacked, spooled;
	uint8_t in[READ_SIZE];
};

static la_ssize_t
feed(struct archive *archive G_GNUC_UNUSED, void *self, const void **bytes)
{
	struct unpacking *job = self;
	const size_t got = input_read(job->input, job->read, job->in, sizeof(job->in));

	job->read += got;
	*bytes = job->in;
	return (la_ssize_t)got;
}

/*
 * Returns the path without "", "." and ".." parts, or NULL if the entry is hidden, nameless or not
 * a regular file.
 */
static char *
label_of(struct archive_entry *entry)
{
	const char *path = archive_entry_pathname(entry);
	g_autoptr(GString) label = g_string_new(NULL);

	if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
		return NULL;

	g_autofree char *bounded = g_strndup(path ? path : "?", MAX_PATH_LENGTH);
	g_auto(GStrv) parts = g_strsplit_set(bounded, "/\\", -1);

	for (char **part = parts; *part; part++) {
		if (!(*part)[strspn(*part, ".")])
			continue;
		if (member_name_is_hidden(*part))
			return NULL;
		g_string_append_printf(label, "%s%s", label->len ? "/" : "", *part);
	}
	return label->len ? g_strdup(label->str) : NULL;
}

static void
set_fault(struct unpacking *job, const char *label)
{
	error_set(job->fault, ERROR_FAILED,
		  "offset %" PRId64 ": the archive is damaged or cut short%s%s",
		  (int64_t)archive_filter_bytes(job->archive, 0), label ? " in " : "",
		  label ? label : "");
}

static bool
check_size(const struct unpacking *job, uint64_t more, GError **err)
{
	return more <= MAX_ARCHIVE_SIZE - job->unpacked ||
	       fail(err, "the archive holds more than %d GiB; unpack the trace first",
		    MAX_ARCHIVE_GIB);
}

/* Checks the limits on size before `more` bytes are really unpacked. */
static bool
check_growth(const struct unpacking *job, uint64_t more, GError **err)
{
	return check_size(job, more, err) &&
	       (within_ratio(job->read, job->unpacked + more, RATIO_GRACE) ||
		fail(err, "the archive " OVER_RATIO "; unpack the trace first"));
}

/* A file that was added to an archive again replaces the earlier one. */
static void
keep(struct unpacking *job, const char *label, uint64_t offset)
{
	struct member_file *member = g_hash_table_lookup(job->by_path, label);

	if (!member) {
		member = members_add(job->members, label, 0);
		g_hash_table_insert(job->by_path, member->path, member);
	}
	member->offset = offset;
	member->size = job->spooled - offset;
}

/* Appends a block at `offset`. It first writes zeros for any hole in a sparse file. */
static bool
append_block(struct unpacking *job, uint64_t offset, const void *bytes, size_t size, GError **err)
{
	static const uint8_t zeros[4096];
	const uint64_t hole = offset > job->spooled ? offset - job->spooled : 0;

	if (!check_size(job, hole, err) || !check_growth(job, hole + size, err))
		return false;
	job->unpacked += hole;
	job->spooled += hole + size;
	for (uint64_t done = 0; done < hole; done += sizeof(zeros))
		if (!scratch_write(job->members->scratch_fd, zeros, MIN(sizeof(zeros), hole - done),
				   err))
			return false;
	return scratch_write(job->members->scratch_fd, bytes, size, err);
}

/*
 * Unpacks by blocks, since archive_read_data() withholds what it has read if the file is truncated.
 */
static bool
unpack_member(struct unpacking *job, struct archive_entry *entry, GError **err)
{
	g_autofree char *label = label_of(entry);
	const uint64_t start = job->spooled;
	const void *block;
	size_t size;
	la_int64_t at;
	int status;

	if (archive_entry_is_encrypted(entry))
		return fail(err, "the archive is encrypted; unpack it first");
	if (!check_size(job, (uint64_t)archive_entry_size(entry), err))
		return false;
	while ((status = archive_read_data_block(job->archive, &block, &size, &at)) == ARCHIVE_OK) {
		if (!check_growth(job, size, err) ||
		    (label && !append_block(job, start + (uint64_t)at, block, size, err)))
			return false;
		job->unpacked += size;
	}
	if (status != ARCHIVE_EOF)
		set_fault(job, label);
	else if (label &&
		 !append_block(job, start + (uint64_t)archive_entry_size(entry), "", 0, err))
		return false;
	if (label)
		keep(job, label, start);
	return true;
}

static bool
unpack_all(struct unpacking *job, GError **err)
{
	int status = archive_read_open(job->archive, job, NULL, feed, NULL);
	struct archive_entry *entry;

	for (size_t count = 0; status >= ARCHIVE_WARN; count++) {
		status = archive_read_next_header(job->archive, &entry);
		if (status == ARCHIVE_EOF)
			return true;
		if (count == MAX_MEMBERS)
			return fail(err, "the archive holds more than %d files", MAX_MEMBERS);
		if (status == ARCHIVE_RETRY) /* a tar's header is damaged */
			break;
		if (status >= ARCHIVE_WARN && !unpack_member(job, entry, err))
			return false;
	}
	set_fault(job, NULL);
	return true;
}

struct members *
members_of_archive(struct input *input, GError **fault, GError **err)
{
	g_autoptr(Members) members = members_new();

	if ((members->scratch_fd = scratch_open(err)) < 0)
		return NULL;

	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree struct unpacking *job = g_new0(struct unpacking, 1);
	/* libarchive gives no path that it cannot spell in the locale. */
	const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	const locale_t before = uselocale(utf8);

	job->input = input;
	job->archive = archive_read_new();
	job->members = members;
	job->by_path = by_path;
	job->fault = fault;
	archive_read_support_format_tar(job->archive);
	archive_read_support_format_zip_streamable(job->archive);
	input_stop_keeping(input);

	const bool ok = unpack_all(job, err);

	archive_read_free(job->archive);
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	members_sort(members);
	return ok ? g_steal_pointer(&members) : NULL;
}
