name: plugin
about: The plugin clauses.
clauses: []
