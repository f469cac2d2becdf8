#include "vm/unpack.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/spawn.h"

#define KERNELS_FOLDER "kernels"
#define LARGEST_KERNEL (256 * MIB)
// From the kernel's boot protocol.
enum {
    SECTOR = 512,
    SETUP_SECTORS_AT = 0x1f1,
    MAGIC_AT = 0x202,
    PAYLOAD_AT = 0x248,
    DIRECT_ENTRY_NOTE = 18,
    MOST_NOTES = 4096,
};

typedef struct {
    const char *magic;
    const char *program;
    size_t trailer; // the kernel's build adds the size, where the format does not
} Packing;

static const Packing packings[] = {
    {"\3757zXZ", "/usr/bin/xz", 4},
    {"\x28\xb5\x2f\xfd", "/usr/bin/zstd", 4},
    {"\x02\x21\x4c\x18", "/usr/bin/lz4", 4},
    {"\x1f\x8b", "/bin/gzip", 0},
};

static bool read_at(int fd, void *value, size_t size, uint64_t offset)
{
    return pread(fd, value, size, (off_t)offset) == (ssize_t)size;
}

static bool read_payload(int packed, Buffer *payload)
{
    char magic[4];
    uint8_t sectors;
    uint32_t span[2];
    if (!read_at(packed, magic, sizeof magic, MAGIC_AT) || memcmp(magic, "HdrS", 4) != 0 ||
        !read_at(packed, &sectors, 1, SETUP_SECTORS_AT) ||
        !read_at(packed, span, sizeof span, PAYLOAD_AT) || span[1] < SECTOR)
        return false;
    char *room = buffer_room(payload, span[1]);
    if (!room || !read_at(packed, room, span[1], ((uint64_t)sectors + 1) * SECTOR + span[0]))
        return false;
    buffer_extend(payload, span[1]);
    return true;
}

static bool decompress(const Buffer *payload, int out)
{
    for (const Packing *packing = packings; packing < packings + COUNT(packings); packing++) {
        if (memcmp(payload->data, packing->magic, strlen(packing->magic)) != 0)
            continue;
        AUTO_CLOSE int in = memfd_create("packed", MFD_CLOEXEC);
        AUTO_CLOSE int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
        AUTO_FREE char *line = format("%s -dcf /proc/%d/fd/%d", packing->program, getpid(), in);
        AUTO_STRINGS Strings words = strings_split(line, " ");
        strings_take(&words, NULL);
        return write_all(in, payload->data, payload->length - packing->trailer) &&
               run_to_end(&words, out, nothing) == 0;
    }
    return false;
}

static bool has_direct_entry(int kernel)
{
    static const struct {
        Elf64_Word type;
        char owner[4];
    } wanted = {DIRECT_ENTRY_NOTE, "Xen"};
    Elf64_Ehdr head;
    Elf64_Phdr part;
    char notes[MOST_NOTES];
    bool is_read = read_at(kernel, &head, sizeof head, 0);
    for (size_t i = 0; is_read && i < head.e_phnum; i++)
        if (read_at(kernel, &part, sizeof part, head.e_phoff + i * sizeof part) &&
            part.p_type == PT_NOTE && part.p_filesz <= sizeof notes &&
            read_at(kernel, notes, part.p_filesz, part.p_offset) &&
            memmem(notes, part.p_filesz, &wanted, sizeof wanted))
            return true;
    return false;
}

// It gets its name only when it is whole, and takes the place of older kernels.
static bool keep(int folder, int kernel, const char *name)
{
    AUTO_STRINGS Strings older = {0};
    list_folder(folder, ".", &older);
    EACH (other, &older)
        if (strcmp(*other, name) != 0)
            unlinkat(folder, *other, 0);
    return fdatasync(kernel) == 0 &&
           linkat(AT_FDCWD, fd_path(kernel).text, folder, name, AT_SYMLINK_FOLLOW) == 0;
}

int kernel_unpack(int state_folder, int packed, const Digest *digest)
{
    AUTO_CLOSE int folder = make_folder(state_folder, KERNELS_FOLDER, 0700);
    AUTO_CLOSE int kernel = open_beneath(folder, digest->hex, O_RDONLY);
    AUTO_BUFFER Buffer payload = buffer_with_maximum(LARGEST_KERNEL);
    if (kernel < 0 && read_payload(packed, &payload)) {
        kernel = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        if (kernel < 0 || !decompress(&payload, kernel))
            return -1;
        keep(folder, kernel, digest->hex); // failing that, it serves this run alone
    }
    return has_direct_entry(kernel) ? take_fd(&kernel) : -1;
}
