/* debugger COMMAND...: traces it as a debugger does, and says how it ended. */
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments) {
    int status;
    pid_t child = fork();
    if (child == 0 && count > 1 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) execv(arguments[1], arguments + 1);
    if (child == 0) return 1;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) ptrace(PTRACE_CONT, child, 0, 0);
    printf("its child exited with %d\n", WEXITSTATUS(status));
    return 0;
}
