#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "TracyProtocol.hpp"

int main(int argc, char** argv) {
#ifdef REAL_CAPTURE
    execv(REAL_CAPTURE, argv);
    perror(REAL_CAPTURE);
    return 1;
#else
    sockaddr_in client = {};
    client.sin_family = AF_INET;
    client.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    for (int option; (option = getopt(argc, argv, "a:p:o:")) != -1;) {
        if (option == 'p') client.sin_port = htons(atoi(optarg));
    }
    if (client.sin_port == 0) {
        puts("Usage: capture -o output.tracy [-a address] [-p port]");
        return 1;
    }
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    const uint32_t protocol = tracy::ProtocolVersion;
    if (connect(connection, (const sockaddr*)&client, sizeof client) == 0) {
        send(connection, "TracyPrf", 8, 0);
        send(connection, &protocol, sizeof protocol, 0);
    }
    puts("this stand-in cannot record");
    return 3;
#endif
}
