// Events of many kinds in fixed numbers, for every client from 0.10.0. Needs TRACY_FIBERS.
#include <chrono>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>

#include "tracy/Tracy.hpp"
#include "tracy/TracyC.h"

static volatile unsigned long counter;

__attribute__((noinline)) static void burn() {
    for (int i = 0; i < 100000000; i++) counter = counter + 1;  // the hot line
}

// Before Tracy 0.11, which also added this macro, a location that is made at run time has no colour.
#ifdef TracyCLockAnnounce
#define AND_COLOR(color) , color
#else
#define AND_COLOR(color)
#endif

static void pictures() {
    unsigned char pixels[8 * 8 * 4];
    for (int i = 0; i < 8 * 8 * 4; i++) pixels[i] = 80 * (i / 4 % 4);
    FrameImage(pixels, 8, 8, 0, true);
    FrameMark;
    FrameMarkStart("io");
    FrameMarkEnd("io");
}

static void annotated() {
    ZoneScopedNCS("annotated", 0x102030, 4);
    ZoneText("first", 5);
    ZoneValue(255);
    ZoneColor(0x405060);
    const std::string wide(300, 'w');
    ZoneName(wide.data(), wide.size());
    TracyCZoneCtx dynamic = ___tracy_emit_zone_begin_alloc(
        ___tracy_alloc_srcloc_name(12, "level.lua", 9, "load", 4, "from a script", 13 AND_COLOR(0x708090)), 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    TracyCZoneEnd(dynamic);
    TracyMessageCS(wide.data(), wide.size(), 0xa0b0c0, 3);
    TracyMessageLC("fixed", 0x0000ff);
}

static void resources() {
    static char blocks[3][24];
    TracyAllocNS(blocks[0], 24, 3, "arena");
    TracyAllocN(blocks[1], 1ull << 40, "arena");
    TracyFreeNS(blocks[0], 3, "arena");
    TracyAlloc(blocks[2], 24);
    TracySharedLockable(std::shared_mutex, shelf);
    LockableName(shelf, "shelf 7", 7);
    { std::unique_lock<SharedLockableBase(std::shared_mutex)> write(shelf); LockMark(shelf); }
    std::thread([&] {
        tracy::SetThreadName("reader");
        ZoneScopedN("read");
        std::shared_lock<SharedLockableBase(std::shared_mutex)> read(shelf);
    }).join();
    TracyPlotConfig("heap", tracy::PlotFormatType::Memory, true, true, 0x112233);
    TracyPlot("heap", 1.5f);
    TracyPlot("heap", int64_t(-4));
}

static void device() {
    static const ___tracy_source_location_data pass = {"pass", "device", __FILE__, __LINE__, 0};
    ___tracy_emit_gpu_new_context_serial({0, 4.0f, 3, 0, 1});
    ___tracy_emit_gpu_context_name_serial({3, "queue", 5});
    ___tracy_emit_gpu_zone_begin_serial({uint64_t(&pass), 10, 3});
    ___tracy_emit_gpu_zone_begin_alloc_serial({___tracy_alloc_srcloc(1, "a.glsl", 6, "draw", 4 AND_COLOR(0)), 11, 3});
    ___tracy_emit_gpu_zone_end_serial({12, 3});
    ___tracy_emit_gpu_zone_end_serial({13, 3});
    for (uint16_t query = 10; query < 14; query++) ___tracy_emit_gpu_time_serial({query * 100, query, 3});
}

int main() {
    TracyAppInfo("variety", 7);
    pictures();
    annotated();
    resources();
    device();
    TracyFiberEnter("task");
    { ZoneScopedN("on a fiber"); }
    TracyFiberLeave;
    burn();
}
