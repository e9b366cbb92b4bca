// GPU zones for one Direct3D 12 queue, on top of framewake_gpu.h. Copy it into your engine.
// It suits one command list a frame, recorded on one thread. main.cpp shows the order of calls.
#pragma once
#include <d3d12.h>
#include <wrl/client.h>

#include <vector>

#include <framewake_gpu.h>

class GpuTimer {
  public:
    // False if the queue has no timestamps; submit() then only closes and executes.
    bool create(ID3D12Device *device, ID3D12CommandQueue *queue, const char *name);

    void beginFrame();
    // Zones nest. The name must last until its frame has been collected, as a literal does.
    void begin(ID3D12GraphicsCommandList *list, const char *name);
    void end(ID3D12GraphicsCommandList *list);
    // Ends the open zones, closes the list and executes it.
    HRESULT submit(ID3D12GraphicsCommandList *list);
    // Hands in the frames that the GPU has finished, without waiting. beginFrame() calls it too.
    void collect();

  private:
    static const UINT FRAMES = 8, ZONES = 256, QUERIES_PER_FRAME = 2 * ZONES, UNTIMED = ~0U;

    struct Frame {
        std::vector<fw_gpu_span> spans;
        fw_gpu_call submit = {};
    };

    void calibrate();
    void handIn(UINT slot);
    UINT slot() const {
        return UINT(submitted % FRAMES);
    }

    Microsoft::WRL::ComPtr<ID3D12CommandQueue> queue;
    Microsoft::WRL::ComPtr<ID3D12QueryHeap> heap;
    Microsoft::WRL::ComPtr<ID3D12Resource> readback;
    Microsoft::WRL::ComPtr<ID3D12Fence> fence; // Counts the finished frames.
    fw_gpu_queue_id id = 0;
    Frame frames[FRAMES];
    UINT64 submitted = 0, collected = 0, lost = 0;
    bool isRecording = false, hasSlot = false;
    std::vector<UINT> open;
};
