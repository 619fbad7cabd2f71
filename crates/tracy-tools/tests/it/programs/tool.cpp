// Stands in for one of Tracy's tools on every system. The test defines BANNER, VERSION and PROTOCOL.
//
// With a port, it sends a capture program's handshake. Otherwise it prints its version and its arguments, of which
// `copy` also copies its input and fails, and `wait` waits for Ctrl-C.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef _WIN32
#include <fcntl.h>
#include <winsock2.h>
#else
#include <arpa/inet.h>
#include <sys/socket.h>
#endif

static volatile sig_atomic_t is_interrupted;

static int greet(int port) {
#ifdef _WIN32
    WSADATA unused;
    WSAStartup(MAKEWORD(2, 2), &unused);
#endif
    sockaddr_in client = {};
    client.sin_family = AF_INET;
    client.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    client.sin_port = htons(port);
    const auto connection = socket(AF_INET, SOCK_STREAM, 0);
    char handshake[12] = {'T', 'r', 'a', 'c', 'y', 'P', 'r', 'f', PROTOCOL};
    if (connect(connection, (const sockaddr*)&client, sizeof client) == 0) {
        send(connection, handshake, sizeof handshake, 0);
        // On Windows, an exit would reset the connection and lose what was not read yet.
        recv(connection, handshake, 1, 0);
    }
    return 3;
}

int main(int count, char** arguments) {
#ifdef _WIN32
    for (int stream = 0; stream < 3; stream++) _setmode(stream, _O_BINARY);
#endif
    if (getenv("TRACY_TOOLS_IDENTIFY")) {
        puts(BANNER " " VERSION " / 0000000\nUsage: Extract statistics from a trace to a CSV format");
        return 0;
    }
    for (int i = 1; i + 1 < count; i++) {
        if (strcmp(arguments[i], "-p") == 0) return greet(atoi(arguments[i + 1]));
    }
    signal(SIGINT, [](int) { is_interrupted = 1; });
    printf(VERSION);
    for (int i = 1; i < count; i++) printf(" <%s>", arguments[i]);
    printf("\n");
    fflush(stdout);
    if (count > 1 && strcmp(arguments[1], "copy") == 0) {
        for (int byte; (byte = getchar()) != EOF;) putchar(byte);
        fputs("complaint\n", stderr);
        return 42;
    }
    if (count > 1 && strcmp(arguments[1], "wait") == 0) {
        while (!is_interrupted) usleep(5000);
        puts("saved");
        return 43;
    }
}
