// report [STATUS]: nested zones, awkward names and a second thread.
#include <chrono>
#include <cstdlib>
#include <thread>

#include "tracy/Tracy.hpp"

static void rest(int milliseconds) {
    ZoneScopedN("rest");
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

int main(int count, char** arguments) {
    {
        ZoneScopedN("outer");
        rest(20);
    }
    for (int i = 0; i < 5; i++) { ZoneScopedN("=1+1; \"日本語\", \x1b[2J"); }
    std::thread([] {
        tracy::SetThreadName("helper");
        ZoneScopedN("aside");
    }).join();
    return count > 1 ? atoi(arguments[1]) : 0;
}
