// Streams, events and graphs captured from streams. Their handles and flags are the driver's own.
#include "runtime.h"

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    FORWARD(cuStreamCreateWithPriority(stream, flags, priority));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    FORWARD(cuStreamCreateWithPriority(stream, flags, 0));
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    FORWARD(cuStreamCreateWithPriority(stream, cudaStreamDefault, 0));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    FORWARD(cuStreamDestroy(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    FORWARD(cuStreamSynchronize(stream));
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    FORWARD(cuStreamQuery(stream));
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) {
    FORWARD(cuStreamGetFlags(stream, flags));
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) {
    FORWARD(cuStreamGetPriority(stream, priority));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    FORWARD(cuStreamWaitEvent(stream, event, flags));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    FORWARD(cuLaunchHostFunc(stream, function, data));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    FORWARD(cuEventCreate(event, flags));
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    FORWARD(cuEventCreate(event, cudaEventDefault));
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    FORWARD(cuEventDestroy(event));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    FORWARD(cuEventRecord(event, stream));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    FORWARD(cuEventSynchronize(event));
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    FORWARD(cuEventQuery(event));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    FORWARD(cuEventElapsedTime(milliseconds, start, end));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    FORWARD(cuStreamBeginCapture(stream, CUstreamCaptureMode(mode)));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    FORWARD(cuStreamEndCapture(stream, graph));
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status) {
    FORWARD(cuStreamIsCapturing(stream, reinterpret_cast<CUstreamCaptureStatus *>(status)));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags) {
    FORWARD(cuGraphInstantiateWithFlags(exec, graph, flags));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags) {
    FORWARD(cuGraphInstantiateWithFlags(exec, graph, flags));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
    FORWARD(cuGraphLaunch(exec, stream));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) {
    FORWARD(cuGraphExecDestroy(exec));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    FORWARD(cuGraphDestroy(graph));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags) {
    REQUIRE(callback && flags == 0);
    struct Pending {
        cudaStream_t stream;
        cudaStreamCallback_t callback;
        void *data;
    };
    auto call_once = [](void *opaque) {
        Pending *pending = static_cast<Pending *>(opaque);
        pending->callback(pending->stream, cudaSuccess, pending->data);
        delete pending;
    };
    return cudaLaunchHostFunc(stream, call_once, new Pending{stream, callback, data});
}
