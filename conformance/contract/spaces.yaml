name: spaces
about: The spaces clauses.
clauses: []
