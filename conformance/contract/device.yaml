name: device
about: The device clauses.
clauses: []
