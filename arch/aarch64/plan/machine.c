#include "plan/machine.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

// The note has a header and the name "GNU", then properties: a type, a size, and data padded to 8 bytes.
#define FIRST_PROPERTY (sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU))

static bool has_landing_pads(const struct elf_file *file)
{
	struct elf_range note = elf_file_section(file, ".note.gnu.property");
	struct {
		uint32_t type, size, features;
	} property;
	for (uint64_t at = FIRST_PROPERTY; at + sizeof(property) <= note.size;
	     at += 8 + ((property.size + 7ULL) & ~7ULL)) {
		memcpy(&property, note.bytes + at, sizeof(property));
		if (property.type == GNU_PROPERTY_AARCH64_FEATURE_1_AND)
			return property.features & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;
	}
	return false;
}

int machine_code_protection(const struct elf_file *file)
{
	bool is_guarded = (getauxval(AT_HWCAP2) & HWCAP2_BTI) && has_landing_pads(file);
	return PROT_READ | PROT_EXEC | (is_guarded ? PROT_BTI : 0);
}
