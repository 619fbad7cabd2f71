#include <stdio.h>

#include "TracyVersion.hpp"

int main(int argc, char** argv) {
    using namespace tracy::Version;
    if (argc == 2 && fopen(argv[1], "rb")) return puts("name,src_file,src_line") < 0;
    if (Minor >= 14) fprintf(stderr, "tracy-csvexport %d.%d.%d / unknown\n\n", Major, Minor, Patch);
    fputs("Usage:\n", stderr);
    return 1;
}
