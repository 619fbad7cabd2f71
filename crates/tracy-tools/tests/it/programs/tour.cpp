// Something for every view of the heatmap. `tour FILES` instead has ten zones in each of that many files.
#include <algorithm>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tracy/Tracy.hpp"
#include "tracy/TracyC.h"

static TracyLockableN(std::mutex, shelf, "shelf");
static volatile unsigned sink;

__attribute__((noinline)) static void shuffle(int size) {
    ZoneScopedN("shuffle");
    std::vector<unsigned> values(size);
    for (auto& value : values) value = sink = sink * 1664525 + 1013904223;
    std::sort(values.begin(), values.end());
}

static void stock() {
    for (int i = 0; i < 20; i++) {
        ZoneScopedN("stock");
        std::lock_guard<LockableBase(std::mutex)> hold(shelf);
        shuffle(2000);
    }
}

static void frame(int number) {
    ZoneScopedN("frame");
    static char blocks[60];
    TracyAllocS(&blocks[number], 1000 * (number + 1), 4);
    if (number % 3 == 2) TracyFree(&blocks[number - 1]);
    shuffle(number == 41 ? 200000 : 40000 + 5000 * (number % 7));
    { ZoneScopedN("</script><b>bold</b><img src=x onerror=alert(1)>"); }
    TracyPlot("</noscript>\"load\"", 0.25 * (number % 16) - 1);
    FrameMark;
}

static void device() {
    static const ___tracy_source_location_data blur = {"blur", "device", __FILE__, __LINE__, 0};
    ___tracy_emit_gpu_new_context_serial({0, 1.0f, 0, 0, 2});
    ___tracy_emit_gpu_zone_begin_serial({uint64_t(&blur), 0, 0});
    ___tracy_emit_gpu_zone_end_serial({1, 0});
    ___tracy_emit_gpu_time_serial({1000, 0, 0});
    ___tracy_emit_gpu_time_serial({9000, 1, 0});
}

static void many(int files) {
    for (int zone = 0; zone < 10 * files; zone++) {
        const std::string file = "unit" + std::to_string(zone / 10) + ".c", name = "step " + std::to_string(zone);
        const auto place = ___tracy_alloc_srcloc(2 + zone % 10 * 20, file.data(), file.size(), name.data(), name.size(), 0);
        const TracyCZoneCtx open = ___tracy_emit_zone_begin_alloc(place, 1);
        for (int i = 0; i < zone; i++) sink = sink + 1;
        TracyCZoneEnd(open);
    }
}

int main(int count, char** arguments) {
    if (count > 1) return many(std::stoi(arguments[1])), 0;
    std::thread helper(stock);
    stock();
    helper.join();
    for (int number = 0; number < 60; number++) frame(number);
    device();
}
