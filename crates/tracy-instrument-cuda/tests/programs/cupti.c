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
#define NAMED(api, name) {CUPTI_CB_DOMAIN_##api##_API, CUPTI_##api##_TRACE_CBID_##name, #name}
/* The test lists every callback of the headers in `names.h`. */
static const struct { unsigned domain, id; const char *name; } NAMES[] = {
#include "names.h"
};

/* A buffer that CUPTI holds. A thread fills one at a time, with a record at each launch. */
typedef struct Buffer {
    struct Buffer *next;
    pthread_t thread;
    uint8_t *data;
    size_t size, capacity, count;
    /* When its last record is complete. */
    uint64_t ready;
} Buffer;

#define HOUR 3600000000000ull

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_CallbackFunc callback;
static void *user;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static char enabled[3][2048], kinds[256];
/* The newest is first. */
static Buffer *held;
static size_t requests, dropped;
static _Atomic unsigned flushes;
/* Launch numbers wrap at 16 bits and at 32. */
static uint32_t correlation = UINT32_MAX - 1000;
static uint64_t busy_until;

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void clear_unfinished(Record *record, uint64_t time) {
#define CLEAR(member) if (record->member.end > time) record->member.start = record->member.end = 0; break
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_MEMCPY: CLEAR(copy);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: CLEAR(peer);
    case CUPTI_ACTIVITY_KIND_MEMSET: CLEAR(set);
    default: CLEAR(kernel);
    }
}

/* No order is promised, so the records go last first. */
static void hand_over(Buffer *buffer, uint64_t time) {
    Record *records = (Record *)buffer->data;
    for (size_t i = 0, last = buffer->count - 1; i < buffer->count / 2; i++) {
        Record first = records[i];
        records[i] = records[last - i];
        records[last - i] = first;
    }
    for (size_t i = 0; i < buffer->count; i++) clear_unfinished(&records[i], time);
    complete(NULL, 0, buffer->data, buffer->size, buffer->count * sizeof(Record));
    free(buffer);
}

/* Only a forced flush returns unfinished records, and CUPTI's own thread returns only full buffers. */
typedef enum { FULL_AND_FINISHED, FINISHED, ALL } Which;

static void deliver(Which which) {
    uint64_t time = now();
    Buffer *due = NULL;
    for (Buffer **link = &held, *buffer; (buffer = *link);) {
        int is_full = buffer->count == buffer->capacity;
        if (which == ALL || (buffer->ready <= time && (which == FINISHED || is_full))) {
            *link = buffer->next;
            buffer->next = due;
            due = buffer;
        } else {
            link = &buffer->next;
        }
    }
    for (Buffer *next; due; due = next) {
        next = due->next;
        hand_over(due, time);
    }
}

static Buffer *buffer_with_room(void) {
    Buffer *buffer = held;
    while (buffer && !pthread_equal(buffer->thread, pthread_self())) buffer = buffer->next;
    if (buffer && buffer->count < buffer->capacity) return buffer;
    if (++requests % 500 == 0) deliver(FULL_AND_FINISHED);
    buffer = calloc(1, sizeof *buffer);
    size_t limit;
    request(&buffer->data, &buffer->size, &limit);
    buffer->capacity = buffer->size / sizeof(Record);
    if (limit && limit < buffer->capacity) buffer->capacity = limit;
    assert((uintptr_t)buffer->data % ACTIVITY_RECORD_ALIGNMENT == 0 && buffer->capacity > 0);
    buffer->thread = pthread_self();
    buffer->next = held;
    return held = buffer;
}

#define API(declaration, ...) CUptiResult declaration { __VA_ARGS__; return CUPTI_SUCCESS; }
#define LOCKED(...) pthread_mutex_lock(&lock); __VA_ARGS__; pthread_mutex_unlock(&lock)
API(cuptiGetVersion(uint32_t *v), char *set = getenv("VERSION"); *v = set ? atoi(set) : CUPTI_API_VERSION)
API(cuptiGetTimestamp(uint64_t *time), *time = now())
API(cuptiGetResultString(CUptiResult result, const char **text), *text = "a result")
API(cuptiActivityEnable(CUpti_ActivityKind kind), kinds[kind] = 1)
API(cuptiActivityDisable(CUpti_ActivityKind kind), kinds[kind] = 0)
API(cuptiActivityFlushAll(uint32_t flag),
    if (!complete) return CUPTI_ERROR_INVALID_OPERATION;
    LOCKED(deliver(flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? ALL : FINISHED)); flushes++)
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

/* Returns the buffer, which stays only while its work is unfinished. */
static Buffer *push(Record record, uint64_t end) {
    if (!kinds[record.kind]) return NULL;
    pthread_mutex_lock(&lock);
    Buffer *buffer = buffer_with_room();
    ((Record *)buffer->data)[buffer->count++] = record;
    if (end > buffer->ready) buffer->ready = end;
    pthread_mutex_unlock(&lock);
    return buffer;
}

/* The device takes work in turn, 20 microseconds after its launch at the soonest. */
static uint64_t reserve(uint64_t ns) {
    uint64_t soonest = now() + 20000, start = soonest > busy_until ? soonest : busy_until;
    busy_until = start + ns + 100;
    return start;
}

#define PUSH(member, what, at, ns, stream, ...) do { uint64_t start = at; push((Record){.member = { \
    .kind = CUPTI_ACTIVITY_KIND_##what, .start = start, .end = start + (ns), .deviceId = 1, \
    .contextId = 99, .streamId = stream, .correlationId = correlation, __VA_ARGS__}}, start + (ns)); } while (0)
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

void endless(void) {
    call(DRIVER(cuLaunchKernel), NULL, 0);
    RUN("endless", now(), HOUR, 8);
}

/* The device never runs out of work. */
static void stay_busy_after(int kernels) {
    for (int i = 0; i < kernels; i++) {
        call(DRIVER(cuLaunchKernel), NULL, 0);
        RUN("finished", reserve(18), 18, 7);
    }
    endless();
    wait_for_device();
}

void busy_after_3(void) { stay_busy_after(3); }
void busy_after_10000(void) { stay_busy_after(10000); }

/* A record whose buffer CUPTI keeps while the stream's later work is sent. */
static Buffer *late;

void launch_late(void) {
    call(DRIVER(cuLaunchKernel), NULL, 0);
    uint64_t start = reserve(17);
    Kernel kernel = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = start, .end = start + 17,
                     .deviceId = 1, .streamId = 7, .correlationId = correlation, .name = "late"};
    late = push((Record){.kernel = kernel}, start + HOUR);
}

void deliver_late(void) { LOCKED(late->ready = 0); }

/* Each call fails, so that it has no outputs to read. */
void every_call(void) {
    static const uint64_t parameters[32];
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        call(NAMES[i].domain, NAMES[i].id, parameters, CUDA_ERROR_INVALID_VALUE);
}
