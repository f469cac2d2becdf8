// What lies beside the weights in a model's folder.
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "modelfile/driver.h"

static bool is_native(const char *name, Bytes bytes)
{
    (void)name;
    bool is_windows = HAS_MAGIC(bytes, "MZ") && bytes.size >= 64 &&
                      HAS_MAGIC(bytes_after(bytes, little_endian(bytes.data + 60, 4)), "PE\0\0");
    return is_windows || HAS_MAGIC(bytes, "\177ELF") || HAS_MAGIC(bytes, "\xcf\xfa\xed\xfe") ||
           HAS_MAGIC(bytes, "\xce\xfa\xed\xfe") || HAS_MAGIC(bytes, "\xca\xfe\xba\xbe");
}

static void refuse_native(Inspection *inspection, const char *name, Bytes bytes)
{
    (void)name, (void)bytes;
    inspection_add(inspection, GRADE_UNSAFE, "native_code", "it is a compiled program or library");
}

static bool is_pointer(const char *name, Bytes bytes)
{
    (void)name;
    return bytes.size <= KIB && HAS_MAGIC(bytes, "version https://git-lfs.");
}

static void refuse_pointer(Inspection *inspection, const char *name, Bytes bytes)
{
    (void)name, (void)bytes;
    inspection_add(inspection, GRADE_UNKNOWN, "lfs_pointer",
                   "it only points to the real file; run `git lfs pull`");
}

// Text that is called model.bin or setup.py is not there to be read by a person or a tokenizer.
static bool is_plain_text(const char *name, Bytes bytes)
{
    static const char patterns[] =
        "@(*.@(md|txt|rst|csv|tsv|bib|cff|log|vocab|bpe|codes|tiktoken|metadata|sha256)|"
        "readme|licen[cs]e?(-+([a-z0-9]))|copying|notice|authors|vocab|merges|version|"
        ".gitattributes|.gitignore|.gitkeep|.keep)";
    return fnmatch(patterns, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0 && !HAS_MAGIC(bytes, "#!/") &&
           !memchr(bytes.data, 0, bytes.size) && is_utf8((const char *)bytes.data, bytes.size);
}

static bool is_image(const char *name, Bytes bytes)
{
    if (fnmatch("*.@(png|jpg|jpeg|gif|webp)", name, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
        return false;
    return HAS_MAGIC(bytes, "\x89PNG\r\n\x1a\n") || HAS_MAGIC(bytes, "\xff\xd8\xff") ||
           HAS_MAGIC(bytes, "GIF87a") || HAS_MAGIC(bytes, "GIF89a") ||
           (HAS_MAGIC(bytes, "RIFF") && HAS_MAGIC(bytes_after(bytes, 8), "WEBP"));
}

// A protocol buffer of pieces (field 1, each starting with its text), then up to four settings.
static bool is_sentencepiece(Bytes bytes)
{
    size_t pieces = 0;
    while (bytes.size) {
        unsigned field = bytes.data[0] >> 3;
        size_t length = 0, at = 1;
        for (bool more = true; more; more = bytes.data[at++] & 0x80) {
            if (at >= bytes.size || at > 4)
                return false;
            length |= (size_t)(bytes.data[at] & 0x7f) << 7 * (at - 1);
        }
        if ((bytes.data[0] & 7) != 2 || field < 1 || field > 5 || length > bytes.size - at ||
            (field == 1 && (!length || bytes.data[at] != 0x0a)))
            return false;
        pieces += field == 1;
        bytes = bytes_after(bytes, at + length);
    }
    return pieces >= 3;
}

static bool is_companion(const char *name, Bytes bytes)
{
    return is_plain_text(name, bytes) || is_image(name, bytes) || is_sentencepiece(bytes);
}

static void name_companion(Inspection *inspection, const char *name, Bytes bytes)
{
    if (!inspection->depth)
        inspection->format = is_plain_text(name, bytes) ? "text"
                             : is_image(name, bytes)    ? "image"
                                                        : "sentencepiece";
}

const ModelFormat native_format = {"native", is_native, refuse_native};
const ModelFormat pointer_format = {"lfs-pointer", is_pointer, refuse_pointer};
const ModelFormat companion_format = {"companion", is_companion, name_companion};
