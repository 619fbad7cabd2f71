// flood KIND COUNT: that many events of one kind, as fast as the client takes them.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "tracy/Tracy.hpp"

static void four_zones() {
    ZoneScopedN("frame");
    { ZoneScopedN("input"); }
    {
        ZoneScopedN("update");
        { ZoneScopedN("collide"); }
    }
}

int main(int, char** arguments) {
    const std::string kind = arguments[1];
    const int64_t count = atoll(arguments[2]);
    const auto block = [](int64_t number) { return reinterpret_cast<void*>(16 * (number + 1)); };
    char text[32];
    if (kind == "zones") for (int64_t i = 0; i < count; i += 4) four_zones();
    if (kind == "plots") for (int64_t i = 0; i < count; i++) TracyPlot("level", i);
    if (kind == "messages") for (int64_t i = 0; i < count; i++) TracyMessage(text, snprintf(text, sizeof text, "step %ld", long(i)));
    if (kind == "allocations") for (int64_t i = 0; i < count; i++) { TracyAlloc(block(i), 16); TracyFree(block(i)); }
    if (kind == "hoard") {
        for (int64_t i = 0; i < count; i++) TracyAlloc(block(i), 16);
        for (int64_t i = 0; i < count; i++) TracyFree(block(i));
    }
}
