# `mechanism` is `xml` for qXfer:libraries:read, or `json` for the dynamic-loader packet.
version: 1
verbs:
  needs_loader:
    takes: [mechanism]
    steps:
      - needs: has_loader(mechanism)
        says: the device does not offer this mechanism

  # Where the list puts the kernel of one of the kit's code objects, or null.
  listed_at:
    takes: [mechanism, object]
    steps:
      - let: address = locate(libraries(mechanism), object, 'walk' if object == 'kernels' else 'visit')
        clause: LOADER-02
    gives: address

  # Runs to the next announcement, which must be one that a client of this mechanism heeds.
  next_announcement:
    takes: [mechanism]
    steps:
      - let: earlier = len(actions())
      - let: told = resume_to_libraries()
      - if: mechanism == 'xml' or not [each for each in actions()[earlier:] if each.load_libraries]
        steps:
          - check: told.kind == 'library'
            says: the device went on without a stop for its libraries
          - check: told.keys.library != null
            if: mechanism == 'xml'
            says: the stop lacks the `library` key, by which a client knows to read the XML list
          - check: told.reason == 'dyld'
            if: mechanism == 'json'
            says: the stop lacks `reason:dyld`, by which a client knows to send the loader packet

  # A runtime may load code objects of its own as well, so these pass over other announcements.
  await_load:
    takes: [mechanism, object]
    steps:
      - while: listed_at(mechanism, object) == null
        steps:
          - do: next_announcement(mechanism)
            clause: LOADER-01

  await_unload:
    takes: [mechanism, object]
    steps:
      - while: listed_at(mechanism, object) != null
        steps:
          - do: next_announcement(mechanism)
            clause: LOADER-07
