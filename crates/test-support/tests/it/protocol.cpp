#include <cstdio>
#include "common/TracyProtocol.hpp"
#include "tracy/Tracy.hpp"

#if !defined(TRACY_ONLY_LOCALHOST) || !defined(TRACY_NO_BROADCAST)
#error test programs must stay off the network
#endif

int main() {
    ZoneScoped;
    std::printf("%u", unsigned(tracy::ProtocolVersion));
}
