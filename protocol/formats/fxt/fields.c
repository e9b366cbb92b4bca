/* The pieces that records are made of: words, times, references and arguments. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "formats/fxt/parts.h"

enum { INLINE_STRING = 0x8000 };
enum { NOTHING, INT32, UINT32, INT64, UINT64, DOUBLE, STRING, POINTER, KOID, BOOLEAN, BLOB };

uint64_t fw_fxt_word(fw_fxt *fxt) {
    return fw_read_ordered(&fxt->in, FW_FXT_WORD, fxt->is_big_endian);
}

int64_t fw_fxt_time(fw_fxt *fxt) {
    __extension__ typedef unsigned __int128 wide;
    wide ns = (wide)fw_fxt_word(fxt) * FW_SECOND / fxt->provider->ticks_per_second;
    fxt->in.failed |= ns > FW_MAX_TIME_NS;
    if (fxt->in.failed)
        return 0;
    fxt->provider->latest_ns = FW_MAX(fxt->provider->latest_ns, (int64_t)ns);
    return (int64_t)ns;
}

fw_reader fw_fxt_bytes(fw_fxt *fxt, size_t size) {
    const uint8_t *bytes = fw_read_bytes(&fxt->in, size);
    fw_read_bytes(&fxt->in, -size % FW_FXT_WORD);
    return fw_reader_of(bytes, bytes ? size : 0);
}

static char *next_text(fw_fxt *fxt) {
    return fxt->texts[fxt->text_count++ % FW_COUNT(fxt->texts)];
}

static const char *text_of(fw_fxt *fxt, fw_reader bytes) {
    char *text = next_text(fxt);
    size_t size = FW_MIN(bytes.size, FW_MAX_TEXT_BYTES);
    memcpy(text, bytes.data, size);
    text[size] = 0;
    return text;
}

const char *fw_fxt_text(fw_fxt *fxt, size_t size) {
    return text_of(fxt, fw_fxt_bytes(fxt, size));
}

const char *fw_fxt_string(fw_fxt *fxt, uint32_t reference) {
    if (reference & INLINE_STRING)
        return fw_fxt_text(fxt, reference - INLINE_STRING);
    const char *known = reference ? fw_map_pointer(&fxt->provider->strings, reference) : "";
    if (known)
        return known;
    fxt->undefined++;
    char *text = next_text(fxt);
    snprintf(text, FW_MAX_TEXT_BYTES, "(string %" PRIu32 ")", reference);
    return text;
}

fw_fxt_koids fw_fxt_koids_of(fw_fxt *fxt, uint32_t reference) {
    if (!reference) {
        uint64_t pid = fw_fxt_word(fxt);
        return (fw_fxt_koids){pid, fw_fxt_word(fxt)};
    }
    const fw_fxt_koids *known = fw_map_pointer(&fxt->provider->threads, reference);
    fxt->in.failed |= !known;
    return known ? *known : (fw_fxt_koids){0};
}

fw_value fw_fxt_text_value(const char *text) {
    return (fw_value){FW_VALUE_TEXT, .text = {text, strlen(text)}};
}

static fw_value pointer_value(fw_fxt *fxt, uint64_t pid, uint64_t address) {
    const char *label = fw_map_pointer(&fxt->labels, fw_hash_number(pid, address));
    char *text = next_text(fxt);
    if (label)
        snprintf(text, FW_MAX_TEXT_BYTES, "0x%" PRIx64 " (%s)", address, label);
    else
        snprintf(text, FW_MAX_TEXT_BYTES, "0x%" PRIx64, address);
    return fw_fxt_text_value(text);
}

static fw_value unsigned_value(fw_fxt *fxt, uint64_t number) {
    if (number <= INT64_MAX)
        return (fw_value){FW_VALUE_INT, .integer = (int64_t)number};
    char *text = next_text(fxt);
    snprintf(text, FW_MAX_TEXT_BYTES, "%" PRIu64, number);
    return fw_fxt_text_value(text);
}

static fw_value blob_value(fw_fxt *fxt, size_t size) {
    fw_reader bytes = fw_fxt_bytes(fxt, size);
    char *text = next_text(fxt);
    fw_hex(text, bytes.data, FW_MIN(bytes.size, FW_MAX_TEXT_BYTES / 2));
    return fw_fxt_text_value(text);
}

/* Of no kind if the type is unknown. */
static fw_value read_value(fw_fxt *fxt, uint64_t header, uint64_t pid, uint64_t *bits) {
    uint32_t small = fw_fxt_bits(header, 32, 63);
    switch (fw_fxt_bits(header, 0, 3)) {
    case NOTHING:
        return fw_fxt_text_value("null");
    case INT32:
        *bits = (uint64_t)(int64_t)(int32_t)small;
        break;
    case UINT32:
        *bits = small;
        break;
    case INT64:
        *bits = fw_fxt_word(fxt);
        break;
    case UINT64:
    case KOID:
        return unsigned_value(fxt, *bits = fw_fxt_word(fxt));
    case DOUBLE: {
        fw_value value = {FW_VALUE_FLOAT};
        uint64_t word = fw_fxt_word(fxt);
        memcpy(&value.real, &word, sizeof word);
        return value;
    }
    case STRING:
        return fw_fxt_text_value(fw_fxt_string(fxt, fw_fxt_bits(header, 32, 47)));
    case POINTER:
        return pointer_value(fxt, pid, *bits = fw_fxt_word(fxt));
    case BOOLEAN:
        return fw_fxt_text_value(small & 1 ? "true" : "false");
    case BLOB:
        return blob_value(fxt, small);
    default:
        return (fw_value){FW_VALUE_NONE};
    }
    return (fw_value){FW_VALUE_INT, .integer = (int64_t)*bits};
}

void fw_fxt_read_arguments(fw_fxt *fxt, uint32_t count, uint64_t pid, fw_fxt_arguments *out) {
    out->count = 0;
    for (uint32_t i = 0; i < count && !fxt->in.failed; i++) {
        uint64_t header = fw_fxt_word(fxt), bits = 0;
        size_t words = fw_fxt_bits(header, 4, 15);
        fxt->in.failed |= !words;
        fw_reader argument = fw_fxt_bytes(fxt, words ? (words - 1) * FW_FXT_WORD : 0);
        fw_reader rest = fxt->in;
        fxt->in = argument;
        const char *name = fw_fxt_string(fxt, fw_fxt_bits(header, 16, 31));
        fw_value value = read_value(fxt, header, pid, &bits);
        rest.failed |= fxt->in.failed;
        fxt->in = rest;
        out->items[out->count].name = name;
        out->items[out->count].value = value;
        out->items[out->count].bits = bits;
        out->count += value.kind != FW_VALUE_NONE;
    }
}

const uint64_t *fw_fxt_argument(const fw_fxt_arguments *arguments, const char *name) {
    for (size_t i = 0; i < arguments->count; i++)
        if (strcmp(arguments->items[i].name, name) == 0)
            return &arguments->items[i].bits;
    return NULL;
}
