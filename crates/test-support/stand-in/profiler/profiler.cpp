#include <stdio.h>
#include <string.h>

#include "TracyVersion.hpp"

int main(int argc, char** argv) {
    using namespace tracy::Version;
    if (argc != 2 || strcmp(argv[1], "--help") != 0) return 1;
    printf("Tracy Profiler %d.%d.%d\n\nUsage:\n", Major, Minor, Patch);
}
