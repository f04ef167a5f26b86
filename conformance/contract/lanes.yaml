name: lanes
about: The lanes clauses.
clauses: []
