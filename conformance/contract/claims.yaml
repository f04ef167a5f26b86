name: claims
about: What a manifest says of its server.
clauses:
  - id: CLAIM-01
    level: MUST
    title: A declared ability is there
    text: Each case that shows one of the manifest's `abilities` applies to the server.
    source: Our own design. A case about something optional otherwise does not apply to a server that lacks it.
    symptom: A feature that the report promises is refused in the debugger.
