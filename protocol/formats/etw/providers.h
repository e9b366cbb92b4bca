/* The providers of graphics events, and what the decoder takes of each: a live logger's filters. */
#pragma once
#include "formats/etw/record.h"

enum {
    FW_DXGK_VSYNC_DPC = 17,
    FW_DXGK_SELECT_CONTEXT = 23,
    FW_DXGK_DEVICE_CREATED = 27,
    FW_DXGK_DEVICE_DESTROYED = 28,
    FW_DXGK_DEVICE_RUNDOWN = 29,
    FW_DXGK_CONTEXT_CREATED = 30,
    FW_DXGK_CONTEXT_DESTROYED = 31,
    FW_DXGK_CONTEXT_RUNDOWN = 32,
    FW_DXGK_MMIO_FLIP = 116,
    FW_DXGK_FLIP = 168,
    FW_DXGK_TOKEN_QUEUED = 171,
    FW_DXGK_TOKEN_TAKEN = 173,
    FW_DXGK_DMA_QUEUED = 175,
    FW_DXGK_DMA_INTERRUPT = 177,
    FW_DXGK_PACKET_SUBMITTED = 178,
    FW_DXGK_PACKET_RETIRED = 180,
    FW_DXGK_VSYNC_INTERRUPT = 181,
    FW_DXGK_PRESENT = 184,
    FW_DXGK_TOKEN_QUEUED_DETAILED = 215,
    FW_DXGK_NODE_METADATA = 250,
    FW_DXGK_FLIP_OVERLAY = 252,
    FW_DXGK_MMIO_FLIP_OVERLAY = 259,
    FW_DXGK_INDEPENDENT_FLIP = 266,
    FW_DXGK_VSYNC_PLANES = 273,
    FW_DXGK_HSYNC_PLANES = 382,
    FW_DXGK_HW_QUEUE_CREATED = 422,
    FW_DXGK_HW_QUEUE_RUNDOWN = 424,
};
enum {
    FW_DXGI_PRESENT = 42,
    FW_DXGI_PRESENT_RETURNS = 43,
    FW_DXGI_OVERLAY_PRESENT = 55,
    FW_DXGI_OVERLAY_PRESENT_RETURNS = 56,
};
enum { FW_D3D9_PRESENT = 1, FW_D3D9_PRESENT_RETURNS = 2 };

typedef struct {
    const char *name;
    fw_guid guid;
    uint64_t keywords;  /* Any of them; 0 is every event, those without a keyword too. */
    bool needs_rundown; /* It must be asked for what already exists. */
    size_t id_count;    /* 0 is every id. */
    const uint16_t *ids;
} fw_etw_provider;

enum {
    FW_ETW_DXGKRNL,
    FW_ETW_DXGI,
    FW_ETW_D3D9,
    FW_ETW_STEAMVR,
    FW_ETW_STEAMVR_LATER,
    FW_ETW_GRAPHICS_PROVIDERS
};
extern const fw_etw_provider fw_etw_graphics_providers[FW_ETW_GRAPHICS_PROVIDERS];

static inline bool fw_etw_is_from(const fw_etw_record *record, unsigned provider) {
    return fw_guid_is(&record->provider, &fw_etw_graphics_providers[provider].guid);
}
