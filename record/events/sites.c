#include "record/events/sites.h"

#include <elf.h>
#include <string.h>

#include "include/uftrace/site.h"

#define SDT_OWNER "stapsdt"
#define SDT_NOTE_TYPE 3

struct note {
	const struct elf_file *file;
	uint32_t type;
	struct elf_range contents;
};

static struct elf_range after(struct elf_range range, uint64_t size)
{
	size = MIN(size, range.size);
	return (struct elf_range){ range.address + size, range.size - size,
				   size ? range.bytes + size : range.bytes };
}

static bool take(struct elf_range *range, void *object, size_t size)
{
	if (range->size < size)
		return false;
	memcpy(object, range->bytes, size);
	*range = after(*range, size);
	return true;
}

static const char *take_string(struct elf_range *range)
{
	const char *text =
		range->size && memchr(range->bytes, 0, range->size) ? (const char *)range->bytes : NULL;
	if (text)
		*range = after(*range, strlen(text) + 1);
	return text;
}

static uint64_t padded(uint64_t size)
{
	return (size + 3) & ~3ULL;
}

static bool next_note(struct elf_range *section, const char *owner, struct note *note)
{
	for (Elf64_Nhdr header; take(section, &header, sizeof(header));) {
		struct elf_range name = *section;
		note->contents = after(name, padded(header.n_namesz));
		if (note->contents.size < header.n_descsz)
			return false;
		*section = after(note->contents, padded(header.n_descsz));
		note->contents.size = header.n_descsz;
		note->type = header.n_type;
		if (header.n_namesz == strlen(owner) + 1 && !g_strcmp0(take_string(&name), owner))
			return true;
	}
	return false;
}

// 0 unless a segment with this flag holds the address. Of a segment, only its start in the file is known.
static uint32_t offset_in(const struct elf_file *file, uint64_t address, uint32_t flag)
{
	const struct elf_facts *facts = elf_file_facts(file);
	const struct elf_segment *holder = NULL;
	for (size_t i = 0; i < facts->segment_count; i++)
		if (facts->segments[i].range.address <= address)
			holder = &facts->segments[i];
	bool is_inside = holder && (holder->flags & flag) && address < facts->high - sizeof(uint16_t) &&
			 (flag == PF_W || address - holder->range.address < holder->range.size);
	return is_inside && address - facts->low <= INT32_MAX ? address - facts->low : 0;
}

#define ADDRESS_OF(note, fields, member) \
	((note)->contents.address + offsetof(__typeof__(fields), member) + (fields).member)

const char *event_string_at(const struct elf_file *file, uint64_t address)
{
	struct elf_range range = elf_file_bytes_at(file, address);
	return take_string(&range);
}

static bool take_names(struct elf_range *range, struct event_site *site)
{
	return (site->provider = take_string(range)) && (site->name = take_string(range));
}

static bool read_gate(const struct note *note, struct event_site *site)
{
	struct elf_range rest = note->contents;
	struct uftrace_gate_note gate;
	if (!take(&rest, &gate, sizeof(gate)))
		return false;
	*site = (struct event_site){ .kind = SITE_GATE,
				     .offset = offset_in(note->file, ADDRESS_OF(note, gate, site), PF_X),
				     .target = offset_in(note->file, ADDRESS_OF(note, gate, target), PF_X),
				     .variable =
					     offset_in(note->file, ADDRESS_OF(note, gate, is_wanted), PF_W) };
	return site->target && site->variable && take_names(&rest, site);
}

static bool read_marker(const struct note *note, struct event_site *site)
{
	struct elf_range rest = note->contents;
	struct uftrace_call_note call;
	if (!take(&rest, &call, sizeof(call)))
		return false;
	const char *format = event_string_at(note->file, ADDRESS_OF(note, call, format));
	*site = (struct event_site){ .kind = SITE_MARKER,
				     .offset = offset_in(note->file, ADDRESS_OF(note, call, site), PF_X),
				     .file = event_string_at(note->file, ADDRESS_OF(note, call, file)),
				     .line = call.line };
	if (!format || !site->file || !take_names(&rest, site) || !g_str_has_prefix(format, site->name))
		return false;
	site->text = format + strlen(site->name);
	return true;
}

static bool read_branch(const struct note *note, struct event_site *site)
{
	struct elf_range rest = note->contents;
	struct uftrace_branch_note branch;
	if (!take(&rest, &branch, sizeof(branch)))
		return false;
	*site = (struct event_site){ .kind = SITE_BRANCH,
				     .offset = offset_in(note->file, ADDRESS_OF(note, branch, site), PF_X),
				     .name = event_string_at(note->file, ADDRESS_OF(note, branch, function)),
				     .text = event_string_at(note->file, ADDRESS_OF(note, branch, unit)),
				     .file = event_string_at(note->file, ADDRESS_OF(note, branch, file)),
				     .line = branch.line,
				     .number = branch.number,
				     .branch_kind = branch.kind };
	return site->name && site->text && site->file && branch.kind <= UFTRACE_BRANCH_ARRIVAL;
}

// A note holds where its base section was at link time, in case the file has been moved since.
static bool read_sdt(const struct note *note, struct elf_range base, struct event_site *site)
{
	struct elf_range rest = note->contents;
	struct {
		uint64_t site, base, semaphore;
	} sdt;
	if (note->type != SDT_NOTE_TYPE || !take(&rest, &sdt, sizeof(sdt)) || !sdt.site)
		return false;
	uint64_t shift = base.size && sdt.base ? base.address - sdt.base : 0;
	*site = (struct event_site){ .kind = SITE_SDT,
				     .offset = offset_in(note->file, sdt.site + shift, PF_X),
				     .variable = sdt.semaphore
							 ? offset_in(note->file, sdt.semaphore + shift, PF_W)
							 : 0 };
	return take_names(&rest, site) && (site->text = take_string(&rest));
}

GArray *event_sites_read(const struct elf_file *file)
{
	GArray *sites = g_array_new(false, false, sizeof(struct event_site));
	g_autoptr(GHashTable) gates = g_hash_table_new(NULL, NULL);
	struct note note = { .file = file };
	struct event_site site;
	for (struct elf_range notes = elf_file_section(file, ".note.uftrace");
	     next_note(&notes, UFTRACE_NOTE_NAME, &note);) {
		bool is_valid = (note.type == UFTRACE_NOTE_GATE && read_gate(&note, &site)) ||
				(note.type == UFTRACE_NOTE_CALL && read_marker(&note, &site)) ||
				(note.type == UFTRACE_NOTE_BRANCH && read_branch(&note, &site));
		if (!is_valid || !site.offset)
			continue;
		g_array_append_val(sites, site);
		if (site.kind == SITE_GATE)
			g_hash_table_add(gates, GUINT_TO_POINTER(site.offset));
	}

	struct elf_range base = elf_file_section(file, ".stapsdt.base");
	for (struct elf_range notes = elf_file_section(file, ".note.stapsdt");
	     next_note(&notes, SDT_OWNER, &note);)
		if (read_sdt(&note, base, &site) && site.offset &&
		    !g_hash_table_contains(gates, GUINT_TO_POINTER(site.offset)))
			g_array_append_val(sites, site);
	return sites;
}
