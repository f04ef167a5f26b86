# A stub with a fixed port. It listens on every interface, so give it a network of its own:
#   clang --target=avr -mmcu=atmega328p -c avr.S && ld.lld -N -Ttext=0 avr.o -o avr.elf
#   unshare -rn sh -c 'ip link set lo up && lanewise certify simavr.yaml'
name: simavr
bare: true
server: [simavr, --gdb, -m, atmega328p, -f, "16000000", avr.elf]
port: 1234
target_xml: avr.xml
breakpoint_kind: 2
ram: 0x800200
profiles: [wire, stub]
