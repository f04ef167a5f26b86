# A scenario file of version 1. It never changes: every later release has to read it.
version: 1
profile: process
clauses:
  - id: SAMPLE-01
    level: MUST
    title: The sample holds
    text: Each step means what it meant.
    source: This file.
    symptom: A stored scenario no longer runs.
verbs:
  sample_word:
    takes: [address]
    steps:
      - send: m{address},4
        expect: <hex>
    gives: number(reply)
scenarios:
  - id: sample-steps
    title: Every kind of step
    clauses: [SAMPLE-01]
    program: basic
    start: stopped
    each: {small: 1, large: 0x7fffffff}
    steps:
      - needs: feature('PacketSize')
      - do: write(symbol('word'), digits(it, 4))
      - check: sample_word(symbol('word')) == it
        says: the word is not what was written
        clause: SAMPLE-01
      - post: qC
      - receive: ['/QC(?P<current>[0-9a-f]+)/', <empty>]
      - raw: "{frame('T{current}')}"
      - receive: OK
      - let: left = 2
      - while: left > 0
        steps:
          - let: left = left - 1
      - for: thread in threads()
        on: host
        if: left == 0
        steps:
          - send: jThreadsInfo
            optional: true
            shape: [{tid: integer, name?: string}]
          - check: body[0].tid == thread

  - id: sample-kernel
    title: A kernel that is about to run
    clauses: [SAMPLE-01]
    program: device
    kernel: walk 1 32
    steps:
      - check: on_device()

  - id: sample-fails
    title: Ein Fall, der fehlschlägt
    clauses: [SAMPLE-01]
    steps:
      - send: vMustReplyEmpty
        expect: OK
