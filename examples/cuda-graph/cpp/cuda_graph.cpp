// The work of ../src/main.rs, profiled with Tracy's own CUDA header. docs/guides/cpp.md shows how to build it.
// It makes the same driver calls as the Rust program, so a host compiler is enough.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <tracy/Tracy.hpp>
#include <tracy/TracyCUDA.hpp>

#define CHECK(call) check_call(call, #call)

namespace {

constexpr unsigned LENGTH = 65536, BLOCK = 256, CHAIN = 32, ROUNDS = 2000;
constexpr float A = 1e-6f, X = 1.0f;

using Clock = std::chrono::steady_clock;

void check_call(CUresult result, const char* call) {
    if (result == CUDA_SUCCESS) return;
    const char* cause = nullptr;
    cuGetErrorString(result, &cause);
    std::fprintf(stderr, "error: `%s` failed: %s (%d)\n", call, cause ? cause : "unknown error", int(result));
    std::exit(1);
}

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

struct Saxpy {
    CUstream stream;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr x, y;

    explicit Saxpy(const char* ptx_file) {
        // The default stream cannot be captured.
        CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        CHECK(cuModuleLoad(&module, ptx_file));
        CHECK(cuModuleGetFunction(&kernel, module, "_Z5saxpyjfPKfPf"));
        CHECK(cuMemAlloc(&x, LENGTH * sizeof(float)));
        CHECK(cuMemAlloc(&y, LENGTH * sizeof(float)));
        const std::vector<float> values(LENGTH, X);
        CHECK(cuMemcpyHtoDAsync(x, values.data(), LENGTH * sizeof(float), stream));
        CHECK(cuStreamSynchronize(stream));
    }

    ~Saxpy() {
        CHECK(cuMemFree(x));
        CHECK(cuMemFree(y));
        CHECK(cuModuleUnload(module));
        CHECK(cuStreamDestroy(stream));
    }

    void launch() {
        unsigned n = LENGTH;
        float a = A;
        void* arguments[] = {&n, &a, &x, &y};
        CHECK(cuLaunchKernel(kernel, LENGTH / BLOCK, 1, 1, BLOCK, 1, 1, 0, stream, arguments, nullptr));
    }

    void zero_y() {
        CHECK(cuMemsetD8Async(y, 0, LENGTH * sizeof(float), stream));
        CHECK(cuStreamSynchronize(stream));
    }

    // Each sum is rounded to a float, so the result is close but not exact.
    void check_y() {
        float first = 0;
        CHECK(cuMemcpyDtoHAsync(&first, y, sizeof first, stream));
        CHECK(cuStreamSynchronize(stream));
        const float expected = ROUNDS * CHAIN * A * X;
        if (std::fabs(first - expected) <= 0.005f * expected) return;
        std::fprintf(stderr, "error: y[0] is %g, which is not within 0.5%% of %g\n", first, expected);
        std::exit(1);
    }
};

double launch_one_by_one(Saxpy& saxpy) {
    ZoneScopedN("stream launches");
    const auto start = Clock::now();
    for (unsigned i = 0; i < ROUNDS * CHAIN; i++) saxpy.launch();
    CHECK(cuStreamSynchronize(saxpy.stream));
    return milliseconds_since(start);
}

CUgraphExec capture(Saxpy& saxpy) {
    ZoneScopedN("graph capture");
    CUgraph graph;
    CUgraphExec executable;
    CHECK(cuStreamBeginCapture(saxpy.stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    for (unsigned i = 0; i < CHAIN; i++) saxpy.launch();
    CHECK(cuStreamEndCapture(saxpy.stream, &graph));
    CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cuGraphDestroy(graph));
    CHECK(cuGraphUpload(executable, saxpy.stream));
    return executable;
}

double replay(CUgraphExec graph, Saxpy& saxpy) {
    ZoneScopedN("graph launches");
    const auto start = Clock::now();
    for (unsigned i = 0; i < ROUNDS; i++) CHECK(cuGraphLaunch(graph, saxpy.stream));
    CHECK(cuStreamSynchronize(saxpy.stream));
    return milliseconds_since(start);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) {
        std::fprintf(stderr, "usage: cuda_graph path/to/saxpy.ptx\n");
        return 2;
    }
    CUdevice device;
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    // The primary context, because Tracy's header also calls CUDA's runtime, which uses that one.
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));

    [[maybe_unused]] auto profiler = TracyCUDAContext();
    TracyCUDAContextName(profiler, "cuda-graph", std::strlen("cuda-graph"));
    TracyCUDAStartProfiling(profiler);
    {
        Saxpy saxpy(argv[1]);
        saxpy.zero_y();
        const double stream_time = launch_one_by_one(saxpy);
        saxpy.check_y();
        TracyCUDACollect(profiler);

        const CUgraphExec graph = capture(saxpy);
        saxpy.zero_y();
        const double graph_time = replay(graph, saxpy);
        saxpy.check_y();
        TracyCUDACollect(profiler);
        CHECK(cuGraphExecDestroy(graph));

        std::printf("stream launches: %.3f ms\ngraph launches: %.3f ms\nspeed-up: %.2f\n", stream_time, graph_time,
                    stream_time / graph_time);
    }
    TracyCUDAStopProfiling(profiler);
    TracyCUDAContextDestroy(profiler);
    CHECK(cuDevicePrimaryCtxRelease(device));
}
