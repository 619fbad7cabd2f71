// control ACTION PROCESS: what a test does to any process on Windows. It exits with 0 if that worked.
#include <cstdlib>
#include <string>
#include <windows.h>

// Only a process on a console can press Ctrl-C there.
static bool press_ctrl_c(DWORD id) {
    FreeConsole();
    return AttachConsole(id) && SetConsoleCtrlHandler(nullptr, TRUE) && GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);
}

int main(int, char** arguments) {
    const std::string action = arguments[1];
    const DWORD id = std::stoul(arguments[2]);
    if (action == "ctrl-c") return !press_ctrl_c(id);
    const HANDLE process = OpenProcess(SYNCHRONIZE | PROCESS_TERMINATE, FALSE, id);
    if (action == "kill") return !TerminateProcess(process, 137);
    if (action == "find") return WaitForSingleObject(process, 0) != WAIT_TIMEOUT;
    abort();
}
