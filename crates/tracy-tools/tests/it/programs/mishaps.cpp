// mishaps CASE [FILE]: ten zones named `before`, then what CASE says.
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>
#ifdef __linux__
#include <sys/socket.h>
#include <sys/syscall.h>
#endif
#ifdef _WIN32
#include <windows.h>
#endif

#include "tracy/Tracy.hpp"
#include "tracy/TracyC.h"

static void pause_ms(int time) { std::this_thread::sleep_for(std::chrono::milliseconds(time)); }

#ifdef __linux__
static std::atomic<bool> has_sent_welcome;

// Replaces the C library's. The welcome follows the handshake's answer, which is one byte.
extern "C" ssize_t send(int socket, const void* buffer, size_t size, int flags) {
    const ssize_t sent = syscall(SYS_sendto, socket, buffer, size, flags, nullptr, 0);
    if (sent > 1) has_sent_welcome = true;
    return sent;
}

// The client counts as connected before it has sent its welcome and installed its crash handlers.
// That of SIGABRT comes last.
static void wait_for_recorder() {
    while (!has_sent_welcome) pause_ms(1);
    struct sigaction action;
    while (sigaction(SIGABRT, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) pause_ms(1);
}
#else
static void wait_for_recorder() {
    while (!TracyIsConnected) pause_ms(1);
}
#endif

// The instruction that fails is the first of its line.
__attribute__((noipa)) static void store(volatile int* place) {
    asm volatile("nop");
    *place = 1;
}

// Writes its process id to FILE once connected, and runs until FILE is removed.
static void run_while_exists(const char* path) {
    FILE* file = fopen(path, "w");
    fprintf(file, "%d", getpid());
    fclose(file);
    while (access(path, F_OK) == 0) {
        for (int i = 0; i < 100; i++) { ZoneScopedN("tick"); }
        pause_ms(5);
    }
    puts("ran to the end");
}

int main(int, char** arguments) {
    const std::string what = arguments[1];
    if (what == "empty") return 0;
#ifdef _WIN32
    // What Windows does by default. Wine would exit with 0.
    if (what == "run") SetConsoleCtrlHandler([](DWORD) -> BOOL { ExitProcess(STATUS_CONTROL_C_EXIT); }, TRUE);
#endif
    wait_for_recorder();
    for (int i = 0; i < 10; i++) { ZoneScopedN("before"); }
    ZoneScopedN("around");
    if (what == "exit") exit(7);
    if (what == "abort") abort();
    if (what == "segfault") store(nullptr);
    if (what == "worker") {
        ZoneScopedN("joining");
        std::thread([] { ZoneScopedN("doomed"); store(nullptr); }).join();
    }
    if (what == "stubborn") {
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
    }
    if (what == "stubborn" || what == "run") run_while_exists(arguments[2]);
#ifndef _WIN32
    if (what == "broken-pipe") raise(SIGPIPE);
    if (what == "fork") {
        // The child keeps the client's socket open after its parent has died, while `held` exists.
        if (fork() == 0) {
            while (access("held", F_OK) == 0) pause_ms(10);
            _exit(0);
        }
        run_while_exists(arguments[2]);
        _exit(0);
    }
#endif
    if (what == "misuse") {
        TracyCZoneN(outer, "outer", 1);
        TracyCZoneN(inner, "inner", 1);
        TracyCZoneEnd(outer);
        TracyCZoneEnd(inner);
        static char block[8];
        TracyFree(block);
        TracyAlloc(block, 8);
        TracyAlloc(block, 4);
        FrameMarkEnd("never started");
        ZoneScopedN("after");
    }
    if (what == "deep") {
        static const ___tracy_source_location_data level = {"level", "main", __FILE__, __LINE__, 0};
        for (int i = 0; i < 1000000; i++) ___tracy_emit_zone_begin(&level, 1);
        exit(0);
    }
    if (what == "name") {
        const std::string path = arguments[2];
        TracyCZoneEnd(___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc(1, path.data(), path.size(), "f", 1, 0), 1));
    }
}
