// `cargo tracy` has the compiler include this ahead of a Tracy client that is on-demand or has a manual lifetime.
// Such a client drops what happens before a recorder connects, or what is still queued at the exit.
// Nothing here acts unless our recorder has started the program.

#ifdef TRACY_ENABLE

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <unistd.h>

#include "tracy/client/TracyProfiler.hpp"

namespace tracy_tools {

// "all" if every process of the tree can get a port, and "first" if there is only one.
static bool is_recorded() {
    const char* scope = getenv("@VARIABLE@");
    if (!scope || !*scope) return false;
    static char for_children[] = "@VARIABLE@=";
    if (strcmp(scope, "first") == 0) putenv(for_children);
    return true;
}

static void pause() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

static void wait_for_recorder() {
#ifdef TRACY_ON_DEMAND
    // The client may have found no free port.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    while (!tracy::GetProfiler().IsConnected()) {
        if (std::chrono::steady_clock::now() > deadline) return;
        pause();
    }
    const char text[] = "@WAITED@";
    tracy::Profiler::MessageAppInfo(text, sizeof text - 1);
#endif
}

#ifdef TRACY_MANUAL_LIFETIME

static pid_t process;

// A full shutdown would free what other threads may still use.
static void flush() {
    // A forked child has no thread that could send.
    if (getpid() != process || !tracy::ProfilerAvailable()) return;
    tracy::GetProfiler().RequestShutdown();
    while (!tracy::GetProfiler().HasShutdownFinished()) pause();
}

extern "C" TRACY_API void tracy_tools_startup_profiler(void);

extern "C" TRACY_API void ___tracy_startup_profiler(void) {
    tracy_tools_startup_profiler();
    if (!is_recorded()) return;
    process = getpid();
    atexit(flush);
    wait_for_recorder();
}

// The client's own definition follows.
#define ___tracy_startup_profiler tracy_tools_startup_profiler

#else

// The client's own constructors have a higher priority, or run on first use.
static struct BeforeMain {
    BeforeMain() {
        if (is_recorded()) wait_for_recorder();
    }
} before_main;

#endif

}  // namespace tracy_tools

#endif
