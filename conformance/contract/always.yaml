name: always
about: The always clauses.
clauses: []
