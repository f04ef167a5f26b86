// A plugin for Lanewise. It speaks JSON with the server on standard I/O, so it prints nothing else there.
//
// This file is the plugin. The others stand in for what a vendor has already: a device, its driver and its GDB stub.
#include <nlohmann/json.hpp>
#include <poll.h>

#include <array>
#include <iostream>

#include "driver.h"
#include "stub.h"

namespace {

using Json = nlohmann::json;

// The host's runtime calls this function once, and then connects to the socket that this variable names.
constexpr auto HOOK = "lw_debugger_hook", VARIABLE = "lw_device_socket";

void send(const char *type, Json message) {
    message["type"] = type;
    std::cout << message << '\n' << std::flush;
}

Json receive() {
    std::string line;
    if (!std::getline(std::cin, line)) std::exit(0); // The session is over.
    Json message = Json::parse(line);
    if (message["type"] == "error") throw std::runtime_error(message["message"]);
    return message;
}

void announce_modules(const Device &device) {
    Json modules = Json::array();
    for (const auto &[slide, module] : device.modules) modules.push_back({{"path", module.path}, {"slide", slide}});
    send("modules", {{"modules", modules}});
}

void run_device(Socket for_host, Socket server) {
    Device device;
    Driver driver(device, std::move(for_host));
    Stub stub(device, std::move(server));
    while (stub.descriptor() >= 0) {
        std::array<pollfd, 3> sources{{{STDIN_FILENO, POLLIN, 0},
                                       {stub.descriptor(), POLLIN, 0},
                                       {stub.is_running() ? driver.descriptor() : -1, POLLIN, 0}}};
        const bool is_busy = stub.is_running() && !(device.is_idle() && driver.is_idle());
        poll(sources.data(), sources.size(), is_busy ? 0 : -1);
        if (sources[0].revents != 0) {
            // The reply to `modules`. The device now stands still until the debugger has set its breakpoints.
            receive();
            driver.finish_load();
        }
        if (sources[1].revents != 0) stub.serve();
        if (stub.is_running() && driver.serve(sources[2].revents != 0)) announce_modules(device);
        stub.run();
    }
}

} // namespace

int main() try {
    const std::string folder = receive()["folder"];
    send("hook", {{"id", 1}, {"function", HOOK}, {"symbols", {VARIABLE}}});
    send("ready", {{"version", 1}});

    const Json address = receive()["symbols"][VARIABLE];
    if (address.is_null()) throw std::runtime_error(std::string("the host has no ") + VARIABLE);
    send("read_memory", {{"address", address}, {"size", 1}});
    if (receive()["data"] != "00")
        throw std::runtime_error("another plugin serves this program. Set LANEWISE_NO_SIMULATOR=1");
    const std::string driver_path = folder + "/driver", stub_path = folder + "/stub";
    Socket for_host = Socket::listen_at(driver_path);
    const Socket for_server = Socket::listen_at(stub_path);
    send("write_memory", {{"address", address}, {"data", to_hex(driver_path + '\0')}});
    receive();
    send("stub", {{"socket", stub_path}, {"triple", "riscv32-unknown-unknown-elf"}});
    // The device starts stopped, so a host that ran on would only wait for it.
    send("done", {{"disable_hook", true}, {"stop_host", true}});

    run_device(std::move(for_host), for_server.accept_one());
    // A plugin that exits before its input ends is taken to have crashed.
    for (;;) receive();
} catch (const std::exception &error) {
    send("error", {{"message", error.what()}});
    return 1;
}
