#include "lib/trace/members.h"

#include <archive.h>
#include <archive_entry.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/ratio.h"
#include "lib/trace/input.h"

#define PIECE_SIZE (128 * 1024)
#define MAX_ARCHIVE_SIZE ((uint64_t)MAX_ARCHIVE_GIB << 30)
#define MAX_PATH_LENGTH 1024
#define TAR_MAGIC_OFFSET 257

static void
member_free(void *self)
{
	struct member_file *member = self;

	g_free(member->path);
	g_free(member);
}

static struct members *
members_new(void)
{
	struct members *members = g_new0(struct members, 1);

	members->list = g_ptr_array_new_with_free_func(member_free);
	members->spool = -1;
	return members;
}

void
members_free(struct members *members)
{
	g_ptr_array_unref(members->list);
	if (members->spool >= 0)
		close(members->spool);
	free(members->root);
	g_free(members);
}

static struct member_file *
add_member(struct members *members, const char *path, uint64_t offset, uint64_t size)
{
	const struct member_file member = { g_strdup(path), offset, size };
	struct member_file *added = g_memdup2(&member, sizeof(member));

	g_ptr_array_add(members->list, added);
	return added;
}

static int
compare_members(const void *a, const void *b)
{
	return strcmp((*(struct member_file *const *)a)->path,
		      (*(struct member_file *const *)b)->path);
}

/* Such as .git and .DS_Store, and the copies of each file's attributes that macOS packs. */
static bool
is_hidden(const char *name)
{
	return name[0] == '.' || strcmp(name, "__MACOSX") == 0;
}

struct walk {
	struct members *members;
	GQueue folders; /* still to be listed, as "" or "a/b/" */
	GHashTable *visited;
	size_t entries;
};

static void
visit(struct walk *walk, const char *path, const struct stat *file)
{
	if (S_ISREG(file->st_mode))
		add_member(walk->members, path, 0, (uint64_t)file->st_size);
	else if (S_ISDIR(file->st_mode) &&
		 g_hash_table_add(walk->visited, g_strdup_printf("%ju %ju", (uintmax_t)file->st_dev,
								 (uintmax_t)file->st_ino)))
		g_queue_push_tail(&walk->folders, g_strconcat(path, *path ? "/" : "", NULL));
}

static bool
list_folder(struct walk *walk, const char *folder, GError **err)
{
	g_autofree char *real = g_build_filename(walk->members->root, folder, NULL);
	DIR *listing = opendir(real);

	if (!listing && strcmp(folder, "lost+found/") == 0)
		return true;
	if (!listing)
		return fail(err, "%s: %s", folder, g_strerror(errno));
	for (const struct dirent *entry; (entry = readdir(listing));) {
		g_autofree char *path = g_strconcat(folder, entry->d_name, NULL);
		struct stat file;

		if (is_hidden(entry->d_name))
			continue;
		if (++walk->entries > MAX_MEMBERS)
			break;
		if (fstatat(dirfd(listing), entry->d_name, &file, 0) == 0)
			visit(walk, path, &file);
	}
	closedir(listing);
	return walk->entries <= MAX_MEMBERS ||
	       fail(err, "it holds more than %d files; name the trace itself", MAX_MEMBERS);
}

struct members *
members_of_directory(const char *path, GError **err)
{
	g_autoptr(Members) members = members_new();
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct walk walk = { .members = members, .visited = visited };
	struct stat top;
	bool ok = true;

	if (!(members->root = realpath(path, NULL)) || stat(members->root, &top) != 0) {
		error_set(err, ERROR_FAILED, "%s", g_strerror(errno));
		return NULL;
	}
	visit(&walk, "", &top);
	for (char *folder; (folder = g_queue_pop_head(&walk.folders)); g_free(folder))
		ok = ok && list_folder(&walk, folder, err);
	g_ptr_array_sort(members->list, compare_members);
	return ok ? g_steal_pointer(&members) : NULL;
}

bool
members_can_unpack(const struct input *input)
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
	uint8_t in[PIECE_SIZE];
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

/* Without "", "." and ".." among its parts; NULL if it is hidden, nameless or no regular file. */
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
		if (is_hidden(*part))
			return NULL;
		g_string_append_printf(label, "%s%s", label->len ? "/" : "", *part);
	}
	return label->len ? g_strdup(label->str) : NULL;
}

static void
note_fault(struct unpacking *job, const char *label)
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

/* Of bytes that are about to be unpacked, not merely declared. */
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
		member = add_member(job->members, label, 0, 0);
		g_hash_table_insert(job->by_path, member->path, member);
	}
	member->offset = offset;
	member->size = job->spooled - offset;
}

/* Zeros lead up to `offset`, where a sparse file has a hole. */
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
		if (!scratch_write(job->members->spool, zeros, MIN(sizeof(zeros), hole - done),
				   err))
			return false;
	return scratch_write(job->members->spool, bytes, size, err);
}

/* By blocks, since archive_read_data() withholds what it has read when it meets the cut. */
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
		note_fault(job, label);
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
	note_fault(job, NULL);
	return true;
}

struct members *
members_of_archive(struct input *input, GError **fault, GError **err)
{
	g_autoptr(Members) members = members_new();

	if ((members->spool = scratch_open(err)) < 0)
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
	g_ptr_array_sort(members->list, compare_members);
	return ok ? g_steal_pointer(&members) : NULL;
}

static int
compare_path(const void *path, const void *member)
{
	return strcmp(path, (*(struct member_file *const *)member)->path);
}

static const struct member_file *
find_path(const struct members *members, const char *path)
{
	const GPtrArray *list = members->list;
	struct member_file **found =
		list->len ? bsearch(path, list->pdata, list->len, sizeof(void *), compare_path)
			  : NULL;

	return found ? *found : NULL;
}

const struct member_file *
members_beside(const struct members *members, const struct member_file *member, const char *name)
{
	g_autofree char *path = g_strdup_printf("%.*s%s", (int)(member_name(member) - member->path),
						member->path, name);

	return find_path(members, path);
}

const char *
member_name(const struct member_file *member)
{
	const char *slash = strrchr(member->path, '/');

	return slash ? slash + 1 : member->path;
}

char *
member_real_path(const struct members *members, const struct member_file *member)
{
	return members->root ? g_build_filename(members->root, member->path, NULL) : NULL;
}

int
member_open(const struct members *members, const struct member_file *member)
{
	g_autofree char *path = member_real_path(members, member);

	return path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(members->spool, F_DUPFD_CLOEXEC, 0);
}
