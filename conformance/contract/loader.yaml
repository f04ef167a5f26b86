name: loader
about: The loader clauses.
clauses: []
