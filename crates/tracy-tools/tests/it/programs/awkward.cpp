// awkward [HABIT]...: a zone named `work` and a line of buffered output, then the status 7. The habits:
//   not-dumpable     hides its descriptors before the client starts
//   closes-early     closes the client's socket as soon as that listens
//   closes-late      closes all descriptors once connected
//   drops-handshake  closes each connection that the client accepts
//   waits            runs for as long as the file `running` exists
#include <cstdio>
#include <cstring>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracy/Tracy.hpp"

static char** habits;

static bool has(const char* habit) {
    for (char** word = habits; *word; word++) {
        if (strcmp(*word, habit) == 0) return true;
    }
    return false;
}

static void before_the_client(int, char** arguments, char**) {
    habits = arguments;
    if (has("not-dumpable")) prctl(PR_SET_DUMPABLE, 0);
}
__attribute__((section(".preinit_array"), used)) static auto* const early = before_the_client;

// These replace the C library's, so that no race with the recorder decides what happens.
extern "C" int listen(int socket, int backlog) noexcept {
    return has("closes-early") ? close(socket) : syscall(SYS_listen, socket, backlog);
}

extern "C" int accept(int socket, sockaddr* address, socklen_t* size) {
    const int connection = syscall(SYS_accept4, socket, address, size, 0);
    if (connection < 0 || !has("drops-handshake")) return connection;
    close(connection);
    return -1;
}

int main() {
    { ZoneScopedN("work"); }
    if (has("closes-late")) {
        // The recorder writes this once the handshake is over.
        for (char byte; ; usleep(1000)) {
            FILE* partial = fopen("out.tracy.partial", "r");
            const bool has_bytes = fread(&byte, 1, 1, partial) == 1;
            fclose(partial);
            if (has_bytes) break;
        }
        for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
    }
    while (has("waits") && access("running", F_OK) == 0) {
        ZoneScopedN("tick");
        usleep(5000);
    }
    puts("the program's own output");
    return 7;
}
