name: wire
about: The wire clauses.
clauses: []
