// The device: RV32IM cores that run a kernel one block at a time, with a core for each thread.
#pragma once

#include <elf.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <deque>
#include <fstream>
#include <list>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

using Word = uint32_t;
constexpr Word PAGE = 4096, IDLE_PC = 0x7000'0000, STACKS = 0x8000'0000, STACK_BYTES = 0x4000;
constexpr size_t PC = 32;

// The object at an offset in some bytes. The host is little-endian, as the device is.
template <typename T> T read_as(const std::string &bytes, size_t offset = 0) {
    if (offset + sizeof(T) > bytes.size()) throw std::out_of_range("the data is cut short");
    T value;
    std::memcpy(&value, &bytes[offset], sizeof value);
    return value;
}

template <typename T> std::string bytes_of(const T &value) {
    return {reinterpret_cast<const char *>(&value), sizeof value};
}

inline std::string hex(Word number) { return (std::ostringstream() << std::hex << number).str(); }

struct Fault : std::runtime_error {
    Fault(int signal, const std::string &sentence) : std::runtime_error(sentence), signal(signal) {}
    int signal;
};

struct Module {
    std::string path;
    Word size = 0;
    std::map<std::string, Word> symbols;
};

struct Core {
    Word id;
    std::string name;
    std::array<Word, 33> x;          // x0 to x31, and the pc
    std::array<Word, 4> coordinates; // threadIdx, blockIdx, blockDim and gridDim, along x
    bool at_barrier = false;
};

struct Launch {
    Word entry, blocks, threads;
    std::vector<Word> arguments;
    Word next_block = 0;
};

class Device {
public:
    std::map<Word, Module> modules; // By slide.
    std::deque<Launch> launches;
    std::list<Core> cores;
    std::string fault; // Why the last kernel was abandoned, until the host has heard.

    Device() {
        map(IDLE_PC, PAGE);
        for (Word at = 0; at < PAGE; at += 4) write(IDLE_PC + at, bytes_of(0x6f)); // Jumps to itself.
    }

    // As much as is mapped.
    std::string read(Word address, size_t size) const {
        std::string bytes;
        for (Word at = address; bytes.size() < size && pages_.contains(at / PAGE); at = address + bytes.size())
            bytes.append(pages_.at(at / PAGE), at % PAGE, size - bytes.size());
        return bytes;
    }

    std::string read_all(Word address, size_t size) const {
        std::string bytes = read(address, size);
        if (bytes.size() < size) throw Fault(SIGSEGV, "there is no memory at 0x" + hex(address + bytes.size()));
        return bytes;
    }

    void write(Word address, const std::string &bytes) {
        read_all(address, bytes.size());
        for (Word at = address; at - address < bytes.size(); at++) pages_[at / PAGE][at % PAGE] = bytes[at - address];
    }

    // Addresses are never used again, and an unmapped page follows each allocation.
    Word allocate(Word size) {
        const Word address = next_address_;
        if (uint64_t{address} + size >= IDLE_PC - PAGE) throw std::runtime_error("the device is out of memory");
        next_address_ += (size / PAGE + 2) * PAGE;
        map(address, size);
        return address;
    }

    // Loads a position-independent ELF32 file. Its number is its slide.
    Word load_module(const std::string &path) {
        const std::string elf = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
        const auto header = read_as<Elf32_Ehdr>(elf);
        const auto segments = table<Elf32_Phdr>(elf, header.e_phoff, header.e_phnum * sizeof(Elf32_Phdr));
        const auto sections = table<Elf32_Shdr>(elf, header.e_shoff, header.e_shnum * sizeof(Elf32_Shdr));
        Module module{path, 0, {}};
        for (const auto &it : segments) module.size = std::max(module.size, it.p_vaddr + it.p_memsz);
        const Word slide = allocate(module.size);
        for (const auto &it : segments)
            if (it.p_type == PT_LOAD) write(slide + it.p_vaddr, elf.substr(it.p_offset, it.p_filesz));
        for (const auto &section : sections) {
            if (section.sh_type == SHT_SYMTAB)
                for (const auto &it : table<Elf32_Sym>(elf, section.sh_offset, section.sh_size))
                    module.symbols[&elf.at(sections.at(section.sh_link).sh_offset + it.st_name)] = slide + it.st_value;
            if (section.sh_type == SHT_RELA) // All of them are relative.
                for (const auto &it : table<Elf32_Rela>(elf, section.sh_offset, section.sh_size))
                    write(slide + it.r_offset, bytes_of(slide + it.r_addend));
        }
        modules[slide] = module;
        return slide;
    }

    void unload_module(Word slide) {
        for (Word at = 0; at < modules.at(slide).size; at += PAGE) pages_.erase((slide + at) / PAGE);
        modules.erase(slide);
    }

    bool is_idle() const { return cores.empty() && launches.empty(); }

    void abandon(const std::string &reason) {
        cores.clear();
        launches.clear();
        fault = reason;
    }

    // The first core that can run, once any barrier has opened and the next block has started.
    Core *next_core() {
        if (cores.empty() && !launches.empty()) start_block(launches.front());
        if (std::ranges::all_of(cores, &Core::at_barrier))
            for (Core &core : cores) core.at_barrier = false;
        const auto found = std::ranges::find(cores, false, &Core::at_barrier);
        return found == cores.end() ? nullptr : &*found;
    }

    // Runs one instruction. One that faults has no effect. A core whose pc becomes 0 has returned from its kernel.
    void execute(Core &core) {
        const Word pc = core.x[PC], word = read_as<Word>(read_all(pc, 4));
        const auto bits = [&](int lowest, int count) { return word >> lowest & ((1U << count) - 1); };
        const Word opcode = bits(0, 7), funct3 = bits(12, 3), funct7 = bits(25, 7), size = 1U << (funct3 & 3);
        const Word a = core.x[bits(15, 5)], b = core.x[bits(20, 5)], immediate = extend(bits(20, 12), 12);
        Word rd = bits(7, 5), result = 0, next = pc + 4;
        if (opcode == 0x37 || opcode == 0x17) { // lui, auipc
            result = (word & ~0xfffU) + (opcode == 0x17 ? pc : 0);
        } else if (opcode == 0x6f) { // jal
            const Word offset = bits(31, 1) << 20 | bits(12, 8) << 12 | bits(20, 1) << 11 | bits(21, 10) << 1;
            result = std::exchange(next, pc + extend(offset, 21));
        } else if (opcode == 0x67) { // jalr
            result = std::exchange(next, (a + immediate) & ~1U);
        } else if (opcode == 0x63) { // branches
            const Word offset = bits(31, 1) << 12 | bits(7, 1) << 11 | bits(25, 6) << 5 | bits(8, 4) << 1;
            const bool holds = funct3 < 2 ? a == b : funct3 < 6 ? wide(a) < wide(b) : a < b;
            if (holds != (funct3 % 2 == 1)) next = pc + extend(offset, 13);
            rd = 0;
        } else if (opcode == 0x03) { // loads
            result = read_as<Word>(read_all(a + immediate, size) + bytes_of(0));
            if (funct3 < 2) result = extend(result, 8 * size);
        } else if (opcode == 0x23) { // stores
            write(a + ((immediate & ~31U) | std::exchange(rd, 0)), bytes_of(b).substr(0, size));
        } else if (opcode == 0x13) {
            result = arithmetic(funct3, funct3 == 5 && funct7 == 32, a, immediate);
        } else if (opcode == 0x33) {
            result = funct7 == 1 ? multiply(funct3, a, b) : arithmetic(funct3, funct7 == 32, a, b);
        } else if (opcode == 0x73 && funct3 == 2 && bits(24, 8) == 0xcc) { // A coordinate. Grids here have only an x.
            result = bits(20, 2) == 0 ? core.coordinates[bits(22, 2)] : bits(23, 1);
        } else if (opcode == 0x0b && funct3 == 0 && funct7 == 1 && rd == 0) {
            core.at_barrier = true;
        } else if (word == 0x0010'0073) {
            throw Fault(SIGABRT, "the kernel has trapped");
        } else {
            throw Fault(SIGILL, "this device lacks the instruction 0x" + hex(word));
        }
        if (rd != 0) core.x[rd] = result;
        core.x[PC] = next;
    }

private:
    std::map<Word, std::string> pages_;
    Word next_address_ = 0x1000'0000, next_core_ = 2;

    void map(Word address, Word size) {
        for (Word at = 0; at < size; at += PAGE) pages_[(address + at) / PAGE].assign(PAGE, '\0');
    }

    void start_block(Launch &launch) {
        for (Word thread = 0; thread < launch.threads; thread++) {
            const std::string name = "block " + std::to_string(launch.next_block) + " thread " + std::to_string(thread);
            Core core{next_core_++, name, {}, {thread, launch.next_block, launch.threads, launch.blocks}};
            const Word stack = STACKS + 2 * STACK_BYTES * thread;
            map(stack, STACK_BYTES);
            core.x[2] = stack + STACK_BYTES;
            core.x[PC] = launch.entry;
            std::ranges::copy(launch.arguments, &core.x[10]);
            cores.push_back(core);
        }
        if (++launch.next_block == launch.blocks) launches.pop_front();
    }

    template <typename T> static std::vector<T> table(const std::string &elf, size_t offset, size_t bytes) {
        std::vector<T> entries;
        for (size_t at = 0; at < bytes; at += sizeof(T)) entries.push_back(read_as<T>(elf, offset + at));
        return entries;
    }

    static int64_t wide(Word value) { return static_cast<int32_t>(value); }

    static Word extend(Word value, Word bits) { return wide(value << (32 - bits)) >> (32 - bits); }

    static Word arithmetic(Word funct3, bool is_variant, Word a, Word b) {
        const Word sum = is_variant ? a - b : a + b, right = (is_variant ? wide(a) : a) >> b % 32;
        return std::array<Word, 8>{sum, a << b % 32, wide(a) < wide(b), a < b, a ^ b, right, a | b, a & b}[funct3];
    }

    static Word multiply(Word funct3, Word a, Word b) {
        if (funct3 == 0) return a * b;
        if (funct3 == 3) return uint64_t{a} * b >> 32;
        if (funct3 < 3) return wide(a) * (funct3 == 1 ? wide(b) : b) >> 32;
        const int64_t dividend = funct3 % 2 == 1 ? a : wide(a), divisor = funct3 % 2 == 1 ? b : wide(b);
        const int64_t quotient = b == 0 ? -1 : dividend / divisor;
        return funct3 < 6 ? quotient : dividend - quotient * divisor;
    }
};
