version: 1
profile: loader
scenarios:
  - id: offered
    title: The device offers a way to list its code objects
    clauses: [LOADER-03]
    kernel: walk 1 1
    steps:
      - check: has_loader('xml') or has_loader('json')
        says: neither qXfer:libraries:read nor jLLDBSettings offers a loader

  - id: settings
    title: The settings select the dialect's own loader, and a route that works
    clauses: [LOADER-03]
    plan: mark
    steps:
      - needs: settings().dyld_plugin_name
        says: the settings select no loader
      - check: settings().dyld_plugin_name == traits().loader
      - let: route = [settings().send_dyld_packet_to_accelerator, settings().send_dyld_packet_to_gpu]
      - let: name = settings().accelerator_plugin_name or settings().gpu_plugin_name
      - check: name in [each.plugin_name for each in actions()]
        if: false in route
        says: the loader packet goes to the host, but the settings name none of its plugins
      - do: libraries('json')

  - id: offered-to-lldb-23
    title: The device offers the list that LLDB 23 reads
    clauses: [LOADER-04]
    kernel: walk 1 1
    steps:
      - needs: traits().is_stock
        says: LLDB 23 does not speak the fork's dialect
      - check: supports('qXfer:libraries:read')
      - check: elements(xfer('libraries'), 'segment') == []
        says: the list places a code object by `segment`, and LLDB reads only `section`

  - id: load-announced
    title: A load stops the device before any lane has run
    clauses: [LOADER-01]
    plan: load kernels; launch kernels loop 1 4; sync
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - do: await_load(it, 'kernels')
      - check: peek(locate(libraries(it), 'kernels', 'results')) == 0
        says: the kernel had already run when its load was announced

  - id: later-load-announced
    title: A load after a kernel has run is announced too, before its own code runs
    clauses: [LOADER-01]
    plan: load kernels; launch kernels walk 1 1; sync; load extra; launch extra visit 1 1; sync
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - do: await_load(it, 'extra')
      - check: peek(locate(libraries(it), 'extra', 'visits')) == 0x100
        says: the kernel had already run when its load was announced

  - id: load-stop-holds
    title: While a load's stop lasts, the new code does not run even if the host does
    clauses: [LOADER-01]
    kernel: loop 1 1
    steps:
      - on: host
        steps:
          - do: halt()
          - do: go()
          - do: let_run()
          - do: halt()
      - check: results(1) == [0]
      - do: break(symbol('loop'))
      - do: expect_hit(symbol('loop'))

  - id: nothing-before-load
    title: The list can be read before any load, and holds no code object of the program's
    clauses: [LOADER-02]
    plan: load kernels; load extra
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - check: listed_at(it, 'kernels') == null and listed_at(it, 'extra') == null

  - id: two-objects
    title: A second load adds one entry, and leaves the first as it was
    clauses: [LOADER-02]
    plan: load kernels; load extra
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - do: await_load(it, 'kernels')
      - let: before = listed_at(it, 'kernels')
      - do: await_load(it, 'extra')
      - check: listed_at(it, 'kernels') == before
      - let: all = libraries(it)
      - for: object in [['kernels', 'walk'], ['extra', 'visit']]
        steps:
          - check: len([each for each in all if locate([each], object[0], object[1]) != null]) == 1
            says: a code object is listed twice

  - id: list-at-breakpoint
    title: The list is the same at a breakpoint as at the load, however often it is read
    clauses: [LOADER-02]
    kernel: walk 1 1
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - let: before = listed_at(it, 'kernels')
      - do: reach('first')
      - let: all = libraries(it)
      - check: before != null and locate(all, 'kernels', 'walk') == before
      - check: libraries(it) == all

  - id: list-in-small-pages
    title: The XML list is the same when it is read a few bytes at a time
    clauses: [LOADER-02]
    kernel: walk 1 1
    steps:
      - do: needs_loader('xml')
      - check: xfer('libraries', '', 11) == xfer('libraries')

  - id: addresses
    title: The code and the variables of two code objects are where the list says
    clauses: [LOADER-05]
    plan: load kernels; load extra
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - do: await_load(it, 'extra')
      - let: all = libraries(it)
      - for: function in [['kernels', 'walk'], ['kernels', 'last'], ['extra', 'visit']]
        steps:
          - check: try_read(locate(all, function[0], function[1]), 32) == code(function[1], 32)
            says: the code at the listed address is not the code object's
      - check: peek(locate(all, 'kernels', 'word')) == 0x11223344
      - check: peek(locate(all, 'extra', 'visits')) == 0x100

  - id: mechanisms-agree
    title: Both mechanisms put each code object at the same address
    clauses: [LOADER-05]
    plan: load kernels; load extra
    steps:
      - do: needs_loader('xml')
      - do: needs_loader('json')
      - do: await_load('xml', 'extra')
      - for: object in ['kernels', 'extra']
        steps:
          - check: listed_at('json', object) == listed_at('xml', object)

  - id: image-reachable
    title: The code object's entry leads to its image
    clauses: [LOADER-06]
    kernel: walk 1 1
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - let: found = [each for each in libraries(it) if locate([each], 'kernels', 'walk') != null]
      - check: len(found) > 0
        clause: LOADER-02
      - let: entry = found[0]
      - if: entry.native_memory_address
        on: host
        steps:
          - check: entry.native_memory_size
          - check: try_read(entry.native_memory_address, 4) == hex('{unhex('7f')}ELF')
            says: the host's memory has no ELF image there
      - check: is_copy(entry.pathname, 'kernels')
        if: not (entry.native_memory_address or entry.file_size or entry.elf_image_base64 or entry.elf_image_base64_sp)
        says: the listed path is not a copy of kernels.elf on this machine

  - id: load-stop-unseen
    title: The stops for a load and an unload have no signal and no description
    clauses: [LOADER-09]
    plan: load extra; unload extra
    steps:
      - for: turn in range(2)
        steps:
          - let: told = resume_to_libraries()
          - needs: told.kind == 'library'
            says: the device announces no change by a stop
          - check: told.signal == 0 and told.description == null

  - id: other-stops-unmarked
    title: The breakpoint and the step that follow a load are not marked as library stops
    clauses: [LOADER-09]
    kernel: walk 1 1
    steps:
      - do: break(symbol('first'))
      - while: pc() != symbol('first')
        steps:
          - do: resume_to_libraries()
          - check: stop.kind in ['stopped', 'library']
            clause: DEVICE-01
      - check: stop.kind == 'stopped'
      - check: step().kind == 'stopped'
