// The driver: it carries out the calls that the host's runtime, `lanewise.h`, sends over a socket.
#pragma once

#include "device.h"
#include "socket.h"

class Driver {
public:
    Driver(Device &device, Socket listener) : device_(device), listener_(std::move(listener)) {}

    int descriptor() const { return host_.descriptor() >= 0 ? host_.descriptor() : listener_.descriptor(); }

    // Whether no whole call waits. The debugger may stop the host halfway through sending one.
    bool is_idle() const {
        return inbox_.size() < sizeof(Call) || inbox_.size() < sizeof(Call) + read_as<Call>(inbox_).length;
    }

    // Carries out a call if it can. Says whether that changed the modules: then `finish_load` must follow.
    bool serve(bool is_readable) {
        if (is_readable && host_.descriptor() < 0) host_ = listener_.accept_one();
        else if (is_readable) inbox_ += host_.receive();
        if (is_idle()) return false;
        const auto call = read_as<Call>(inbox_);
        const Word operation = call.operation;
        const bool waits = operation != HELLO && operation != LOAD && operation != ALLOC && operation != LAUNCH;
        if (waits && !device_.is_idle()) return false;
        const std::string payload = std::exchange(inbox_, "").substr(sizeof call);
        const size_t before = device_.modules.size();
        try {
            withheld_ = waits && !device_.fault.empty() ? reply(KERNEL_FAULT, 0, std::exchange(device_.fault, ""))
                                                        : perform(call, payload);
        } catch (const std::exception &error) {
            withheld_ = reply(REFUSED, 0, std::string("the device refuses: ") + error.what());
        }
        if (device_.modules.size() != before) return true;
        finish_load();
        return false;
    }

    void finish_load() const { host_.transmit(withheld_); }

private:
    enum Operation : Word { HELLO, LOAD, UNLOAD, ALLOC, FREE, COPY_IN, COPY_OUT, LAUNCH, SYNC };
    enum Status : Word { SUCCESS = 0, REFUSED = 3, KERNEL_FAULT = 4 };
    struct Call {
        Word operation, subject, amount, length;
    };

    Device &device_;
    Socket listener_, host_;
    std::string inbox_;
    std::string withheld_; // The reply to a load or an unload, until the server has heard of it.

    static std::string reply(Status status, Word value = 0, const std::string &payload = "") {
        return bytes_of(status) + bytes_of(value) + bytes_of<Word>(payload.size()) + payload;
    }

    std::string perform(const Call &call, const std::string &payload) {
        if (call.operation == LOAD) return reply(SUCCESS, device_.load_module(payload));
        if (call.operation == ALLOC) return reply(SUCCESS, device_.allocate(call.amount));
        if (call.operation == COPY_OUT)
            return reply(SUCCESS, 0, device_.read_all(call.subject, std::min(call.amount, 1U << 16)));
        if (call.operation == UNLOAD) device_.unload_module(call.subject);
        if (call.operation == COPY_IN) device_.write(call.subject, payload);
        if (call.operation == LAUNCH) launch(device_.modules.at(call.subject), call.amount, payload);
        return reply(SUCCESS);
    }

    // The payload is the grid, the block, a kind and a value for each argument, and the kernel's name.
    void launch(const Module &module, size_t count, const std::string &payload) {
        const auto [blocks, grid_y, grid_z, threads, block_y, block_z] = read_as<std::array<Word, 6>>(payload);
        const bool is_flat = grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1;
        if (!is_flat || blocks == 0 || threads == 0 || threads > 1024 || count > 8)
            throw std::runtime_error("a launch has one dimension, up to 1,024 threads a block, and up to 8 arguments");
        const std::string name = payload.substr(24 + 8 * count);
        if (!module.symbols.contains(name)) throw std::runtime_error("there is no extern \"C\" kernel " + name);
        std::vector<Word> arguments(count);
        for (size_t i = 0; i < count; i++) arguments[i] = read_as<Word>(payload, 28 + 8 * i);
        device_.launches.push_back({module.symbols.at(name), blocks, threads, arguments});
    }
};
