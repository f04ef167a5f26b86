version: 1
profile: process
scenarios:
  - id: byte-order-declared
    title: The server says what byte order and pointer size the target has
    clauses: [PROCESS-13]
    also: device
    steps:
      - let: said = [fields(ask(query)) for query in ['qProcessInfo', 'qHostInfo']]
      - check: "[it for it in said if it.endian]"
        says: neither `qProcessInfo` nor `qHostInfo` has `endian`
      - check: "[it for it in said if it.ptrsize]"
        says: neither `qProcessInfo` nor `qHostInfo` has `ptrsize`

  - id: byte-order-true
    title: The declared byte order and pointer size are the program's
    clauses: [PROCESS-14]
    steps:
      - send: qProcessInfo
        optional: true
      - let: said = fields(reply)
      - if: said.endian
        check: said.endian == ('big' if code('word', 4) == '11223344' else 'little')
        says: the declared byte order is not the program's
      - if: said.ptrsize
        check: decimal(said.ptrsize) == pointer_size()
        says: the declared pointer size is not the program's

  - id: process-id
    title: "`qProcessInfo` has the program's own id, in hex"
    clauses: [PROCESS-14]
    steps:
      - send: qProcessInfo
        optional: true
      - let: said = int(fields(reply).pid)
      - do: run_to('ready')
      - check: said == peek(symbol('own_id'))
        says: the id is not the one that the program itself has

  - id: launched-not-attached
    title: "`qAttached` says that the server started the program"
    clauses: [PROCESS-14]
    steps:
      - send: qAttached
        if: not manifest().attaches
        optional: true
        expect: "0"
      - needs: not manifest().attaches
        says: the server attaches to its companion

  - id: auxiliary-vector
    title: The auxiliary vector has the program's entry point
    clauses: [PROCESS-14]
    steps:
      - needs: supports('qXfer:auxv:read')
        says: the server does not advertise `qXfer:auxv:read+`
      # AT_ENTRY is key 9.
      - check: auxv(9) == symbol('_start')
        says: the entry point in the auxiliary vector is wrong
      - check: xfer('auxv', '', 24) == xfer('auxv')
        clause: WIRE-18
        says: binary data is garbled when it is read in small pages

  - id: executable-path
    title: The executable's path is absolute, and names the program
    clauses: [PROCESS-14]
    steps:
      - needs: supports('qXfer:exec-file:read')
        says: the server does not advertise `qXfer:exec-file:read+`
      - let: path = xfer('exec-file')
      - check: path[:1] == '/' and split(path, '/')[-1] == executable().name
        says: the path is not the program's

  - id: shared-libraries
    title: Each shared library is listed where the dynamic linker has put it
    clauses: [PROCESS-14, ALWAYS-16]
    steps:
      - needs: supports('qXfer:libraries-svr4:read') and executable().interpreter
        says: the server lists no shared libraries
      - do: run_to('ready')
      - let: libraries = elements(xfer('libraries-svr4'), 'library')
      - check: "[it for it in libraries if 'libc' in it.name]"
        says: the C library is not listed
      - for: library in libraries
        steps:
          # A `link_map` starts with the library's slide.
          - check: xml_number(library.l_addr) == number(read(xml_number(library.lm), pointer_size()))
            says: a library's `l_addr` is not the one in its `link_map`
          # Its name comes next. The dynamic linker's may be empty, or only a file's.
          - let: name = number(read(xml_number(library.lm) + pointer_size(), pointer_size()))
          - if: try_read(name, 1) == hex('/')
            check: try_read(name, len(library.name) + 1) == hex(library.name) + '00'
            says: a library's name is not the one in its `link_map`

  - id: symbol-lookups-end
    title: The server stops asking for symbols that the client cannot find
    clauses: [WIRE-03]
    steps:
      - send: "qSymbol::"
        optional: true
      - for: attempt in range(100)
        steps:
          - if: reply[:8] == 'qSymbol:'
            send: qSymbol::{reply[8:]}
      - check: reply == 'OK'
        says: the server is still asking after 100 symbols
