// flood KIND COUNT: that many events of one kind, as fast as the client takes them unless it is `steady`.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>


#include "tracy/Tracy.hpp"

static void four_zones() {
    ZoneScopedN("frame");
    { ZoneScopedN("input"); }
    {
        ZoneScopedN("update");
        { ZoneScopedN("collide"); }
    }
}

// Two million zones a second. Each millisecond is a frame, with a name, a message and an allocation of its own.
static void steady(int64_t count) {
    const auto start = std::chrono::steady_clock::now();
    for (int64_t step = 0; step < count / 2000; step++) {
        const std::string name = "step " + std::to_string(step);
        ZoneTransientN(zone, name.c_str(), true);
        TracyMessage(name.data(), name.size());
        TracyAlloc(&step, 16);
        for (int i = 0; i < 2000; i += 4) four_zones();
        TracyFree(&step);
        FrameMark;
        std::this_thread::sleep_until(start + std::chrono::milliseconds(step + 1));
    }
}

static void on_four_threads(int64_t count) {
    std::vector<std::thread> threads;
    for (int thread = 0; thread < 4; thread++) {
        threads.emplace_back([=] { for (int64_t i = 0; i < count / 4; i += 4) four_zones(); });
    }
    for (auto& thread : threads) thread.join();
}

int main(int, char** arguments) {
    const std::string kind = arguments[1];
    const int64_t count = atoll(arguments[2]);
    const auto block = [](int64_t number) { return reinterpret_cast<void*>(16 * (number + 1)); };
    char text[32];
    if (kind == "zones") for (int64_t i = 0; i < count; i += 4) four_zones();
    if (kind == "threads") on_four_threads(count);
    if (kind == "steady") steady(count);
    if (kind == "plots") for (int64_t i = 0; i < count; i++) TracyPlot("level", i);
    if (kind == "messages") for (int64_t i = 0; i < count; i++) TracyMessage(text, snprintf(text, sizeof text, "step %ld", long(i)));
    if (kind == "allocations") for (int64_t i = 0; i < count; i++) { TracyAlloc(block(i), 16); TracyFree(block(i)); }
    if (kind == "hoard") {
        for (int64_t i = 0; i < count; i++) TracyAlloc(block(i), 16);
        for (int64_t i = 0; i < count; i++) TracyFree(block(i));
    }
}
