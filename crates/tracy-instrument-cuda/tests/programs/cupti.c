/* A stand-in for CUPTI and a GPU. Every type, constant and prototype is from NVIDIA's headers. */
#include <assert.h>
#include <cupti.h>
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel13 Kernel;
typedef CUpti_ActivityMemcpy7 Copy;
typedef CUpti_ActivityMemcpyPtoP5 PeerCopy;
typedef CUpti_ActivityMemset5 Set;
#else
typedef CUpti_ActivityKernel9 Kernel;
typedef CUpti_ActivityMemcpy6 Copy;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopy;
typedef CUpti_ActivityMemset4 Set;
#endif

/* The records of the other supported releases have these fields in the same places. */
#define SAME(old, new, f) _Static_assert(offsetof(CUpti_Activity##old, f) == offsetof(new, f), #f);
#define LIKE(old, new) SAME(old, new, start) SAME(old, new, end) SAME(old, new, deviceId) \
    SAME(old, new, streamId) SAME(old, new, correlationId)
#define KERNEL(old) LIKE(old, Kernel) SAME(old, Kernel, name)
KERNEL(Kernel8) KERNEL(Kernel9) LIKE(MemcpyPtoP4, PeerCopy) LIKE(Memset4, Set)
LIKE(Memcpy5, Copy) SAME(Memcpy5, Copy, copyKind) LIKE(Memcpy6, Copy) SAME(Memcpy6, Copy, copyKind)
#if CUPTI_API_VERSION >= 130000
KERNEL(Kernel10) KERNEL(Kernel11) KERNEL(Kernel12)
#endif

typedef union { CUpti_ActivityKind kind; Kernel kernel; Copy copy; PeerCopy peer; Set set; } Record;

#define DRIVER(name) CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_##name
#define RUNTIME(name) CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_##name
#define NAMED(domain, name) {domain(name), #name}
static const struct { unsigned domain, id; const char *name; } NAMES[] = {
    NAMED(DRIVER, cuLaunchKernel), NAMED(DRIVER, cuGraphLaunch_ptsz), NAMED(DRIVER, cuMemcpyPeer),
    NAMED(DRIVER, cuMemcpyHtoD_v2), NAMED(DRIVER, cuMemsetD8_v2), NAMED(DRIVER, cuMemAlloc_v2),
    NAMED(DRIVER, cuMemAllocPitch_v2), NAMED(DRIVER, cuMemFree_v2), NAMED(DRIVER, cuCtxSynchronize),
    NAMED(RUNTIME, cudaLaunchKernel_v7000),
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc callback;
static void *user;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static char enabled[3][2048], kinds[256];
static Record pending[1000];
static size_t count, dropped;
static _Atomic unsigned flushes;
/* Launch numbers wrap at 16 bits and at 32. */
static uint32_t correlation = UINT32_MAX - 1000;
static uint64_t busy_until;

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

/* Hands over the pending records, last first. */
static void deliver(void) {
    if (!count) return;
    uint8_t *buffer;
    size_t size, limit, used = 0;
    request(&buffer, &size, &limit);
    assert((uintptr_t)buffer % 8 == 0 && size >= sizeof pending && limit == 0);
    for (; count; used += sizeof(Record)) memcpy(buffer + used, &pending[--count], sizeof(Record));
    complete(NULL, 0, buffer, size, used);
}

#define API(declaration, ...) CUptiResult declaration { __VA_ARGS__; return CUPTI_SUCCESS; }
#define LOCKED(...) pthread_mutex_lock(&lock); __VA_ARGS__; pthread_mutex_unlock(&lock)
API(cuptiGetVersion(uint32_t *v), char *set = getenv("VERSION"); *v = set ? atoi(set) : CUPTI_API_VERSION)
API(cuptiGetTimestamp(uint64_t *time), *time = now())
API(cuptiGetResultString(CUptiResult result, const char **text), *text = "a result")
API(cuptiActivityEnable(CUpti_ActivityKind kind), kinds[kind] = 1)
API(cuptiActivityDisable(CUpti_ActivityKind kind), kinds[kind] = 0)
API(cuptiActivityFlushAll(uint32_t flag), LOCKED(deliver()); flushes++)
API(cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *out),
    LOCKED(*out = dropped, dropped = 0))
API(cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc r, CUpti_BuffersCallbackCompleteFunc c),
    request = r, complete = c)
API(cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc function, void *data),
    if (callback) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    callback = function, user = data, *handle = (void *)&user)
API(cuptiUnsubscribe(CUpti_SubscriberHandle handle),
    assert(handle == (void *)&user); callback = NULL; memset(enabled, 0, sizeof enabled))
API(cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain, CUpti_CallbackId id),
    enabled[domain][id] = on)
API(cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record),
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(Record) : buffer;
    if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next)

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (NAMES[i].domain == domain && NAMES[i].id == id) return *name = NAMES[i].name, CUPTI_SUCCESS;
    return CUPTI_ERROR_INVALID_PARAMETER;
}

static void notify(unsigned domain, unsigned id, int site, uint32_t number, const void *in, CUresult result) {
    CUpti_CallbackData data = {.callbackSite = site, .correlationId = number, .functionParams = in,
                               .functionReturnValue = &result};
    if (enabled[domain][id]) callback(user, domain, id, &data);
}

static void call(unsigned domain, unsigned id, const void *in, CUresult result) {
    notify(domain, id, CUPTI_API_ENTER, ++correlation, in, result);
    notify(domain, id, CUPTI_API_EXIT, correlation, in, result);
}

static void push(Record record) {
    if (!kinds[record.kind]) return;
    LOCKED(pending[count++] = record; if (count == 1000) deliver());
}

/* The device takes work in turn, 20 microseconds after its launch at the soonest. */
static uint64_t reserve(uint64_t ns) {
    uint64_t soonest = now() + 20000, start = soonest > busy_until ? soonest : busy_until;
    busy_until = start + ns + 100;
    return start;
}

#define PUSH(member, what, at, ns, stream, ...) do { uint64_t start = at; push((Record){.member = { \
    .kind = CUPTI_ACTIVITY_KIND_##what, .start = start, .end = start + (ns), .deviceId = 1, \
    .contextId = 99, .streamId = stream, .correlationId = correlation, __VA_ARGS__}}); } while (0)
#define RUN(symbol, at, ns, stream) PUSH(kernel, CONCURRENT_KERNEL, at, ns, stream, .name = symbol)

static void wait_for_device(void) {
    call(DRIVER(cuCtxSynchronize), NULL, 0);
    while (now() < busy_until + 1000000) {}
}

void singles(void) {
    for (int i = 0; i < 64000; i++) {
        call(DRIVER(cuLaunchKernel), NULL, 0);
        RUN("_Z5saxpyifPfS_", reserve(1500), 1500, 7);
    }
    wait_for_device();
}

void graphs(void) {
    for (int i = 0; i < 2000; i++) {
        call(DRIVER(cuGraphLaunch_ptsz), NULL, 0);
        for (int node = 0; node < 32; node++) RUN("_Z5saxpyifPfS_", reserve(1100), 1100, 7);
    }
    wait_for_device();
}

void one(void) {
    call(DRIVER(cuLaunchKernel), NULL, 0);
    RUN("f", reserve(50), 50, 7);
    wait_for_device();
}

void mixed(void) {
    call(DRIVER(cuMemcpyHtoD_v2), NULL, 0);
    PUSH(copy, MEMCPY, reserve(11), 11, 7, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
    call(DRIVER(cuMemcpyPeer), NULL, 0);
    PUSH(peer, MEMCPY2, reserve(12), 12, 7, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
    call(DRIVER(cuMemsetD8_v2), NULL, 0);
    PUSH(set, MEMSET, reserve(13), 13, 7);

    uint32_t outer = ++correlation;
    notify(RUNTIME(cudaLaunchKernel_v7000), CUPTI_API_ENTER, outer, NULL, 0);
    call(DRIVER(cuLaunchKernel), NULL, 0);
    notify(RUNTIME(cudaLaunchKernel_v7000), CUPTI_API_EXIT, outer, NULL, 0);
    RUN("_ZN5maths6reduce17h0123456789abcdefE", reserve(14), 14, 7);

    call(DRIVER(cuGraphLaunch_ptsz), NULL, 0);
    uint64_t both = reserve(900);
    RUN("overlapping", both, 500, 7);
    RUN("overlapping", both + 400, 500, 7);
    RUN(NULL, reserve(15), 15, 7);
    RUN("untimed", 0, 0, 7);
    LOCKED(dropped += 4);
    wait_for_device();

    CUdeviceptr address = 0x7000;
    size_t pitch = 512;
    call(DRIVER(cuMemFree_v2), &(cuMemFree_v2_params){0x1234}, 0);
    call(DRIVER(cuMemAlloc_v2), &(cuMemAlloc_v2_params){&address, 666}, CUDA_ERROR_OUT_OF_MEMORY);
    call(DRIVER(cuMemAlloc_v2), &(cuMemAlloc_v2_params){&address, 4096}, 0);
    call(DRIVER(cuMemAlloc_v2), &(cuMemAlloc_v2_params){&address, 4096}, 0);
    call(DRIVER(cuMemFree_v2), &(cuMemFree_v2_params){address}, 0);
    address = 0x9000;
    call(DRIVER(cuMemAllocPitch_v2), &(cuMemAllocPitch_v2_params){&address, &pitch, 500, 3, 4}, 0);
}

void streams(void) {
    for (int stream = 100; stream < 400; stream++) {
        call(DRIVER(cuLaunchKernel), NULL, 0);
        RUN("spread", reserve(16), 16, stream);
    }
    wait_for_device();
}

/* Returns after more rounds of collection than a record is ever held for. Each begins with a flush. */
void wait_for_collection(void) {
    unsigned before = flushes;
    while (flushes < before + 8) nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

/* A record that is held back while the stream's later work is sent. */
static uint64_t late_start;
static uint32_t late_launch;

void launch_late(void) {
    call(DRIVER(cuLaunchKernel), NULL, 0);
    late_start = reserve(17), late_launch = correlation;
}

void deliver_late(void) {
    uint32_t latest = correlation;
    correlation = late_launch;
    RUN("late", late_start, 17, 7);
    correlation = latest;
}
