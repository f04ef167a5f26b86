version: 1
profile: loader
verbs:
  # Runs until an incremental list loads a code object, and gives that entry.
  await_loaded_entry:
    takes: [object, function]
    steps:
      - let: changes = []
      - while: locate([each for each in changes if each.load], object, function) == null
        steps:
          - do: next_announcement('json')
          - let: changes = library_changes()
    gives: "[each for each in changes if each.load and locate([each], object, function) != null][0]"

  # Sends the loader packet on the device's connection, with this text as its body.
  ask_loader:
    takes: [text]
    steps:
      - do: needs_loader('json')
      - needs: false not in [settings().send_dyld_packet_to_accelerator, settings().send_dyld_packet_to_gpu]
        says: the loader packet goes to the host
    gives: ask('{prefix()}GetDynamicLoaderLibraryInfo:{escape(text)}')

scenarios:
  - id: unload-announced
    title: An unload stops the device, and the other code object stays where it was
    clauses: [LOADER-07]
    plan: load kernels; load extra; unload kernels; launch extra visit 1 1; sync
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - do: await_load(it, 'extra')
      - let: before = listed_at(it, 'extra')
      - check: listed_at(it, 'kernels') != null
        clause: LOADER-02
      - do: await_unload(it, 'kernels')
      - check: listed_at(it, 'extra') == before
      - check: peek(locate(libraries(it), 'extra', 'visits')) == 0x100
        says: the unload was announced only after the next kernel had run

  - id: unload-last-object
    title: Unloading the only code object, after its kernel has run, is announced
    clauses: [LOADER-07]
    plan: load extra; launch extra visit 1 1; sync; unload extra
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - do: await_load(it, 'extra')
      - do: await_unload(it, 'extra')
      - do: finish_program()

  - id: reload
    title: A code object that is loaded again, after another took its place, is listed at its new address
    clauses: [LOADER-05, LOADER-07]
    plan: load extra; unload extra; load kernels; load extra
    each: {xml: xml, json: json}
    steps:
      - do: needs_loader(it)
      - do: await_load(it, 'extra')
      - do: await_unload(it, 'extra')
      - do: await_load(it, 'extra')
      - check: try_read(listed_at(it, 'extra'), 32) == code('visit', 32)
      - check: try_read(listed_at(it, 'kernels'), 32) == code('walk', 32)

  - id: changes-hold-new-load
    title: An incremental list holds the new load, and not the one before
    clauses: [LOADER-08]
    plan: load kernels; load extra
    steps:
      - do: needs_loader('json')
      - do: await_load('json', 'kernels')
      - let: changes = []
      - while: locate(changes, 'extra', 'visit') == null
        steps:
          - do: next_announcement('json')
          - let: changes = library_changes()
          - check: locate(changes, 'kernels', 'walk') == null
            says: the list repeats an old load

  - id: changes-hold-unload
    title: An incremental list holds an unload, under the name of its load
    clauses: [LOADER-08]
    plan: load kernels; load extra; unload extra
    steps:
      - do: needs_loader('json')
      - do: libraries('json')
      - let: loaded = await_loaded_entry('extra', 'visit')
      - do: next_announcement('json')
        clause: LOADER-07
      - let: gone = [each.pathname for each in library_changes() if not each.load]
      - while: not gone
        steps:
          - do: next_announcement('json')
          - let: gone = [each.pathname for each in library_changes() if not each.load]
      - check: gone == [loaded.pathname]

  - id: changes-told-once
    title: A second incremental list is empty, and so is one that follows a full list
    clauses: [LOADER-08]
    plan: load kernels; load extra
    steps:
      - do: needs_loader('json')
      - do: libraries('json')
      - do: await_loaded_entry('kernels', 'walk')
      - check: library_changes() == []
      - do: await_load('json', 'extra')
      - check: library_changes() == []

  - id: changes-accumulate
    title: Loads that were not asked about at their own stops are all in the next incremental list
    clauses: [LOADER-08]
    plan: load kernels; load extra; mark
    steps:
      - do: needs_loader('json')
      - do: libraries('json')
      - do: finish_kernel()
      - let: changes = [each for each in library_changes() if each.load]
      - check: locate(changes, 'kernels', 'walk') != null and locate(changes, 'extra', 'visit') != null

  - id: full-after-changes
    title: A full list holds what incremental lists have already told
    clauses: [LOADER-08]
    plan: load kernels; load extra
    steps:
      - do: needs_loader('json')
      - do: libraries('json')
      - do: await_loaded_entry('extra', 'visit')
      - check: listed_at('json', 'kernels') != null and listed_at('json', 'extra') != null

  - id: changes-survive-xml
    title: Reading the XML list does not use up the incremental one
    clauses: [LOADER-08]
    plan: load kernels
    steps:
      - do: needs_loader('xml')
      - do: needs_loader('json')
      - do: libraries('json')
      - do: await_load('xml', 'kernels')
      - check: locate(library_changes(), 'kernels', 'walk') != null

  - id: breakpoint-in-later-object
    title: A breakpoint that is set at the second load's stop is hit
    clauses: [LOADER-10]
    plan: load kernels; load extra; launch extra visit 1 4; sync
    steps:
      - do: await_module('extra')
      - do: break(symbol('inside'))
      - do: expect_hit(symbol('inside'))

  - id: breakpoint-outlasts-other-object
    title: A breakpoint survives the load and unload of another code object
    clauses: [LOADER-10]
    plan: load kernels; load extra; unload extra; launch kernels walk 1 4; sync
    steps:
      - do: await_module('kernels')
      - do: break(symbol('first'))
      - do: expect_hit(symbol('first'))

  - id: breakpoint-after-reload
    title: A breakpoint is removed at an unload and set at the next load, as LLDB does, and is hit
    clauses: [LOADER-10]
    plan: load extra; unload extra; load extra; launch extra visit 1 1; sync
    steps:
      - let: mechanism = 'xml' if has_loader('xml') else 'json'
      - do: await_module('extra')
      - let: old = symbol('inside')
      - do: break(old)
      - do: await_unload(mechanism, 'extra')
      - send: z0,{old},{kind()}
        expect: [OK, <error>]
      - do: await_module('extra')
      - do: break(symbol('inside'))
      - do: expect_hit(symbol('inside'))

  - id: breakpoint-leaves-no-trace
    title: A breakpoint that was removed after its unload does not touch the next code object
    clauses: [LOADER-10]
    plan: load kernels; unload kernels; load extra; launch extra visit 1 1; sync; unload extra; load kernels; launch kernels walk 1 1; sync
    steps:
      - let: mechanism = 'xml' if has_loader('xml') else 'json'
      - do: await_module('kernels')
      - let: old = symbol('walk')
      - do: break(old)
      - do: await_unload(mechanism, 'kernels')
      - send: z0,{old},{kind()}
        expect: [OK, <error>]
      - do: await_module('extra')
      - check: read(symbol('visit'), 32) == code('visit', 32)
      - do: finish_program()

  - id: bad-request
    title: A loader packet that cannot be read gets an error, and uses up no change
    clauses: [LOADER-11]
    plan: load kernels; mark
    steps:
      - do: ask_loader('{{"plugin_name":"","full":true}')
      - do: finish_kernel()
      - for: text in ['full', '{{"plugin_name":""}', '{{"plugin_name":"","full":"no"}']
        steps:
          - check: is_error(ask_loader(text))
            says: a bad request was not refused
      - check: locate(library_changes(), 'kernels', 'walk') != null

  - id: tolerant-request
    title: The device takes a loader packet with no plugin name, and an unknown key
    clauses: [LOADER-11]
    kernel: walk 1 1
    steps:
      - let: answer = parse_json(ask_loader('{{"full":true,"later":[1],"plugin_name":""}'))
      - check: locate(answer.library_infos or [], 'kernels', 'walk') != null
