// endings MODE: programs whose end, or pace, the recorder has to find out.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <unistd.h>

#include "tracy/Tracy.hpp"

using Clock = std::chrono::steady_clock;

static void say(const char* text) {
    puts(text);
    fflush(stdout);
}

// Prints how many nanoseconds its zone really lasted.
static void exit_in_a_zone(long microseconds) {
    ZoneScopedN("whole run");
    const auto start = Clock::now();
    usleep(microseconds);
    say(std::to_string(std::chrono::nanoseconds(Clock::now() - start).count()).c_str());
    exit(0);
}

static void stay_in_a_zone() {
    ZoneScopedN("whole run");
    say("ready");
    sleep(600);
}

__attribute__((noinline)) static void spin() {
    for (volatile long turn = 0; turn < 300000000; turn++) {}
}

// Makes its zones once the file `go` exists.
static void flood() {
    while (!TracyIsConnected) usleep(1000);
    for (int i = 0; i < 300; i++) { ZoneScopedN("idle"); usleep(1000); }
    say("ready");
    while (access("go", F_OK) != 0) usleep(1000);
    for (int i = 0; i < 3000000; i++) { ZoneScopedN("tiny"); }
    say("done");
}

int main(int, char** arguments) {
    const std::string mode = arguments[1];
    if (mode == "exit") exit_in_a_zone(atol(arguments[2]));
    if (mode == "exit-in-a-thread") std::thread(exit_in_a_zone, atol(arguments[2])).join();
    if (mode == "stay") stay_in_a_zone();
    if (mode == "spin") spin();
    if (mode == "flood") flood();
}
