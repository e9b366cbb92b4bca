#include "gpu_timer.h"

bool GpuTimer::create(ID3D12Device *device, ID3D12CommandQueue *timedQueue, const char *name) {
    queue = timedQueue;
    // A copy queue needs D3D12_QUERY_HEAP_TYPE_COPY_QUEUE_TIMESTAMP, which not every GPU has.
    D3D12_QUERY_HEAP_DESC queries = {D3D12_QUERY_HEAP_TYPE_TIMESTAMP, FRAMES * QUERIES_PER_FRAME,
                                     0};
    D3D12_HEAP_PROPERTIES memory = {};
    memory.Type = D3D12_HEAP_TYPE_READBACK;
    D3D12_RESOURCE_DESC buffer = {};
    buffer.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER;
    buffer.Width = queries.Count * sizeof(UINT64);
    buffer.Height = buffer.DepthOrArraySize = buffer.MipLevels = 1;
    buffer.SampleDesc.Count = 1;
    buffer.Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR;

    UINT64 ticksPerSecond = 0;
    if (FAILED(queue->GetTimestampFrequency(&ticksPerSecond)) ||
        FAILED(device->CreateQueryHeap(&queries, IID_PPV_ARGS(&heap))) ||
        FAILED(device->CreateCommittedResource(&memory, D3D12_HEAP_FLAG_NONE, &buffer,
                                               D3D12_RESOURCE_STATE_COPY_DEST, nullptr,
                                               IID_PPV_ARGS(&readback))) ||
        FAILED(device->CreateFence(0, D3D12_FENCE_FLAG_NONE, IID_PPV_ARGS(&fence)))) {
        fw_gpu_note("A Direct3D 12 queue has no timestamps");
        return false;
    }
    id = fw_gpu_queue(name, 1e9 / double(ticksPerSecond), 64);
    return true;
}

// Direct3D pairs the GPU's counter with the performance counter. Going by how long ago that
// reading was makes no assumption about fw_now()'s clock.
void GpuTimer::calibrate() {
    UINT64 ticks, then;
    if (FAILED(queue->GetClockCalibration(&ticks, &then)))
        return;
    LARGE_INTEGER now, perSecond;
    QueryPerformanceFrequency(&perSecond);
    QueryPerformanceCounter(&now);
    int64_t nowNs = fw_now();
    double agoNs = double(now.QuadPart - INT64(then)) * 1e9 / double(perSecond.QuadPart);
    fw_gpu_calibrate(id, ticks, nowNs - int64_t(agoNs), 0);
}

void GpuTimer::beginFrame() {
    isRecording = fence && fw_gpu_recording();
    if (isRecording)
        calibrate();
    collect();
    hasSlot = isRecording && submitted - collected < FRAMES;
}

void GpuTimer::begin(ID3D12GraphicsCommandList *list, const char *name) {
    std::vector<fw_gpu_span> &spans = frames[slot()].spans;
    UINT zone = UNTIMED;
    if (hasSlot && spans.size() < ZONES) {
        zone = UINT(spans.size());
        fw_gpu_span span = {};
        span.name = name;
        span.depth = unsigned(open.size());
        span.recorded_by = fw_gpu_mark();
        spans.push_back(span);
        list->EndQuery(heap.Get(), D3D12_QUERY_TYPE_TIMESTAMP,
                       slot() * QUERIES_PER_FRAME + 2 * zone);
    } else if (isRecording) {
        lost++;
    }
    open.push_back(zone);
}

void GpuTimer::end(ID3D12GraphicsCommandList *list) {
    if (open.empty())
        return;
    if (open.back() != UNTIMED)
        list->EndQuery(heap.Get(), D3D12_QUERY_TYPE_TIMESTAMP,
                       slot() * QUERIES_PER_FRAME + 2 * open.back() + 1);
    open.pop_back();
}

HRESULT GpuTimer::submit(ID3D12GraphicsCommandList *list) {
    FW_ZONE("Submit");
    while (!open.empty())
        end(list);
    Frame &frame = frames[slot()];
    bool isTimed = hasSlot && !frame.spans.empty();
    UINT first = slot() * QUERIES_PER_FRAME;
    if (isTimed)
        list->ResolveQueryData(heap.Get(), D3D12_QUERY_TYPE_TIMESTAMP, first,
                               2 * UINT(frame.spans.size()), readback.Get(),
                               first * sizeof(UINT64));
    HRESULT result = list->Close();
    if (FAILED(result)) {
        if (isTimed)
            frame.spans.clear();
        return result;
    }

    if (isTimed)
        frame.submit = fw_gpu_mark();
    ID3D12CommandList *lists[] = {list};
    queue->ExecuteCommandLists(1, lists);
    return isTimed ? queue->Signal(fence.Get(), ++submitted) : S_OK;
}

void GpuTimer::handIn(UINT finishedSlot) {
    Frame &frame = frames[finishedSlot];
    SIZE_T first = finishedSlot * QUERIES_PER_FRAME;
    D3D12_RANGE read = {first * sizeof(UINT64), (first + QUERIES_PER_FRAME) * sizeof(UINT64)};
    D3D12_RANGE written = {0, 0};
    void *start = nullptr;
    // A removed device sets its fences to the highest value.
    if (fence->GetCompletedValue() == UINT64_MAX || FAILED(readback->Map(0, &read, &start))) {
        fw_gpu_lost(id, frame.spans.size(), "the device was removed");
    } else {
        const UINT64 *ticks = static_cast<const UINT64 *>(start) + first;
        for (fw_gpu_span &span : frame.spans) {
            span.begin = *ticks++;
            span.end = *ticks++;
        }
        readback->Unmap(0, &written);
        fw_gpu_spans(id, frame.submit, frame.spans.data(), frame.spans.size());
    }
    frame.spans.clear();
}

void GpuTimer::collect() {
    while (collected < submitted && collected < fence->GetCompletedValue())
        handIn(UINT(collected++ % FRAMES));
    if (lost)
        fw_gpu_lost(id, lost, "out of queries");
    lost = 0;
}
