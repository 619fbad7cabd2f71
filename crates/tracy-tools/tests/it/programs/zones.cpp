// zones [MILLISECONDS]: three zones, then one more for each 10 ms that it is asked to run.
#include <chrono>
#include <cstdlib>
#include <thread>

#include "tracy/Tracy.hpp"

int main(int count, char** arguments) {
    for (int i = 0; i < 3; i++) { ZoneScopedN("three"); }
    for (int left = count > 1 ? atoi(arguments[1]) : 0; left > 0; left -= 10) {
        ZoneScopedN("tick");
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}
