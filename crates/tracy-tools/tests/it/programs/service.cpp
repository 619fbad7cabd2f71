// service COUNT [SLOW...]: that many requests of about a millisecond, or with 0 no end of them. Those that are listed
// take 80 ms. With `crash` among them, it crashes at the end, and with `stall` its client is slow to exit. What it does
// at its start lasts for the whole run.
//
// service call|serve COUNT: the two ends of that many calls, through the pipes `there` and `back`.
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "tracy/Tracy.hpp"

static volatile unsigned long counter;

__attribute__((noinline)) static void spin(int microseconds) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    while (std::chrono::steady_clock::now() < end)
        for (int i = 0; i < 5000; i++) counter = counter + 1;  // the hot line
}

static void exchange(bool is_caller, int count) {
    const int there = open("there", is_caller ? O_WRONLY : O_RDONLY);
    const int back = open("back", is_caller ? O_RDONLY : O_WRONLY);
    TracyAlloc(reinterpret_cast<void*>(0x1000), is_caller ? 100 : 200);
    char byte = 0;
    for (int id = 0; id < count; id++) {
        if (is_caller) {
            ZoneScopedN("call");
            if (write(there, &byte, 1) != 1 || read(back, &byte, 1) != 1) abort();
        } else {
            if (read(there, &byte, 1) != 1) abort();
            { ZoneScopedN("serve"); spin(100); }
            if (write(back, &byte, 1) != 1) abort();
        }
    }
}

// Silences the client for a while, as loading a large program's symbols does at its exit.
static void stall_client() {
#ifdef __linux__
    signal(SIGUSR2, [](int) { usleep(1500000); });
    DIR* threads = opendir("/proc/self/task");
    while (const dirent* thread = readdir(threads)) {
        std::string name;
        std::getline(std::ifstream(std::string("/proc/self/task/") + thread->d_name + "/comm"), name);
        if (name == "Tracy Profiler" && syscall(SYS_tgkill, getpid(), atoi(thread->d_name), SIGUSR2) == 0) puts("stalled");
    }
    fflush(stdout);
#endif
}

static void request(int id, bool is_slow) {
    ZoneScopedN("request");
    const std::string text = "id=" + std::to_string(id);
    ZoneText(text.data(), text.size());
    const std::string name = "job " + std::to_string(id);
    ZoneTransientN(job, name.c_str(), true);
    TracyAlloc(&id, 16);
    if (is_slow) usleep(80000);
    spin(300);
    TracyFree(&id);
    TracyMessage(text.data(), text.size());
}

int main(int count, char** arguments) {
    const std::set<std::string> words(arguments + 2, arguments + count);
    const std::string first = arguments[1];
    if (first == "call" || first == "serve") return exchange(first == "call", atoi(arguments[2])), 0;

    while (words.count("stall") && !tracy::GetProfiler().IsConnected()) usleep(1000);
    ZoneScopedN("whole run");
    ZoneText("from the start", 14);
    static char arena[4096];
    TracyAllocNS(arena, sizeof arena, 2, "arena");
    TracyPlot("setting", 42.0);
    static TracyLockable(std::mutex, gate);
    std::atomic<bool> is_over{false};
    std::thread keeper([&] {
        tracy::SetThreadName("keeper");
        ZoneScopedN("keeping");
        std::lock_guard<LockableBase(std::mutex)> held(gate);
        while (!is_over) usleep(5000);
    });
    for (int id = 0; first == "0" || id < std::stoi(first); id++) {
        request(id, words.count(std::to_string(id)));
        FrameMark;
#ifdef _WIN32
        spin(700);  // It cannot sleep so briefly.
#else
        usleep(700);
#endif
        if (id % 50 == 0) printf("done %d\n", id), fflush(stdout);
    }
    if (words.count("crash")) raise(SIGSEGV);
    if (words.count("stall")) stall_client();
    is_over = true;
    keeper.join();
}
