// A Direct3D 12 program with GPU zones and no window: each frame copies a buffer.
#include <cstdio>
#include <cstdlib>

#include "gpu_timer.h"

using Microsoft::WRL::ComPtr;

static void check(HRESULT result, const char *what) {
    if (FAILED(result)) {
        std::fprintf(stderr, "could not %s: 0x%08lx\n", what, result);
        std::exit(1);
    }
}

static ComPtr<ID3D12Resource> makeBuffer(ID3D12Device *device) {
    D3D12_HEAP_PROPERTIES memory = {};
    memory.Type = D3D12_HEAP_TYPE_DEFAULT;
    D3D12_RESOURCE_DESC description = {};
    description.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER;
    description.Width = 16 << 20;
    description.Height = description.DepthOrArraySize = description.MipLevels = 1;
    description.SampleDesc.Count = 1;
    description.Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR;
    ComPtr<ID3D12Resource> buffer;
    check(device->CreateCommittedResource(&memory, D3D12_HEAP_FLAG_NONE, &description,
                                          D3D12_RESOURCE_STATE_COMMON, nullptr,
                                          IID_PPV_ARGS(&buffer)),
          "make a buffer");
    return buffer;
}

int main() {
    ComPtr<ID3D12Device> device;
    ComPtr<ID3D12CommandQueue> queue;
    ComPtr<ID3D12CommandAllocator> allocator;
    ComPtr<ID3D12GraphicsCommandList> list;
    ComPtr<ID3D12Fence> fence;
    D3D12_COMMAND_QUEUE_DESC direct = {};
    check(D3D12CreateDevice(nullptr, D3D_FEATURE_LEVEL_11_0, IID_PPV_ARGS(&device)), "open a GPU");
    check(device->CreateCommandQueue(&direct, IID_PPV_ARGS(&queue)), "make a queue");
    check(device->CreateCommandAllocator(direct.Type, IID_PPV_ARGS(&allocator)),
          "make an allocator");
    check(device->CreateCommandList(0, direct.Type, allocator.Get(), nullptr, IID_PPV_ARGS(&list)),
          "make a command list");
    check(device->CreateFence(0, D3D12_FENCE_FLAG_NONE, IID_PPV_ARGS(&fence)), "make a fence");
    ComPtr<ID3D12Resource> source = makeBuffer(device.Get()), target = makeBuffer(device.Get());

    GpuTimer timer;
    timer.create(device.Get(), queue.Get(), "Direct");
    for (UINT64 frame = 1; frame <= 600; frame++) {
        timer.beginFrame();
        {
            FW_ZONE("Record");
            timer.begin(list.Get(), "Frame");
            timer.begin(list.Get(), "Copy");
            list->CopyResource(target.Get(), source.Get());
            timer.end(list.Get());
            timer.end(list.Get());
        }
        check(timer.submit(list.Get()), "submit");

        // This program waits because it has one allocator. The timer does not need it to.
        check(queue->Signal(fence.Get(), frame), "signal");
        check(fence->SetEventOnCompletion(frame, nullptr), "wait");
        check(allocator->Reset(), "reset the allocator");
        check(list->Reset(allocator.Get(), nullptr), "reset the list");
        FW_FRAME();
    }
    timer.collect();
}
