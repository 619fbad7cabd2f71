// shapes SHAPE SIZE: programs whose traces grow in one direction each.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

#include "tracy/Tracy.hpp"

static TracyLockable(std::mutex, shared);
static volatile long sink;

static void lock(long times) {
    while (times--) std::lock_guard<LockableBase(std::mutex)> hold(shared);
}

static void texts(long zones, long distinct) {
    char text[48];
    for (long i = 0; i < zones; i++) {
        ZoneScopedN("draw");
        ZoneText(text, snprintf(text, sizeof text, "assets/texture_%ld.png", i % distinct));
    }
}

static void names(long count) {
    char name[48];
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof name, "load asset %ld", i);
        ZoneTransientN(zone, name, true);
    }
}

static void messages(long count) {
    char text[48];
    for (long i = 0; i < count; i++) TracyMessage(text, snprintf(text, sizeof text, "step %ld", i));
}

// Each bit of `path` chooses one of two call sites, so each path has a stack of its own.
__attribute__((noinline)) static void allocate_below(long path, int depth) {
    if (depth == 0) {
        TracyAllocS(reinterpret_cast<void*>(16), 8, 24);
        TracyFree(reinterpret_cast<void*>(16));
    } else if (path & 1) {
        allocate_below(path >> 1, depth - 1);
        sink = sink + 1;
    } else {
        allocate_below(path >> 1, depth - 1);
        sink = sink * 3;
    }
}

int main(int, char** arguments) {
    const std::string shape = arguments[1];
    const long size = atol(arguments[2]);
    if (shape == "repeated-texts") texts(size, 100000);
    if (shape == "distinct-texts") texts(2 * size, size);
    if (shape == "names") names(size);
    if (shape == "stacks") for (long i = 0; i < 2 * size; i++) allocate_below(i % size, 20);
    if (shape == "messages") messages(size);
    if (shape == "lock-threads") for (long i = 0; i < size; i++) std::thread(lock, 10).join();
    if (shape == "lock-events") lock(size / 3);
}
