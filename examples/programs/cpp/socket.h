// A Unix socket that closes when it is dropped, or when its peer has gone.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <stdexcept>
#include <string>
#include <utility>

class Socket {
public:
    explicit Socket(int descriptor = -1) : descriptor_(descriptor) {}
    Socket(Socket &&other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    Socket &operator=(Socket &&other) noexcept {
        std::swap(descriptor_, other.descriptor_);
        return *this;
    }
    ~Socket() { close(descriptor_); }

    static Socket listen_at(const std::string &path) {
        Socket listener(socket(AF_UNIX, SOCK_STREAM, 0));
        sockaddr_un address{AF_UNIX, {}};
        if (path.copy(address.sun_path, sizeof address.sun_path - 1) < path.size() ||
            bind(listener.descriptor_, reinterpret_cast<sockaddr *>(&address), sizeof address) != 0 ||
            listen(listener.descriptor_, 1) != 0)
            throw std::runtime_error("cannot listen at " + path);
        return listener;
    }

    // Negative once it has closed.
    int descriptor() const { return descriptor_; }

    Socket accept_one() const { return Socket(accept(descriptor_, nullptr, nullptr)); }

    std::string receive() {
        std::string bytes(1 << 16, '\0');
        const ssize_t length = recv(descriptor_, bytes.data(), bytes.size(), 0);
        if (length <= 0) *this = Socket();
        return bytes.substr(0, length > 0 ? length : 0);
    }

    // A peer that has gone shows at the next receive.
    void transmit(const std::string &bytes) const { send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

private:
    int descriptor_;
};
