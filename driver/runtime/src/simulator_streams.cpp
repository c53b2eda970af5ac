// The simulator as a driver: streams, events and captured graphs.
#include <time.h>

#include "simulator.h"

struct CUgraph_st {
    std::vector<__warpc::sim::Work> work;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
    unsigned flags;
    int priority;
    // The graph being captured. It expires for every stream and event that joined it when the capture ends.
    std::weak_ptr<CUgraph_st> capture;
    std::shared_ptr<CUgraph_st> capture_begun_here;
};

struct CUevent_st {
    unsigned flags;
    double recorded_at_ms;
    std::weak_ptr<CUgraph_st> capture;
};

namespace __warpc {
namespace sim {

constexpr int GREATEST_PRIORITY = -5;

static bool is_default(CUstream stream) {
    return stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
}

static CUresult resolve(CUstream *stream) {
    if (is_default(*stream)) *stream = &immortal<CUstream_st>();
    else if (!is_handle(*stream)) return CUDA_ERROR_INVALID_HANDLE;
    return CUDA_SUCCESS;
}

CUresult submit(CUstream stream, Work work) {
    SIM_TRY(resolve(&stream));
    if (auto graph = stream->capture.lock()) {
        graph->work.push_back(work);
        return CUDA_SUCCESS;
    }
    // Nothing runs after a kernel has failed, although the program may not have heard of it yet.
    return state().unnoticed_failure ? CUDA_SUCCESS : work();
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    if (least) *least = 0;
    if (greatest) *greatest = GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority) {
    SIM_ENTER();
    SIM_REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING);
    priority = priority > 0 ? 0 : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
    *stream = new_handle(CUstream_st{flags, priority, {}, {}});
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
    SIM_ENTER();
    return delete_handle(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
    SIM_ENTER();
    SIM_TRY(resolve(&stream));
    return stream->capture.expired() ? synchronize() : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult cuStreamQuery(CUstream stream) {
    return sim::cuStreamSynchronize(stream);
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags) {
    SIM_ENTER();
    SIM_TRY(resolve(&stream));
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetPriority(CUstream stream, int *priority) {
    SIM_ENTER();
    SIM_TRY(resolve(&stream));
    *priority = stream->priority;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) {
    SIM_ENTER();
    SIM_TRY(resolve(&stream));
    if (!is_handle(event)) return CUDA_ERROR_INVALID_HANDLE;
    if (!event->capture.expired()) stream->capture = event->capture;
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    SIM_ENTER();
    SIM_REQUIRE(function);
    return submit(stream, [=] {
        synchronize();
        function(data);
        return CUDA_SUCCESS;
    });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    SIM_ENTER();
    SIM_REQUIRE(event && flags < 8);
    *event = new_handle(CUevent_st{flags, 0, {}});
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    SIM_ENTER();
    return delete_handle(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    SIM_ENTER();
    SIM_TRY(resolve(&stream));
    if (!is_handle(event)) return CUDA_ERROR_INVALID_HANDLE;
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->recorded_at_ms = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
    event->capture = stream->capture;
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
    SIM_ENTER();
    return is_handle(event) ? synchronize() : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventQuery(CUevent event) {
    return sim::cuEventSynchronize(event);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    SIM_ENTER();
    SIM_REQUIRE(milliseconds);
    for (CUevent event : {start, end}) {
        bool timed = is_handle(event) && event->recorded_at_ms > 0 && !(event->flags & CU_EVENT_DISABLE_TIMING);
        if (!timed) return CUDA_ERROR_INVALID_HANDLE;
    }
    *milliseconds = end->recorded_at_ms - start->recorded_at_ms;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
    SIM_ENTER();
    if (stream == nullptr || stream == cudaStreamLegacy) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    SIM_TRY(resolve(&stream));
    if (!stream->capture.expired()) return CUDA_ERROR_ILLEGAL_STATE;
    stream->capture = stream->capture_begun_here = std::make_shared<CUgraph_st>();
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
    SIM_ENTER();
    SIM_TRY(resolve(&stream));
    if (!stream->capture_begun_here) return CUDA_ERROR_ILLEGAL_STATE;
    *graph = new_handle(*stream->capture_begun_here);
    stream->capture_begun_here.reset();
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    SIM_ENTER();
    SIM_TRY(resolve(&stream));
    *status = stream->capture.expired() ? CU_STREAM_CAPTURE_STATUS_NONE : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long) {
    SIM_ENTER();
    SIM_REQUIRE(exec && is_handle(graph));
    *exec = new_handle(CUgraphExec_st{*graph});
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
    SIM_ENTER();
    SIM_REQUIRE(is_handle(exec));
    for (const Work &work : exec->work) SIM_TRY(submit(stream, work));
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec) {
    SIM_ENTER();
    return delete_handle(exec);
}

CUresult cuGraphDestroy(CUgraph graph) {
    SIM_ENTER();
    return delete_handle(graph);
}

}
}
