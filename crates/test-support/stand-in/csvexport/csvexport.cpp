#include <stdio.h>

#include "TracyVersion.hpp"

int main() {
    using namespace tracy::Version;
    if (Minor >= 14) fprintf(stderr, "tracy-csvexport %d.%d.%d / unknown\n\n", Major, Minor, Patch);
    fputs("Usage:\n", stderr);
    return 1;
}
