/* The region's table of descriptions: append-only, lock-free, and merged by content. */
#include "runtime.h"

enum { PARTS = 3, PART_BYTES = 1023 };

typedef struct {
    const char *parts[PARTS]; /* Name, file, category. */
    uint32_t line, color;
    size_t sizes[PARTS];
} wanted;

uint64_t fw_sdk_stamp;

static fw_region_description *entry_at(fw_region *region, uint32_t token) {
    return (fw_region_description *)&region->descriptions[token];
}

static bool matches(const fw_region_description *entry, const wanted *w) {
    const char *text = (const char *)(entry + 1);
    for (size_t i = 0; i < PARTS; text += w->sizes[i++] + 1)
        if (strncmp(text, w->parts[i], w->sizes[i]) != 0 || text[w->sizes[i]])
            return false;
    return entry->line == w->line && entry->color == w->color;
}

uint32_t fw_sdk_reserve(fw_region *region, size_t bytes) {
    uint32_t words = (uint32_t)(bytes + 7) / 8;
    uint32_t token = FW_LOAD(region->header.description_words_used, RELAXED);
    do {
        if (token + words > FW_DESCRIPTION_WORDS)
            return 0;
    } while (!FW_SWAP_IF(region->header.description_words_used, token, token + words));
    return token;
}

static uint32_t append(fw_region *region, const wanted *w) {
    uint32_t text_bytes = (uint32_t)(w->sizes[0] + w->sizes[1] + w->sizes[2] + PARTS);
    uint32_t token = fw_sdk_reserve(region, sizeof(fw_region_description) + text_bytes);
    if (!token)
        return 0;
    fw_region_description *entry = entry_at(region, token);
    *entry = (fw_region_description){0, text_bytes, w->line, w->color};
    char *text = (char *)(entry + 1);
    for (size_t i = 0; i < PARTS; text += w->sizes[i++] + 1) {
        memcpy(text, w->parts[i], w->sizes[i]);
        text[w->sizes[i]] = 0;
    }
    return token;
}

static uint32_t intern(fw_region *region, wanted w) {
    uint32_t hash = 2166136261U ^ w.line;
    for (size_t i = 0; i < PARTS; i++) {
        w.parts[i] = w.parts[i] ? w.parts[i] : "";
        w.sizes[i] = fw_sdk_text_bytes(w.parts[i], PART_BYTES);
        for (size_t k = 0; k < w.sizes[i]; k++)
            hash = (hash ^ (uint8_t)w.parts[i][k]) * 16777619U;
    }
    uint32_t *bucket = &region->buckets[(hash ^ hash >> 16) % FW_DESCRIPTION_BUCKETS];
    uint32_t head = FW_LOAD(*bucket, ACQUIRE), mine = 0;
    do {
        for (uint32_t token = head; token; token = entry_at(region, token)->next)
            if (matches(entry_at(region, token), &w))
                return token;
        mine = mine ? mine : append(region, &w);
        if (!mine)
            return FW_TOKEN_OVERFLOW;
        entry_at(region, mine)->next = head;
    } while (!FW_SWAP_IF(*bucket, head, mine));
    return mine;
}

void fw_sdk_init_descriptions(fw_region *region, const fw_region *parent) {
    if (!parent) {
        uint64_t unique = ((uint64_t)fw_now() ^ (uintptr_t)region) * UINT64_C(0x9e3779b97f4a7c15);
        FW_STORE(fw_sdk_stamp, (unique >> 32 | 1) << 32, RELAXED);
        region->header.description_words_used = FW_TOKEN_OVERFLOW;
        intern(region, (wanted){.parts = {"(too many names)"}});
        return;
    }
    /* The parent may still be adding. Buckets first: all that they lead to is then whole. */
    for (size_t i = 0; i < FW_DESCRIPTION_BUCKETS; i++)
        region->buckets[i] = FW_LOAD(parent->buckets[i], ACQUIRE);
    uint32_t used = FW_LOAD(parent->header.description_words_used, ACQUIRE);
    memcpy(region->descriptions, parent->descriptions, used * sizeof *region->descriptions);
    region->header.description_words_used = used;
}

static uint32_t describe(wanted w) {
    fw_region *region = fw_sdk_region();
    return region ? intern(region, w) : 0;
}

uint32_t fw_sdk_site_token(fw_call_site_ *site) {
    uint32_t token = fw_sdk_known_token(site);
    if (!token) {
        token = describe((wanted){{site->name, site->file, site->category}, site->line});
        FW_STORE(site->token, FW_LOAD(fw_sdk_stamp, RELAXED) | token, RELEASE);
    }
    return token;
}

fw_description_id fw_describe(const char *name, const char *file, int line, uint32_t color) {
    return describe((wanted){{name, file}, line > 0 ? (uint32_t)line : 0, color & 0xffffff});
}

fw_description_id fw_describe_site_(const fw_call_site_ *site, uint32_t color) {
    return describe(
        (wanted){{site->name, site->file, site->category}, site->line, color & 0xffffff});
}

fw_track_id fw_track(const char *name) {
    return describe((wanted){.parts = {name}});
}
