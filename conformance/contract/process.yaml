name: process
about: The process clauses.
clauses: []
