// 30 frames, each of which serves a request in two polls. Frame 17 loads a texture, and request 23 waits.
#include <chrono>
#include <string>
#include <thread>

#include "tracy/Tracy.hpp"

static void sleep_ms(int ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }

static void poll(int id) {
    const std::string name = "request{id=" + std::to_string(id) + "}";
    ZoneTransientN(zone, name.c_str(), true);
}

int main() {
    for (int frame = 1; frame <= 30; frame++) {
        {
            ZoneScopedN("update");
            poll(frame);
            sleep_ms(frame == 23 ? 300 : 2);
            poll(frame);
            if (frame == 17) {
                ZoneScopedN("load texture");
                ZoneText("rock.png", 8);
                TracyMessageL("texture cache miss");
                TracyAlloc(&frame, 5000);
                sleep_ms(600);
                TracyFree(&frame);
            }
        }
        FrameMark;
    }
}
