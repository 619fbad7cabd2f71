// The program that build-tracy records. ZONE_COUNT and ZONE_NAME come from the command line.
#include <chrono>
#include <cstdio>
#include <thread>

#include <tracy/Tracy.hpp>

int main() {
#ifdef TRACY_MANUAL_LIFETIME
    tracy::StartupProfiler();
#endif
    // An on-demand client drops what happens before the connection.
    for (int waited_ms = 0; !TracyIsConnected; waited_ms++) {
        if (waited_ms == 20000) {
            std::fputs("no recorder connected\n", stderr);
            return 1;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    for (int i = 0; i < ZONE_COUNT; i++) {
        ZoneScopedN(ZONE_NAME);
    }
#ifdef TRACY_MANUAL_LIFETIME
    tracy::ShutdownProfiler();
#endif
}
