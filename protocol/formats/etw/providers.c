#include "formats/etw/providers.h"

#include "base/memory.h"

enum { BASE = 0x1, DEVICES_AND_CONTEXTS = 0x840, SCHEDULER = 0x8000, PRESENTS = 0x8000000 };
enum { RUNTIME_EVENTS = 0x2 };

static const uint16_t dxgkrnl_ids[] = {
    FW_DXGK_VSYNC_DPC,
    FW_DXGK_SELECT_CONTEXT,
    FW_DXGK_DEVICE_CREATED,
    FW_DXGK_DEVICE_DESTROYED,
    FW_DXGK_DEVICE_RUNDOWN,
    FW_DXGK_CONTEXT_CREATED,
    FW_DXGK_CONTEXT_DESTROYED,
    FW_DXGK_CONTEXT_RUNDOWN,
    FW_DXGK_MMIO_FLIP,
    FW_DXGK_FLIP,
    FW_DXGK_TOKEN_QUEUED,
    FW_DXGK_TOKEN_TAKEN,
    FW_DXGK_DMA_QUEUED,
    FW_DXGK_DMA_INTERRUPT,
    FW_DXGK_PACKET_SUBMITTED,
    FW_DXGK_PACKET_RETIRED,
    FW_DXGK_VSYNC_INTERRUPT,
    FW_DXGK_PRESENT,
    FW_DXGK_TOKEN_QUEUED_DETAILED,
    FW_DXGK_NODE_METADATA,
    FW_DXGK_FLIP_OVERLAY,
    FW_DXGK_MMIO_FLIP_OVERLAY,
    FW_DXGK_INDEPENDENT_FLIP,
    FW_DXGK_VSYNC_PLANES,
    FW_DXGK_HSYNC_PLANES,
    FW_DXGK_HW_QUEUE_CREATED,
    FW_DXGK_HW_QUEUE_RUNDOWN,
};
static const uint16_t dxgi_ids[] = {FW_DXGI_PRESENT, FW_DXGI_PRESENT_RETURNS,
                                    FW_DXGI_OVERLAY_PRESENT, FW_DXGI_OVERLAY_PRESENT_RETURNS};
static const uint16_t d3d9_ids[] = {FW_D3D9_PRESENT, FW_D3D9_PRESENT_RETURNS};

const fw_etw_provider fw_etw_graphics_providers[FW_ETW_GRAPHICS_PROVIDERS] = {
    [FW_ETW_DXGKRNL] =
        {"DxgKrnl",
         {0x802ec45a, 0x1e99, 0x4b83, {0x99, 0x20, 0x87, 0xc9, 0x82, 0x77, 0xba, 0x9d}},
         BASE | DEVICES_AND_CONTEXTS | SCHEDULER | PRESENTS,
         true,
         FW_COUNT(dxgkrnl_ids),
         dxgkrnl_ids},
    [FW_ETW_DXGI] = {"DXGI",
                     {0xca11c036, 0x0102, 0x4a2d, {0xa6, 0xad, 0xf0, 0x3c, 0xfe, 0xd5, 0xd3, 0xc9}},
                     RUNTIME_EVENTS,
                     false,
                     FW_COUNT(dxgi_ids),
                     dxgi_ids},
    [FW_ETW_D3D9] = {"D3D9",
                     {0x783aca0a, 0x790e, 0x4d7f, {0x84, 0x51, 0xaa, 0x85, 0x05, 0x11, 0xc6, 0xb9}},
                     RUNTIME_EVENTS,
                     false,
                     FW_COUNT(d3d9_ids),
                     d3d9_ids},
    [FW_ETW_STEAMVR] =
        {"SteamVR", {0x8f8f13b1, 0x60eb, 0x4b6a, {0xa4, 0x33, 0xde, 0x86, 0x10, 0x41, 0x15, 0xac}}},
    [FW_ETW_STEAMVR_LATER] =
        {"SteamVR", {0x3baa334f, 0xc49b, 0x4a90, {0xb7, 0x96, 0xf7, 0x64, 0x2d, 0xac, 0x06, 0x56}}},
};
