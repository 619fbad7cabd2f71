// Zones that run and zones that wait, each running one in a function of its own.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "tracy/Tracy.hpp"

static volatile unsigned sink;

#define cpu_ms() ({ timespec used; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used); used.tv_sec * 1e3 + used.tv_nsec / 1e6; })
#define BURN(ms) for (double end = cpu_ms() + (ms); cpu_ms() < end;) for (int n = 0; n < 300000; n++) sink += n

extern "C" __attribute__((noipa)) void in_first(int ms) { BURN(ms); /* first */ }
extern "C" __attribute__((noipa)) void in_second(int ms) { BURN(ms); /* second */ }
extern "C" __attribute__((noipa)) void in_worker(int ms) { BURN(ms); /* worker */ }

// The arguments are the seconds to sleep before the rounds, and after them.
int main(int count, char **arguments) {
    std::this_thread::sleep_for(std::chrono::seconds(count > 1 ? atoi(arguments[1]) : 0));
    for (int round = 0; round < 20; round++) {
        { ZoneScopedN("first"); in_first(10); }
        { ZoneScopedN("second"); in_second(10); }
    }
    std::thread worker([] {
        tracy::SetThreadName("a worker with a long name");
        ZoneScopedN("work");
        in_worker(300);
    });
    { ZoneScopedN("join"); worker.join(); }
    puts("ready");
    fflush(stdout);
    ZoneScopedN("sleep");
    std::this_thread::sleep_for(std::chrono::milliseconds(count > 2 ? 1000 * atoi(arguments[2]) : 100));
}
