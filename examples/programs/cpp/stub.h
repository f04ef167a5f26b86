// A plain GDB stub for the device. The server adds all that LLDB needs beyond it.
#pragma once

#include <numeric>
#include <optional>
#include <set>

#include "device.h"
#include "socket.h"

inline std::string to_hex(const std::string &bytes) {
    std::string digits;
    for (const unsigned char byte : bytes) digits += hex(0x100 + byte).substr(1);
    return digits;
}

class Stub {
public:
    Stub(Device &device, Socket server) : device_(device), server_(std::move(server)) {}

    int descriptor() const { return server_.descriptor(); }
    bool is_running() const { return is_running_; }

    // Answers what the server has sent.
    void serve() {
        inbox_ += server_.receive();
        for (size_t start = 0; (start = inbox_.find_first_of("$\x03")) != std::string::npos;) {
            if (inbox_[start] != '$') {
                inbox_.erase(0, start + 1);
                if (is_running_) stop(SIGINT, nullptr);
                continue;
            }
            const size_t end = inbox_.find('#', start);
            if (end == std::string::npos || inbox_.size() < end + 3) return;
            const std::string packet = inbox_.substr(start + 1, end - start - 1);
            inbox_.erase(0, end + 3);
            server_.transmit("+");
            try {
                if (const auto reply = answer(packet)) send(*reply);
            } catch (const std::exception &) {
                send("E01");
            }
        }
    }

    // Gives one core a turn. A core that is stepped is the first in line.
    void run() {
        Core *core = is_running_ ? device_.next_core() : nullptr;
        if (core == nullptr) return;
        try {
            for (int count = 0; count < SLICE && !core->at_barrier; count++) {
                if (breakpoints_.contains(core->x[PC])) return stop(SIGTRAP, core);
                device_.execute(*core);
                const bool was_step = core->id == stepping_, has_returned = core->x[PC] == 0;
                if (has_returned) device_.cores.remove_if([&](const Core &it) { return &it == core; });
                if (was_step) return stop(SIGTRAP, has_returned ? nullptr : core);
                if (has_returned) return;
            }
            device_.cores.sort([&](const Core &a, const Core &b) { return &a != core && &b == core; });
        } catch (const Fault &fault) {
            if (is_detached_) return device_.abandon(fault.what());
            fault_ = fault.what();
            stop(fault.signal, core, "reason:exception;description:" + to_hex(fault_) + ";");
        }
    }

private:
    static constexpr int SLICE = 500; // Instructions that a core runs before the next one, and the sockets, get a turn.

    Device &device_;
    Socket server_;
    std::string inbox_, fault_;
    std::set<Word> breakpoints_;
    std::list<Core> idle_{Core{1, "idle", {}, {}}};
    Word selected_ = 1, stepping_ = 0;
    bool is_running_ = false, is_detached_ = false;

    // A debugger needs a thread even when the device is idle.
    std::list<Core> &threads() {
        idle_.front().x[PC] = IDLE_PC;
        return device_.cores.empty() ? idle_ : device_.cores;
    }

    Core &thread(Word id) {
        const auto found = std::ranges::find(threads(), id, &Core::id);
        if (found == threads().end()) throw std::out_of_range("there is no such thread");
        return *found;
    }

    void send(const std::string &payload) const {
        const char sum = std::accumulate(payload.begin(), payload.end(), '\0');
        server_.transmit("$" + payload + "#" + to_hex({sum}));
    }

    void stop(int signal, const Core *core, const std::string &keys = "") {
        is_running_ = false;
        selected_ = core == nullptr ? threads().front().id : core->id;
        send("T" + to_hex({static_cast<char>(signal)}) + "thread:" + hex(selected_) + ";" + keys);
    }

    // Every core may move, but the one that is stepped or named goes first.
    void resume(const std::string &actions) {
        if (!fault_.empty()) device_.abandon(std::exchange(fault_, ""));
        const size_t step = actions.find_first_of("sS"), colon = actions.find(':', step == std::string::npos ? 0 : step);
        const Word first = colon == std::string::npos ? selected_ : std::stoul(actions.substr(colon + 1), nullptr, 16);
        device_.cores.sort([&](const Core &a, const Core &b) { return a.id == first && b.id != first; });
        is_running_ = true;
        stepping_ = step == std::string::npos ? 0 : first;
        if (stepping_ != 0 && device_.cores.empty()) stop(SIGTRAP, nullptr);
    }

    static std::string target_xml() {
        std::istringstream names("zero ra sp gp tp t0 t1 t2 fp s1 a0 a1 a2 a3 a4 a5 a6 a7 "
                                 "s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6 pc");
        std::string xml = "<target><architecture>riscv:rv32</architecture><feature name='cpu'>";
        for (std::string name; names >> name;) xml += "<reg name='" + name + "' bitsize='32'/>";
        return xml + "</feature></target>";
    }

    // The reply, unless that is a stop still to come.
    std::optional<std::string> answer(std::string rest) {
        const auto skip = [&](const std::string &prefix) {
            const bool matches = rest.starts_with(prefix);
            rest.erase(0, matches ? prefix.size() : 0);
            return matches;
        };
        const auto number = [&] { // Takes it off the packet, with the separator after it.
            size_t length = 0;
            const Word value = std::stoul(rest, &length, 16);
            rest.erase(0, length + 1);
            return value;
        };
        const auto data = [&] {
            std::string bytes;
            for (size_t at = 0; at < rest.size(); at += 2)
                bytes += static_cast<char>(std::stoul(rest.substr(at, 2), nullptr, 16));
            return bytes;
        };
        if (skip("qSupported")) return "PacketSize=4000;qXfer:features:read+";
        if (skip("?")) return "T02thread:1;";
        if (skip("vCont?")) return "vCont;c;C;s;S";
        if (skip("qsThreadInfo")) return "l";
        if (skip("qThreadExtraInfo,")) return to_hex(thread(number()).name);
        if (skip("g")) return to_hex(bytes_of(thread(selected_).x));
        if (skip("qfThreadInfo")) {
            std::string ids;
            for (const Core &core : threads()) ids += "," + hex(core.id);
            return "m" + ids.substr(1);
        }
        if (skip("qXfer:features:read:target.xml:")) {
            const Word offset = number();
            const std::string piece = target_xml().substr(offset, number());
            return piece.empty() ? "l" : "m" + piece;
        }
        if (skip("m")) {
            const Word address = number();
            const std::string bytes = device_.read(address, number());
            return bytes.empty() ? "E14" : to_hex(bytes);
        }
        if (skip("vCont")) {
            resume(rest);
            return std::nullopt;
        }
        if (skip("k")) {
            server_ = Socket();
            return std::nullopt;
        }
        if (skip("Hg")) {
            selected_ = thread(number()).id;
        } else if (skip("P")) {
            const Word index = number();
            if (index == 0) return "E01";
            thread(selected_).x.at(index) = read_as<Word>(data());
        } else if (skip("M")) {
            const Word address = number(), length = number();
            device_.write(address, data().substr(0, length));
        } else if (skip("Z0,")) {
            breakpoints_.insert(number());
        } else if (skip("z0,")) {
            breakpoints_.erase(number());
        } else if (skip("D")) {
            is_detached_ = true;
            resume("");
        } else {
            return "";
        }
        return "OK";
    }
};
