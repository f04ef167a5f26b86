version: 1
profile: wire
scenarios:
  - id: provoked
    title: Asks each thing that a hostile server waits for
    clauses: [WIRE-02]
    steps:
      - send: qC
        expect: /QC[0-9a-f]+/
      - send: jThreadsInfo
        expect: <json>
      - do: threads()
      - do: registers()

  - id: left-alone
    title: Asks none of them
    clauses: [WIRE-02]
    steps:
      - send: qAttached
        expect: "0"
