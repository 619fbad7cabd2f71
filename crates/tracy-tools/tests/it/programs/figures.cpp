// Programs whose true figures are known. The first argument picks one.
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <thread>
#include <time.h>

#include "tracy/Tracy.hpp"

static thread_local bool tracks_heap = false;

__attribute__((noinline)) void* operator new(size_t size) {
    void* block = malloc(size);
    if (tracks_heap) TracyAllocS(block, size, 8);
    return block;
}

void operator delete(void* block) noexcept { free(block); }
void operator delete(void* block, size_t) noexcept { free(block); }

static void rest(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

static void spin(long ms) {
    timespec used{};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < ms) {
        for (volatile int i = 0; i < 100000; i++) {}
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

// Makes 2 to the power of `levels` paths.
static void branch(int levels) {
    if (levels == 0) return;
    { ZoneScopedN("left"); branch(levels - 1); }
    { ZoneScopedN("right"); branch(levels - 1); }
}

static void late(bool is_slower) {
    branch(16);
    ZoneScopedN("solve");
    rest(400);
    if (is_slower) { ZoneScopedN("extra"); rest(1600); }
}

static void spike() {
    static char texture, note;
    TracyPlot("waiting", int64_t(0));
    rest(100);
    TracyPlot("waiting", int64_t(700));
    TracyAlloc(&texture, 40000000);
    TracyFree(&texture);
    TracyPlot("waiting", int64_t(0));
    rest(400);
    TracyAlloc(&note, 10);
}

static void level() {
    static char world, door;
    TracyAlloc(&world, 70000000);
    rest(300);
    TracyAlloc(&door, 500);
    rest(200);
    TracyFree(&door);
    TracyFree(&world);
}

static int* volatile kept;

static void leak() {
    tracks_heap = true;
    for (int i = 0; i < 300; i++) {
        kept = new int;  // the leak
    }
    tracks_heap = false;
}

int main(int count, char** words) {
    auto is = [&](const char* mode) { return strcmp(words[1], mode) == 0; };
    if (is("late")) late(count > 2);
    if (is("spike")) spike();
    if (is("level")) level();
    if (is("leak")) leak();
    if (is("unmarked")) {
        { ZoneScopedN("start"); }
        spin(400);
    }
}
