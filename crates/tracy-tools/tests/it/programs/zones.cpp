// zones [MILLISECONDS]: three zones, then one more for each 10 ms that it is asked to run.
// zones while FILE: the same, for as long as FILE exists.
#include <chrono>
#include <cstdlib>
#include <thread>
#include <unistd.h>

#include "tracy/Tracy.hpp"

static void tick() {
    ZoneScopedN("tick");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

int main(int count, char** arguments) {
    for (int i = 0; i < 3; i++) { ZoneScopedN("three"); }
    if (count == 2) {
        for (int left = atoi(arguments[1]); left > 0; left -= 10) tick();
    } else if (count == 3) {
        while (access(arguments[2], F_OK) == 0) tick();
    }
}
