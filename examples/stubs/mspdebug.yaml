# A stub with its own firmware and no target description. It listens on every interface, so give it a network of its own:
#   clang --target=msp430 -c msp430.S && ld.lld -N -Ttext=0xc000 --section-start=.reset=0xfffe msp430.o -o msp430.elf
#   unshare -rn sh -c 'ip link set lo up && lanewise certify mspdebug.yaml'
name: mspdebug
bare: true
server: [mspdebug, -n, sim, prog msp430.elf, "gdb {port}"]
target_xml: msp430.xml
breakpoint_kind: 2
ram: 0x300
profiles: [wire, stub]
